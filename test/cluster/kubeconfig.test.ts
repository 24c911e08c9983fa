import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect, type AddressInfo } from "node:net";
import { delimiter, join } from "node:path";
import type { TLSSocket } from "node:tls";
import selfsigned from "selfsigned";
import { describe, expect, onTestFinished, vi } from "vitest";
import { chooseContext, kubeconfigFiles, loadKubeconfig } from "../../server/src/cluster/kubeconfig/kubeconfig";
import { Transport, type TransportOptions } from "../../server/src/cluster/live/transport";
import { test } from "../support/fixtures";
import { kubeconfigOf, useKubeconfig, whoConnects, type KubeconfigParts } from "../support/kubeconfig";
import { configMap } from "../support/objects";
import { writeFiles } from "../support/process";
import { answer, FaultProxy } from "../support/proxy";
import type { Sandbox } from "../support/sandbox";

const ofKind = (kind: string) => (body: any) => (body.kind === kind ? body : undefined);
const PROTECTED = { path: "/api/v1/namespaces/default", shape: ofKind("Namespace") };
const VERSION = { path: "/version", shape: (body: object) => ("major" in body ? body : undefined) };

function open(box: Sandbox, parts: KubeconfigParts, options: Partial<TransportOptions> = {}): Transport {
  writeFiles(box.home, { "deep/config": kubeconfigOf(box, parts) });
  const transport = new Transport(chooseContext(loadKubeconfig([join(box.home, "deep/config")]), undefined), {
    env: box.env,
    ...options,
  });
  onTestFinished(() => transport.close());
  return transport;
}

const reaches = (transport: Transport) =>
  expect(transport.send(PROTECTED)).resolves.toMatchObject({ body: { kind: "Namespace" } });

test("of several files the first wins, and missing, empty and repeated ones are skipped, as in kubectl", async ({
  box,
}) => {
  const other = JSON.stringify({
    ...JSON.parse(kubeconfigOf(box, { cluster: { server: "https://127.0.0.1:1" }, context: { namespace: "second" } })),
    "current-context": "unused",
  });
  writeFiles(box.home, { empty: "", first: kubeconfigOf(box, { context: { namespace: "first" } }), other });
  box.env.KUBECONFIG = ["missing", "empty", "first", "other", "first"]
    .map((name) => join(box.home, name))
    .join(delimiter);
  const { name, namespace, server } = chooseContext(loadKubeconfig(kubeconfigFiles(undefined, box.env)), undefined);
  const theirs = JSON.parse(await box.kubectl("config view --minify -o json"));
  expect([name, namespace, server.origin]).toEqual([
    theirs["current-context"],
    theirs.contexts[0].context.namespace,
    theirs.clusters[0].cluster.server,
  ]);
  expect(namespace).toBe("first");
});

test("with no kubeconfig there is no cluster, not even inside a pod", async ({ box, proxy }) => {
  const env = {
    KUBECONFIG: "",
    KUBERNETES_SERVICE_HOST: "127.0.0.1",
    KUBERNETES_SERVICE_PORT: new URL(proxy.url).port,
  };
  expect(await box.fieldwise(`check ${box.write("map.yaml", configMap({}))}`, { env })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`No kubeconfig found at ${box.home}/.kube/config`),
  });
  expect(proxy.seen).toEqual([]);
});

test("--kubeconfig and the editor's setting name one file, or else a list", async ({ box, startLsp }) => {
  const [odd, plain] = [`eu${delimiter}prod`, "plain"].map((name) => join(box.cwd, box.write(name, kubeconfigOf(box))));
  const list = [join(box.cwd, "missing"), plain].join(delimiter);
  box.env.KUBECONFIG = join(box.home, "none");
  expect(await whoConnects(box, { args: ["--kubeconfig", odd] })).toMatchObject({ kubectl: true, fieldwise: true });
  // Unlike kubectl, Fieldwise also takes a list there, which scripts may rely on.
  expect(await whoConnects(box, { args: ["--kubeconfig", list] })).toMatchObject({ kubectl: false, fieldwise: true });
  for (const kubeconfig of [odd, list]) {
    const lsp = await startLsp({ kubeconfig }, { inProcess: {} });
    expect((await lsp.open("map.yaml", JSON.stringify(configMap({})))).objects).toMatchObject([{ verdict: "create" }]);
  }
});

