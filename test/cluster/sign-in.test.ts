import {
  chmodSync,
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect } from "vitest";
import { parse, stringify } from "yaml";
import { test } from "../support/fixtures";
import { tokenWith, useKubeconfig, whoConnects } from "../support/kubeconfig";
import { configMap } from "../support/objects";
import { writeFiles } from "../support/process";
import { answer, type Exchange, type FaultProxy } from "../support/proxy";
import type { Sandbox } from "../support/sandbox";

const BOTH = { kubectl: true, fieldwise: true };
const execOf = (command: string) => ({ apiVersion: "client.authentication.k8s.io/v1beta1", command });
const check = (box: Sandbox) => box.fieldwise(`check ${box.write("map.yaml", configMap({}))}`);

/** Installs bin/sign-in, which prints this and leaves its arguments in the file `ran`. */
function installProgram(box: Sandbox, output: object): void {
  const script = `#!/bin/sh\nprintf '%s\\n' "$@" >"${box.home}/ran"\necho '${JSON.stringify(output)}'\n`;
  writeFiles(box.home, { "bin/sign-in": script });
  box.env.PATH = `${join(box.home, "bin")}${delimiter}${box.env.PATH}`;
}

test("a token or token file wins over a credential program, and needs no click", async ({ box, startLsp }) => {
  const token = box.info.tokens.admin;
  writeFiles(box.home, { token });
  for (const user of [{ token }, { tokenFile: "token" }]) {
    useKubeconfig(box, { user: { ...user, exec: execOf("not-installed") } });
    expect(await whoConnects(box)).toMatchObject(BOTH);
  }
  const lsp = await startLsp({}, { inProcess: {} });
  expect((await lsp.open("map.yaml", stringify(configMap({})))).objects).toMatchObject([{ verdict: "create" }]);
});

test("--kubeconfig still takes a list, and a program is still found on the PATH of its own env", async ({ box }) => {
  const ownPath = box.env.PATH;
  installProgram(box, { status: { token: box.info.tokens.admin } });
  const env = [{ name: "PATH", value: box.env.PATH }];
  box.env.PATH = ownPath;
  useKubeconfig(box, { user: { exec: { ...execOf("sign-in"), env } } });
  const list = ["missing", box.kubeconfig].join(delimiter);
  expect((await box.check(`${box.write("map.yaml", configMap({}))} --kubeconfig ${list}`)).verdicts).toEqual([
    "create",
  ]);

  const policy = { credentialPluginPolicy: "Allowlist", credentialPluginAllowlist: [{ name: "sign-in" }] };
  writeFiles(box.home, {
    ".kube/kuberc": stringify({ apiVersion: "kubectl.config.k8s.io/v1beta1", kind: "Preference", ...policy }),
  });
  expect(await check(box)).toMatchObject({ code: 2, stderr: expect.stringContaining("credentialPluginAllowlist") });
});

test("a client certificate wins over a credential program too", async ({ box, proxy }) => {
  proxy.intercept = ({ request }) => void (request.headers.authorization = `Bearer ${box.info.tokens.admin}`);
  const user = {
    "client-certificate": box.info.certificate,
    "client-key": box.info.key,
    exec: execOf("not-installed"),
  };
  useKubeconfig(box, { cluster: { server: proxy.url }, user });
  expect(await whoConnects(box)).toMatchObject(BOTH);
});

test("a program that kuberc forbids does not run, until the advice is followed", async ({ box }) => {
  installProgram(box, { status: { token: box.info.tokens.admin } });
  useKubeconfig(box, { user: { exec: execOf("./bin/sign-in") } });
  const allow = (...names: string[]) =>
    writeFiles(box.home, {
      ".kube/kuberc": stringify({
        apiVersion: "kubectl.config.k8s.io/v1beta1",
        kind: "Preference",
        credentialPluginPolicy: "Allowlist",
        credentialPluginAllowlist: names.map((name) => ({ name })),
      }),
    });
  allow("other");
  expect(await check(box)).toMatchObject({ code: 2, stderr: expect.stringContaining("credentialPluginAllowlist") });
  expect(existsSync(join(box.home, "ran"))).toBe(false);
  allow("other", "sign-in");
  expect(await check(box)).toMatchObject({ code: 0 });
});

test("the gcp and azure providers use their stored token, and then their command", async ({ box }) => {
  const token = box.info.tokens.admin;
  installProgram(box, { credential: { access_token: token, token_expiry: "2999-01-01T00:00:00Z" } });
  const command = { "cmd-path": "sign-in", "cmd-args": "get --as='a b'", "token-key": "{.credential.access_token}" };
  const codeWith = async (name: string, config: object) => {
    useKubeconfig(box, { user: { "auth-provider": { name, config } } });
    return (await check(box)).code;
  };
  expect(await codeWith("azure", { ...command, "access-token": token, "expires-on": "9999999999" })).toBe(0);
  expect(await codeWith("azure", { "access-token": token, "expires-on": "1" })).toBe(2);
  expect(existsSync(join(box.home, "ran"))).toBe(false);
  expect(await codeWith("gcp", { ...command, "access-token": "old", expiry: "2000-01-01T00:00:00Z" })).toBe(0);
  expect(readFileSync(join(box.home, "ran"), "utf8")).toBe("get\n--as=a b\n");
});

