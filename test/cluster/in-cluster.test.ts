import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { test } from "../support/fixtures";
import { configMap } from "../support/objects";
import { eventually, writeFiles } from "../support/process";
import { answer } from "../support/proxy";
import type { Sandbox } from "../support/sandbox";

const MOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

/** A mount needs root, so the process is started with a script that sends its reads of that folder to `account`. */
const REDIRECT = `
const fs = require("node:fs");
for (const name of ["accessSync", "openSync", "readFileSync", "statSync"]) {
  const real = fs[name];
  fs[name] = (path, ...rest) =>
    real(typeof path === "string" ? path.replace("${MOUNT}", __dirname + "/account") : path, ...rest);
}`;

const newToken = async (box: Sandbox) => (await box.kubectl("create token runner")).trim();

/** Gives the sandbox what a pod has. Its service account may read ConfigMaps. Returns the account's token. */
async function enterPod(box: Sandbox, server = box.info.server): Promise<string> {
  await box.kubectl("create serviceaccount runner");
  await box.kubectl("create role reader --verb=get --resource=configmaps");
  await box.kubectl(`create rolebinding reader --role=reader --serviceaccount=${box.namespace}:runner`);
  await eventually(() => box.kubectl(`auth can-i get configmaps --as=system:serviceaccount:${box.namespace}:runner`));
  const token = await newToken(box);
  writeFiles(box.home, {
    "redirect.cjs": REDIRECT,
    "account/token": token,
    "account/ca.crt": readFileSync(box.info.certificate),
    "account/namespace": box.namespace,
  });
  const { hostname, port } = new URL(server);
  box.env.NODE_OPTIONS = `--require ${JSON.stringify(join(box.home, "redirect.cjs"))}`;
  Object.assign(box.env, { KUBERNETES_SERVICE_HOST: hostname, KUBERNETES_SERVICE_PORT: port });
  box.write("map.yaml", configMap({ level: "debug" }));
  return token;
}

test("--in-cluster reads as the pod's account, in its namespace, whatever the kubeconfig says", async ({ box }) => {
  await box.apply(configMap({ level: "info" }), "oncall");
  await enterPod(box);
  expect(await box.check("map.yaml --in-cluster")).toMatchObject({ code: 1, brief: ["conflict .data.level oncall"] });
  box.env.POD_NAMESPACE = "default";
  const { code, findings } = await box.check("map.yaml --in-cluster");
  expect([code, findings[0].message]).toEqual([
    2,
    expect.stringContaining('not allowed to get configmaps in namespace "default" in context "in-cluster"'),
  ]);
});

test("without the flag, the pod's account is not used", async ({ box, proxy }) => {
  await enterPod(box, proxy.url);
  proxy.seen.length = 0;
  expect(await box.fieldwise("check map.yaml", { env: { KUBECONFIG: "" } })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("No kubeconfig found"),
  });
  expect(proxy.seen).toEqual([]);
});

test("a token that the kubelet has replaced is picked up", async ({ box, proxy }) => {
  const first = await enterPod(box, proxy.url);
  const second = await newToken(box);
  proxy.intercept = (exchange) => {
    if (!exchange.url.includes("configmaps") || exchange.request.headers.authorization !== `Bearer ${first}`) return;
    writeFiles(box.home, { "account/token": second });
    return answer(exchange, 401);
  };
  expect(await box.check("map.yaml --in-cluster")).toMatchObject({ code: 0, verdicts: ["create"] });
  const reads = proxy.seen.filter(({ url }) => url.includes("/configmaps/"));
  expect(reads.map(({ request }) => request.headers.authorization)).toEqual([`Bearer ${first}`, `Bearer ${second}`]);
});

test("a source of another context is not checked in the pod's cluster", async ({ box }) => {
  await enterPod(box);
  box.write(".fieldwise.yaml", { sources: [{ files: "map.yaml", context: "prod" }] });
  const { code, stdout, stderr } = await box.fieldwise("check --in-cluster");
  expect([code, stdout + stderr]).toEqual([2, expect.stringContaining('With --in-cluster there is no context "prod"')]);
  box.write(".fieldwise.yaml", { sources: [{ files: "map.yaml", context: "in-cluster" }] });
  expect(await box.check("--in-cluster")).toMatchObject({ code: 0, verdicts: ["create"] });
});

test("--in-cluster is refused outside a pod, with no token, and beside a flag that chooses a cluster", async ({
  box,
}) => {
  const refused = async (flags: string, why: string, env = {}) =>
    expect(await box.fieldwise(`check map.yaml ${flags}`, { env })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(why),
    });
  await enterPod(box);
  for (const flag of ["--kubeconfig", "--context", "--snapshot"])
    await refused(`${flag} other --in-cluster`, `--in-cluster and ${flag} both choose the cluster`);
  await refused("--in-cluster", "--in-cluster works only in a pod", { KUBERNETES_SERVICE_HOST: "" });
  rmSync(join(box.home, "account/token"));
  await refused("--in-cluster", `needs ${MOUNT}/token. Set automountServiceAccountToken`);
});