test("tokenFile is relative to the kubeconfig, trimmed, and read again after a 401", async ({ box }) => {
  writeFiles(box.home, { "deep/token": "stale\n" });
  const transport = open(box, { user: { tokenFile: "token" } });
  await expect(transport.send(PROTECTED)).rejects.toThrow("401");
  writeFiles(box.home, { "deep/token": `${box.info.tokens.admin}\n` });
  await expect
    .poll(
      () =>
        transport.send(PROTECTED).then(
          () => true,
          () => false,
        ),
      { timeout: 20_000 },
    )
    .toBe(true);
});

test("a token file is read again after a minute, while the old token still works", async ({ box, proxy }) => {
  const { admin, viewer } = box.info.tokens;
  writeFiles(box.home, { "deep/token": admin });
  const transport = open(box, { cluster: { server: proxy.url }, user: { tokenFile: "token" } });
  await reaches(transport);
  writeFiles(box.home, { "deep/token": viewer });
  vi.setSystemTime(Date.now() + 61_000);
  onTestFinished(() => void vi.useRealTimers());
  await reaches(transport);
  expect(proxy.seen.map(({ request }) => request.headers.authorization)).toEqual([
    `Bearer ${admin}`,
    `Bearer ${viewer}`,
  ]);
});

test("a rewritten token is used when the old one is rejected, unless it is for someone else", async ({ box }) => {
  const transport = open(box, { user: { token: "stale" } });
  await expect(transport.send(PROTECTED)).rejects.toThrow("401");
  const rewrite = (user: object) => writeFiles(box.home, { "deep/config": kubeconfigOf(box, { user }) });
  rewrite({ token: box.info.tokens.admin, as: "ada", "as-groups": ["system:masters"] });
  await expect(transport.send(PROTECTED)).rejects.toThrow("401");
  rewrite({ token: box.info.tokens.admin });
  await reaches(transport);
});

test("a context with no user still trusts its CA", async ({ box }) => {
  await expect(open(box, { context: { user: "" } }).send(VERSION)).resolves.toMatchObject({
    body: { major: "1" },
  });
});

test("CA data wins over a CA file; a relative file and an unknown authority are handled", async ({ box }) => {
  const certificate = readFileSync(box.info.certificate);
  await reaches(
    open(box, {
      cluster: { "certificate-authority": "missing", "certificate-authority-data": certificate.toString("base64") },
    }),
  );
  writeFiles(box.home, { "deep/ca.crt": certificate });
  await reaches(open(box, { cluster: { "certificate-authority": "ca.crt" } }));
  await expect(open(box, { cluster: { "certificate-authority": "" } }).send(PROTECTED)).rejects.toThrow(
    "Check the certificates",
  );
  await expect(open(box, { cluster: { "tls-server-name": "other.example.com" } }).send(PROTECTED)).rejects.toThrow(
    "altnames",
  );
  await reaches(open(box, { cluster: { "certificate-authority": "", "insecure-skip-tls-verify": true } }));
});

test("a password is sent as kubectl sends it, and a token wins over it", async ({ box, proxy }) => {
  const sentFor = async (user: object) => {
    useKubeconfig(box, { cluster: { server: proxy.url }, user });
    proxy.seen.length = 0;
    await whoConnects(box);
    return [...new Set(proxy.seen.map(({ request }) => request.headers.authorization))];
  };
  expect(await sentFor({ username: "ada", password: "a:b ü" })).toEqual([
    `Basic ${Buffer.from("ada:a:b ü").toString("base64")}`,
  ]);
  expect(await sentFor({ username: "ada" })).toEqual([`Basic ${btoa("ada:")}`]);
  expect(await sentFor({ username: "ada", token: "given" })).toEqual(["Bearer given"]);
});

test("no token or password is sent over plain HTTP", async ({ box }) => {
  const sent: unknown[] = [];
  const plain = createServer(({ headers }, response) => {
    sent.push(headers.authorization);
    response.end('{"major":"1"}');
  });
  await once(plain.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void plain.close());
  writeFiles(box.home, { "deep/token": "given" });
  const cluster = { server: `http://127.0.0.1:${(plain.address() as AddressInfo).port}` };
  for (const user of [{ token: "given" }, { tokenFile: "token" }, { username: "ada", password: "given" }])
    await open(box, { cluster, user }).send(VERSION);
  expect(sent).toEqual([undefined, undefined, undefined]);
});

