import { readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, onTestFinished } from "vitest";
import { test } from "../support/fixtures";
import { useKubeconfig, whoConnects } from "../support/kubeconfig";
import { configMap } from "../support/objects";
import { mustRun, writeFiles } from "../support/process";
import { FaultProxy, type Exchange } from "../support/proxy";
import type { Sandbox } from "../support/sandbox";

const BOTH = { kubectl: true, fieldwise: true };
const NEITHER = { kubectl: false, fieldwise: false };

/** A gateway whose certificate comes from intermediate.crt. That and sibling.crt come from root.crt. */
async function gatewayWithChain(box: Sandbox): Promise<FaultProxy> {
  const authority = "basicConstraints=critical,CA:TRUE";
  for (const [name, issuer, extension] of [
    ["root", undefined, authority],
    ["intermediate", "root", authority],
    ["sibling", "root", authority],
    ["server", "intermediate", "subjectAltName=IP:127.0.0.1,DNS:localhost"],
  ]) {
    const openssl = (args: string) => mustRun("openssl", args.split(" "), { cwd: box.home });
    const signer = issuer ? `-CA ${issuer}.crt -CAkey ${issuer}.key -CAcreateserial` : `-signkey ${name}.key`;
    writeFiles(box.home, { extension: extension! });
    await openssl(`ecparam -genkey -noout -name prime256v1 -out ${name}.key`);
    await openssl(`req -new -subj /CN=${name} -key ${name}.key -out request`);
    await openssl(`x509 -req -sha256 -in request ${signer} -days 2 -extfile extension -out ${name}.crt`);
  }
  const read = (name: string) => readFileSync(join(box.home, name), "utf8");
  const cert = read("server.crt") + read("intermediate.crt");
  const gateway = await FaultProxy.start(box.info, { key: read("server.key"), cert });
  onTestFinished(() => gateway.close());
  return gateway;
}

function redirect({ response }: Exchange, code: number, location: string): true {
  response.writeHead(code, { location }).end();
  return true;
}

test("an intermediate authority is trusted without its root, and its sibling is not", async ({ box }) => {
  const { url: server } = await gatewayWithChain(box);
  useKubeconfig(box, { cluster: { server, "certificate-authority": "intermediate.crt" } });
  expect(await whoConnects(box)).toMatchObject(BOTH);
  useKubeconfig(box, { cluster: { server, "certificate-authority": "sibling.crt" } });
  expect(await whoConnects(box)).toMatchObject({ ...NEITHER, said: expect.stringContaining("Check the certificates") });
});

// Elsewhere, kubectl asks the operating system instead of reading these variables.
describe.runIf(process.platform === "linux")("the system's trust store", () => {
  test("is used only where the kubeconfig names no authority", async ({ box }) => {
    const { url: server } = await gatewayWithChain(box);
    const root = join(box.home, "root.crt");
    writeFiles(box.home, { "trusted/any-name": readFileSync(root), "trusted/notes": "no certificate" });
    useKubeconfig(box, { cluster: { server, "certificate-authority": "" } });
    expect(await whoConnects(box)).toMatchObject(NEITHER);
    expect(await whoConnects(box, { env: { SSL_CERT_FILE: root } })).toMatchObject(BOTH);
    const SSL_CERT_DIR = ["missing", "trusted"].map((name) => join(box.home, name)).join(delimiter);
    expect(await whoConnects(box, { env: { SSL_CERT_DIR } })).toMatchObject(BOTH);
    expect(await whoConnects(box, { env: { NODE_EXTRA_CA_CERTS: root } })).toMatchObject({ fieldwise: true });
    useKubeconfig(box, { cluster: { server, "certificate-authority": "sibling.crt" } });
    expect(await whoConnects(box, { env: { SSL_CERT_FILE: root } })).toMatchObject(NEITHER);
  });
});

