import { expect } from "vitest";
import { renderTest, test } from "../support/fixtures";
import { useKubeconfig } from "../support/kubeconfig";
import { configMap } from "../support/objects";
import { leaksIn, PLANTED } from "../support/planted";
import { writeFiles } from "../support/process";
import { answer } from "../support/proxy";
import type { Sandbox } from "../support/sandbox";

async function logOf(box: Sandbox, args: string): Promise<string[]> {
  const { stderr } = await box.fieldwise(`${args} --verbose`);
  return Array.from(stderr.matchAll(/^log: (.*)$/gm), ([, line]) => line.replace(/\(\d+ ms\)$/, "(time)"));
}

test("--verbose names the context, each request, the cache and a retry, and changes no other output", async ({
  box,
  proxy,
}) => {
  const check = `check ${box.write("map.yaml", configMap({}))}`;
  const path = `/api/v1/namespaces/${box.namespace}/configmaps/settings`;
  let failures = 1;
  proxy.intercept = (exchange) => exchange.url === path && failures-- > 0 && answer(exchange, 503);
  const log = await logOf(box, check);
  expect(log).toEqual(
    expect.arrayContaining([
      `Context "admin": ${proxy.url} from ${box.kubeconfig}, user "admin" from ${box.kubeconfig}`,
      "Schema /openapi/v3/api/v1: not in the cache",
      `GET ${path}: 503 (time)`,
      `Trying ${path} again in 100 ms`,
      `GET ${path}: 404 (time)`,
    ]),
  );
  expect(log.filter((line) => line.startsWith("GET "))).toHaveLength(proxy.seen.length);
  expect(await logOf(box, check)).toContain("Schema /openapi/v3/api/v1: found in the cache");
  const [quiet, verbose] = [await box.fieldwise(check), await box.fieldwise(`--verbose ${check}`)];
  expect(quiet).toEqual({ ...verbose, stderr: verbose.stderr.replace(/^log: .*\n/gm, "") });
});

test("it says when a list gives way to single reads, and a watch to polling", async ({ box, proxy }) => {
  const path = `/api/v1/namespaces/${box.namespace}/configmaps`;
  expect(await logOf(box, "watch configmaps --for 1s")).toEqual(
    expect.arrayContaining([`Watching ${path}`, `Watch of ${path}: closed (time)`]),
  );
  proxy.intercept = (exchange) =>
    exchange.url.includes("/configmaps?") && Boolean(exchange.response.writeHead(403).end());
  const maps = Array.from({ length: 20 }, (_, index) => configMap({}, `map-${index}`));
  expect(await logOf(box, `check ${box.write("maps.yaml", ...maps)}`)).toContainEqual(
    expect.stringContaining(`Giving up the list of ${path} for single reads`),
  );
  await box.apply(configMap({}), "ci");
  expect(await logOf(box, "watch configmap/settings --for 1s")).toContain(
    `Polling ${path} metadata.name=settings, since a list or a watch is forbidden`,
  );
});

test("it shows neither a Secret's value nor a credential", async ({ box }) => {
  const token = box.info.tokens.admin;
  writeFiles(box.home, { token, "sign-in": `#!/bin/sh\necho '${JSON.stringify({ status: { token } })}'\n` });
  const exec = { command: "./sign-in", args: [PLANTED], env: [{ name: "KEY", value: PLANTED }] };
  const secret = (password: string) => ({
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: "login" },
    data: { password: btoa(password) },
  });
  await box.apply(secret(PLANTED), "ci");
  box.write("secret.yaml", secret(`${PLANTED}2`));
  let said = "";
  for (const user of [{ token }, { tokenFile: "token" }, { username: "ada", password: PLANTED }, { exec }]) {
    useKubeconfig(box, { user });
    for (const command of ["diff", "apply --yes --force-conflicts"]) {
      const { stdout, stderr } = await box.fieldwise(`${command} secret.yaml --verbose`);
      said += stdout + stderr;
    }
  }
  expect(said).toMatch(/^log: PATCH \S+\/secrets\/login dryRun: 200/m);
  expect(said).toMatch(/^log: PATCH \S+\/secrets\/login: 200/m);
  expect(said).toMatch(/^log: Credential program .\/sign-in: succeeded/m);
  expect(leaksIn(said)).toEqual([]);
  for (const credential of [token, btoa(`ada:${PLANTED}`)]) expect(said).not.toContain(credential);
});

renderTest("it does not show the address at which a chart's lookups are answered", async ({ box }) => {
  box.write("chart/Chart.yaml", { apiVersion: "v2", name: "shop", version: "1.0.0" });
  const found = '"{{ len (lookup `v1` `ConfigMap` .Release.Namespace `other`) }}"';
  box.write(
    "chart/templates/map.yaml",
    `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {found: ${found}}\n`,
  );
  const log = (await logOf(box, "check --helm chart --release shop")).join("\n");
  expect(log).toContain("/configmaps/other: 404");
  expect(log).not.toMatch(/http:\/\/127\.0\.0\.1|[0-9a-f]{8}(-[0-9a-f]{4}){3}-/);
});