test("a value of the wrong type is refused as by kubectl, and named by its key alone", async ({ box }) => {
  useKubeconfig(box, { user: { token: box.info.tokens.admin, "as-groups": "planted" } });
  const { kubectl, fieldwise, said } = await whoConnects(box);
  expect([kubectl, fieldwise]).toEqual([false, false]);
  expect(said).toContain(
    `The entry "u" of the kubeconfig ${box.kubeconfig} has a value of the wrong type at as-groups.`,
  );
  expect(said).not.toContain("planted");
});

test("a certificate file that is missing is named", async ({ box }) => {
  await expect(open(box, { cluster: { "certificate-authority": "gone.crt" } }).send(VERSION)).rejects.toThrow(
    /Cannot read the TLS files of context "c": .*deep.gone\.crt.*Correct the kubeconfig/,
  );
});

test("every part of an impersonation is sent", async ({ box }) => {
  const user = {
    token: box.info.tokens.admin,
    as: "ada",
    "as-uid": "7",
    "as-groups": ["a", "b"],
    "as-user-extra": { "example.com/scope": ["x", "y"] },
  };
  const write = { method: "POST", contentType: "application/json", body: "{}" };
  const { body } = await open(box, { user }).send({
    path: "/apis/authentication.k8s.io/v1/selfsubjectreviews",
    write,
    shape: ofKind("SelfSubjectReview"),
  });
  expect(body.status).toEqual({
    userInfo: {
      username: "ada",
      uid: "7",
      groups: ["a", "b", "system:authenticated"],
      extra: { "example.com/scope": ["x", "y"] },
    },
  });
});

test("HTTPS_PROXY and proxy-url tunnel with CONNECT, and loopback goes direct", async ({ box }) => {
  const tunnels: string[] = [];
  const tunnel = createServer().on("connect", ({ url }, socket) => {
    tunnels.push(url!);
    const upstream = connect(Number(new URL(box.info.server).port), "127.0.0.1", () =>
      socket.write("HTTP/1.1 200 OK\r\n\r\n"),
    );
    socket
      .on("error", () => {})
      .pipe(upstream.on("error", () => {}))
      .pipe(socket);
  });
  await once(tunnel.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void tunnel.close());
  const address = `http://127.0.0.1:${(tunnel.address() as AddressInfo).port}`;
  const env = { ...box.env, HTTPS_PROXY: address };
  await reaches(open(box, {}, { env }));
  expect(tunnels).toEqual([]);
  // The name is never resolved: the tunnel leads to loopback whatever is asked for.
  const proxied = open(
    box,
    { cluster: { server: "https://cluster.invalid:6443", "tls-server-name": "kubernetes" } },
    { env },
  );
  await reaches(proxied);
  await reaches(proxied);
  await reaches(open(box, { cluster: { "proxy-url": address } }));
  expect(tunnels).toEqual(["cluster.invalid:6443", new URL(box.info.server).host]);
  // The built program loads its proxy code from a file of its own.
  useKubeconfig(box, { cluster: { "proxy-url": address } });
  expect((await box.check(box.write("map.yaml", configMap({})))).verdicts).toEqual(["create"]);
  expect(tunnels.length).toBeGreaterThan(2);
});

test("a path in the server's address is kept, connections are reused, and 429 is retried with a cap", async ({
  box,
  proxy,
}) => {
  proxy.intercept = (exchange) =>
    void (exchange.url = exchange.url.replace(/^\/k8s\/clusters\/one/, "").replace(/^\/k8s.*|^$/, "/wrong"));
  const transport = open(box, { cluster: { server: `${proxy.url}/k8s/clusters/one` } });
  for (let i = 0; i < 5; i++) await reaches(transport);
  expect(proxy.seen.map(({ request }) => request.url)).toEqual(Array(5).fill(`/k8s/clusters/one${PROTECTED.path}`));
  expect(new Set(proxy.seen.map(({ request }) => request.socket)).size).toBe(1);
  proxy.intercept = (exchange) => answer(exchange, 429, { "retry-after": "0.01" });
  await expect(transport.send(PROTECTED)).rejects.toThrow("injected 429");
  expect(proxy.seen).toHaveLength(10);
});

test("a legacy oidc provider supplies its token", async ({ box, proxy }) => {
  const token = ["{}", JSON.stringify({ exp: 2 ** 32 }), "signature"]
    .map((part) => Buffer.from(part).toString("base64url"))
    .join(".");
  writeFiles(box.home, {
    kubeconfig: kubeconfigOf(box, {
      cluster: { server: proxy.url },
      user: { "auth-provider": { name: "oidc", config: { "id-token": token } } },
    }),
  });
  await box.fieldwise(`check ${box.write("map.yaml", configMap({}))}`);
  expect(proxy.seen[0].request.headers.authorization).toBe(`Bearer ${token}`);
});