describe("a redirect", () => {
  const moved = (box: Sandbox, proxy: FaultProxy, code: number) => {
    useKubeconfig(box, { cluster: { server: `${proxy.url}/old` } });
    proxy.intercept = (exchange) => exchange.url.startsWith("/old/") && redirect(exchange, code, exchange.url.slice(4));
  };

  test("with 308 is followed by reads, watches and writes", async ({ box, proxy, startLsp }) => {
    moved(box, proxy, 308);
    await box.kubectl(`apply --server-side -f ${box.write("map.yaml", configMap({ by: "kubectl" }))}`);
    expect(await box.fieldwise(`apply --yes ${box.write("map.yaml", configMap({ by: "us" }))}`)).toMatchObject({
      code: 0,
    });
    expect((await box.live(configMap({}))).data).toEqual({ by: "us" });
    const lsp = await startLsp({}, { inProcess: {} });
    await lsp.open("map.yaml", box.read("map.yaml"));
    await expect.poll(() => proxy.objectWatches.length, { timeout: 30_000 }).toBe(1);
  });

  test("with 301 is followed by reads, and never passes a read off as a write", async ({ box, proxy }) => {
    await box.apply(configMap({ level: "info" }), "kubectl");
    moved(box, proxy, 301);
    expect(await whoConnects(box)).toMatchObject(BOTH);
    const { code, stdout, stderr } = await box.fieldwise(
      `apply --yes ${box.write("map.yaml", configMap({ level: "debug" }))}`,
    );
    expect([code, stdout + stderr]).toEqual([2, expect.stringContaining("would turn a write into a read")]);
    expect((await box.live(configMap({}))).data).toEqual({ level: "info" });
  });

  test("that never arrives ends after as many requests as kubectl makes", async ({ box, proxy }) => {
    proxy.intercept = (exchange) => redirect(exchange, 307, exchange.url);
    expect(await whoConnects(box)).toMatchObject({ ...NEITHER, said: expect.stringContaining("still redirecting") });
    const count = (path: string) => proxy.seen.filter(({ url }) => url.split("?")[0] === path).length;
    expect(Math.max(count("/api"), count("/apis"))).toBe(count("/api/v1/namespaces/default"));
  });

  test("takes credentials to another host only if the kubeconfig's authority vouches for it", async ({ box }) => {
    const gateway = await gatewayWithChain(box);
    const otherHost = gateway.url.replace("127.0.0.1", "localhost");
    const arrived: string[] = [];
    gateway.intercept = (exchange) => {
      const { headers } = exchange.request;
      if (!headers.host!.startsWith("localhost")) return redirect(exchange, 307, otherHost + exchange.url);
      arrived.push(exchange.url);
      headers.host = new URL(box.info.server).host;
    };
    useKubeconfig(box, { cluster: { server: gateway.url, "certificate-authority": "root.crt" } });
    expect(await whoConnects(box)).toMatchObject(BOTH);

    arrived.length = 0;
    useKubeconfig(box, { cluster: { server: gateway.url, "certificate-authority": "" } });
    const env = { SSL_CERT_FILE: join(box.home, "root.crt") };
    expect(await box.fieldwise("check probe.yaml", { env })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(`redirects to ${otherHost}/api`),
    });
    expect(arrived).toEqual([]);
  });

  test("to plain HTTP is refused, and its query is not shown", async ({ box, proxy }) => {
    proxy.intercept = (exchange) => redirect(exchange, 302, `${proxy.url.replace("https", "http")}/login?code=planted`);
    const { code, stderr } = await box.fieldwise(`check ${box.write("map.yaml", configMap({}))}`);
    expect([code, stderr]).toEqual([2, expect.stringContaining("/login, which is not encrypted")]);
    expect(stderr).not.toContain("planted");
  });

  test("from a schema's old hash leads to a new index, and is not cached under that hash", async ({ box, proxy }) => {
    let isFirst = true;
    proxy.intercept = (exchange) => {
      if (!isFirst || !exchange.url.includes("hash=")) return;
      isFirst = false;
      return redirect(exchange, 301, exchange.url.replace(/hash=.*/, "hash=NEWER"));
    };
    expect((await box.check(box.write("map.yaml", configMap({})))).verdicts).toEqual(["create"]);
    expect(proxy.seen.filter(({ url }) => url === "/openapi/v3")).toHaveLength(2);
    expect(proxy.seen.filter(({ url }) => url.includes("NEWER"))).toEqual([]);
  });
});
