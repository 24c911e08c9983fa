import http from "node:http";
import https from "node:https";
import { BlockList, isIP } from "node:net";
import { nonEmpty } from "../../base/json";

const ALWAYS_DIRECT = ["127.0.0.0/8", "::1", "localhost"];

/** The proxy that the environment names for this address, by Go's rules. */
export function proxyFor(url: URL, env: NodeJS.ProcessEnv): string | undefined {
  const variable = (name: string): string | undefined => nonEmpty(env[name]) ?? nonEmpty(env[name.toLowerCase()]);
  const proxy = variable(url.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY");
  const exemptions = [...ALWAYS_DIRECT, ...(variable("NO_PROXY") ?? "").split(",")];
  if (!proxy || exemptions.some((rule) => exempts(rule.trim().toLowerCase(), url))) return undefined;
  return proxy.includes("://") ? proxy : `http://${proxy}`;
}

/** The host's name or address, without the brackets around an IPv6 address. */
export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, "");
}

// Libraries for this leave out address ranges, which is how clusters are usually listed in NO_PROXY.
function exempts(rule: string, url: URL): boolean {
  const host = hostOf(url);
  if (rule === "*" || rule === host) return true;
  if (rule.includes("/")) return isInRange(host, rule);
  const [, domain = "", port] = /^\*?\[?(.*?)\]?(?::(\d+))?$/.exec(rule) ?? [];
  const defaultPort = url.protocol === "https:" ? "443" : "80";
  if (domain === "" || (port !== undefined && port !== (nonEmpty(url.port) ?? defaultPort))) return false;
  return host === domain || host.endsWith(domain.startsWith(".") ? domain : `.${domain}`);
}

function isInRange(host: string, cidr: string): boolean {
  const [network = "", bits = ""] = cidr.split("/");
  if (isIP(network) === 0 || isIP(network) !== isIP(host)) return false;
  const family = isIP(network) === 6 ? "ipv6" : "ipv4";
  if (!/^\d+$/.test(bits) || Number(bits) > (family === "ipv6" ? 128 : 32)) return false;
  const range = new BlockList();
  range.addSubnet(network, Number(bits), family);
  return range.check(host, family);
}

export async function createAgent(server: URL, proxy: string | undefined): Promise<http.Agent> {
  const options = { keepAlive: true };
  if (!proxy) return server.protocol === "https:" ? new https.Agent(options) : new http.Agent(options);
  const { HttpsProxyAgent, SocksProxyAgent } = await import("./proxy-agents");
  // As with Go, the proxy resolves the name.
  if (proxy.startsWith("socks")) return new SocksProxyAgent(proxy.replace(/^socks5:/, "socks5h:"), options);
  return new HttpsProxyAgent(proxy, options);
}