describe("a credential program", () => {
  /** Reads its input to the end, logs each run, and prints status.json. */
  function plugin(box: Sandbox, status: object, exec: object = {}) {
    const script = `#!/bin/sh\ncd "$(dirname "$0")"\ncat >/dev/null\necho "$1 $EXTRA $KUBERNETES_EXEC_INFO" >>runs\necho "Enter code 1234" >&2\ncat status.json\n`;
    writeFiles(box.home, { "deep/bin/sign-in": script, "deep/bin/status.json": JSON.stringify({ status }) });
    return {
      exec: {
        apiVersion: "client.authentication.k8s.io/v1",
        command: "./bin/sign-in",
        args: ["argument"],
        env: [{ name: "EXTRA", value: "variable" }],
        ...exec,
      },
    };
  }
  const runs = (box: Sandbox) => readFileSync(join(box.home, "deep/bin/runs"), "utf8").trim().split("\n");

  test("is found beside the kubeconfig, gets its information and no input, and is heard", async ({ box }) => {
    let heard = "";
    await reaches(
      open(
        box,
        { user: plugin(box, { token: box.info.tokens.admin }, { provideClusterInfo: true }) },
        { onPluginOutput: (text) => (heard += text) },
      ),
    );
    const [, info] = /^argument variable (.*)$/.exec(runs(box)[0])!;
    expect(JSON.parse(info)).toMatchObject({
      kind: "ExecCredential",
      apiVersion: "client.authentication.k8s.io/v1",
      spec: { interactive: false, cluster: { server: box.info.server } },
    });
    expect(heard).toBe("Enter code 1234\n");
  });

  test("runs once for many requests, and again at expiry", async ({ box }) => {
    const lasting = open(box, { user: plugin(box, { token: box.info.tokens.admin }) });
    await Promise.all(Array.from({ length: 10 }, () => reaches(lasting)));
    await reaches(lasting);
    expect(runs(box)).toHaveLength(1);
    const expired = open(box, {
      user: plugin(box, { token: box.info.tokens.admin, expirationTimestamp: "2000-01-01T00:00:00Z" }),
    });
    await reaches(expired);
    await reaches(expired);
    expect(runs(box)).toHaveLength(3);
  });

  test("runs again once after a 401, however many requests met it", async ({ box, proxy }) => {
    const transport = open(box, {
      cluster: { server: proxy.url },
      user: plugin(box, { token: box.info.tokens.admin }),
    });
    await reaches(transport);
    plugin(box, { token: box.info.tokens.viewer });
    proxy.intercept = (exchange) =>
      exchange.request.headers.authorization!.includes(box.info.tokens.admin) && answer(exchange, 401);
    await Promise.all(Array.from({ length: 10 }, () => reaches(transport)));
    expect(runs(box)).toHaveLength(2);
  });

  test("that rotates its certificate gets new connections", async ({ box }) => {
    const proxy = await FaultProxy.start(box.info, { requestCert: true, rejectUnauthorized: false });
    onTestFinished(() => proxy.close());
    const issue = (value: string) => {
      const { cert, private: key } = selfsigned.generate([{ name: "commonName", value }], {
        keySize: 2048,
        algorithm: "sha256",
      });
      return plugin(box, {
        clientCertificateData: cert,
        clientKeyData: key,
        expirationTimestamp: "2000-01-01T00:00:00Z",
      });
    };
    const transport = open(box, { cluster: { server: proxy.url }, user: issue("first") });
    await transport.send(VERSION);
    issue("second");
    await transport.send(VERSION);
    expect(proxy.seen.map(({ request }) => (request.socket as TLSSocket).getPeerCertificate().subject.CN)).toEqual([
      "first",
      "second",
    ]);
  });

  test("that is missing, needs a terminal or prints nonsense is explained, without its output", async ({ box }) => {
    const failure = (status: object, exec: object) =>
      expect(open(box, { user: plugin(box, status, exec) }).send(PROTECTED)).rejects;
    await failure({}, { command: "./absent", installHint: "Get it from the wiki." }).toThrow(
      /was not found\. Get it from the wiki\./,
    );
    await failure({}, { interactiveMode: "Always" }).toThrow("needs a terminal");
    await failure({ tokn: "planted" }, {}).toThrow(/^(?!.*planted).*printed no credential/);
  });
});