describe("an expired oidc token", () => {
  const expiringIn = (seconds: number) => tokenWith({ sub: "ada", exp: Math.floor(Date.now() / 1000) + seconds });
  const configIn = (box: Sandbox) => parse(readFileSync(box.kubeconfig, "utf8")).users[0].user["auth-provider"].config;

  /** Makes the proxy an issuer whose refresh tokens work once, and lets the id tokens that it issued through. */
  function expiredLogin(box: Sandbox, proxy: FaultProxy, { secretIn = "header", config = {} } = {}) {
    const issuer = { refreshes: 0, issued: new Set<string>() };
    const json = ({ response }: Exchange, code: number, body: object) =>
      Boolean(response.writeHead(code, { "content-type": "application/json" }).end(JSON.stringify(body)));
    proxy.intercept = (exchange) => {
      const { headers } = exchange.request;
      if (exchange.url === "/issuer/.well-known/openid-configuration")
        return json(exchange, 200, { token_endpoint: `${proxy.url}/issuer/token` });
      if (exchange.url !== "/issuer/token") {
        if (!issuer.issued.has(headers.authorization!)) return answer(exchange, 401);
        headers.authorization = `Bearer ${box.info.tokens.admin}`;
        return false;
      }
      const form = new URLSearchParams(exchange.body);
      const isKnownClient =
        secretIn === "header"
          ? headers.authorization === `Basic ${btoa("shop:a%2Fb")}`
          : form.get("client_secret") === "a/b";
      if (!isKnownClient) return json(exchange, 401, { error: "invalid_client" });
      if (form.get("refresh_token") !== `refresh-${issuer.refreshes}`)
        return json(exchange, 400, { error: "invalid_grant", error_description: form.get("refresh_token") });
      const id_token = expiringIn(3600);
      issuer.issued.add(`Bearer ${id_token}`);
      return json(exchange, 200, { id_token, access_token: "unused", refresh_token: `refresh-${++issuer.refreshes}` });
    };
    const login = {
      "client-id": "shop",
      "client-secret": "a/b",
      "id-token": expiringIn(-60),
      "refresh-token": "refresh-0",
      "idp-issuer-url": `${proxy.url}/issuer/`,
      "idp-certificate-authority": box.info.certificate,
      ...config,
    };
    useKubeconfig(box, { cluster: { server: proxy.url }, user: { "auth-provider": { name: "oidc", config: login } } });
    return issuer;
  }

  test.for(["header", "form"])(
    "is refreshed by an issuer that wants the client's secret in the %s, as by kubectl",
    async (secretIn, { box, proxy }) => {
      expiredLogin(box, proxy, { secretIn });
      await box.kubectl("get --raw=/api");
      const theirs = configIn(box);
      const issuer = expiredLogin(box, proxy, { secretIn, config: { "id-token": undefined } });
      expect(await whoConnects(box)).toMatchObject(BOTH);
      expect(issuer.refreshes).toBe(1);
      expect(configIn(box)).toEqual({ ...theirs, "id-token": expect.any(String) });
    },
  );

  test("is refreshed once by runs that start together, and nothing else in the file changes", async ({
    box,
    proxy,
  }) => {
    const issuer = expiredLogin(box, proxy);
    const { "id-token": expired } = configIn(box);
    const text = `# Mine.\n${stringify(parse(readFileSync(box.kubeconfig, "utf8")), { indentSeq: false, lineWidth: 0 })}`;
    const real = join(box.home, "dotfiles/config");
    writeFiles(box.home, { "dotfiles/config": text });
    chmodSync(real, 0o640);
    symlinkSync(real, join(box.home, "link"));
    renameSync(join(box.home, "link"), box.kubeconfig);

    const runs = await Promise.all([check(box), check(box), check(box)]);
    expect([runs.map(({ code }) => code), issuer.refreshes]).toEqual([[0, 0, 0], 1]);
    expect(readFileSync(real, "utf8")).toBe(
      text.replace(expired, configIn(box)["id-token"]).replace("refresh-0", "refresh-1"),
    );
    expect([lstatSync(box.kubeconfig).isSymbolicLink(), statSync(real).mode & 0o777]).toEqual([true, 0o640]);
    expect(readdirSync(join(box.home, "dotfiles"))).toEqual(["config"]);
  });

  test("keeps its refresh token unspent while kubectl's lock is there", async ({ box, proxy }) => {
    const issuer = expiredLogin(box, proxy);
    writeFiles(box.home, { "kubeconfig.lock": "" });
    expect(await check(box)).toMatchObject({ code: 2, stderr: expect.stringContaining(`${box.kubeconfig}.lock`) });
    expect(issuer.refreshes).toBe(0);
  });

  test("that the issuer refuses is explained, without the token", async ({ box, proxy }) => {
    expiredLogin(box, proxy, { secretIn: "form", config: { "refresh-token": "planted" } });
    const before = readFileSync(box.kubeconfig, "utf8");
    const { code, stdout, stderr } = await check(box);
    expect([code, stderr]).toEqual([2, expect.stringContaining("did not renew it (invalid_grant). Sign in again.")]);
    expect(stdout + stderr).not.toContain("planted");
    expect(readFileSync(box.kubeconfig, "utf8")).toBe(before);
  });
});
