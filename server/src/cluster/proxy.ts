import http from "node:http";
import https from "node:https";
import { BlockList, isIP } from "node:net";
import { stringAt } from "../fields/json";
import type { ContextConfig } from "./kubeconfig";

/** The proxy for this context: its own `proxy-url`, else the environment's, by Go's rules. */
export function proxyFor({ cluster, server }: ContextConfig, env: NodeJS.ProcessEnv): string | undefined {
  const own = stringAt(cluster.values, "proxy-url");
  if (own) return own;
  const variable = (name: string): string | undefined => [env[name], env[name.toLowerCase()]].find(Boolean);
  const proxy = variable(server.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY");
  const exemptions = ["127.0.0.0/8", "::1", "localhost", ...(variable("NO_PROXY") ?? "").split(",")];
  if (!proxy || exemptions.some((rule) => exempts(rule.trim().toLowerCase(), server))) return undefined;
  return proxy.includes("://") ? proxy : `http://${proxy}`;
}

// Libraries for this leave out address ranges, which is how clusters are usually listed in NO_PROXY.
function exempts(rule: string, server: URL): boolean {
  const host = server.hostname.replace(/^\[|\]$/g, "");
  if (rule === "*" || rule === host) return true;
  const [network = "", bits] = rule.split("/");
  if (bits !== undefined) {
    const family = isIP(network) === 6 ? "ipv6" : "ipv4";
    if (
      !isIP(network) ||
      isIP(network) !== isIP(host) ||
      !/^\d+$/.test(bits) ||
      Number(bits) > (family === "ipv6" ? 128 : 32)
    )
      return false;
    const range = new BlockList();
    range.addSubnet(network, Number(bits), family);
    return range.check(host, family);
  }
  const [, domain = "", port] = /^\*?\[?(.*?)\]?(?::(\d+))?$/.exec(rule) ?? [];
  if (domain === "" || (port !== undefined && port !== (server.port || (server.protocol === "https:" ? "443" : "80"))))
    return false;
  return host === domain || host.endsWith(domain.startsWith(".") ? domain : `.${domain}`);
}

export async function createAgent(server: URL, proxy: string | undefined): Promise<http.Agent> {
  const options = { keepAlive: true };
  if (!proxy) return server.protocol === "https:" ? new https.Agent(options) : new http.Agent(options);
  if (proxy.startsWith("socks")) {
    const { SocksProxyAgent } = await import("socks-proxy-agent");
    // Go lets the proxy resolve the name.
    return new SocksProxyAgent(proxy.replace(/^socks5:/, "socks5h:"), options);
  }
  const { HttpsProxyAgent } = await import("https-proxy-agent");
  return new HttpsProxyAgent(proxy, options);
}
