import { describe, expect, onTestFinished } from "vitest";
import { chooseContext, loadKubeconfig } from "../../server/src/cluster/kubeconfig/kubeconfig";
import { LiveCluster } from "../../server/src/cluster/live/live-cluster";
import type { ObjectRef } from "../../server/src/cluster/reader";
import { test } from "../support/fixtures";
import { configMap } from "../support/objects";
import { eventually } from "../support/process";
import { answer, type Exchange } from "../support/proxy";
import type { Sandbox } from "../support/sandbox";

const STRANGE = "did not answer like a Kubernetes API server";
const map = configMap({ level: "info" });

function connect(box: Sandbox): LiveCluster {
  const cluster = new LiveCluster(chooseContext(loadKubeconfig([box.kubeconfig]), undefined), { env: box.env });
  onTestFinished(() => cluster.close());
  return cluster;
}

function refIn(box: Sandbox, name = "settings"): ObjectRef {
  const resource = { apiVersion: "v1", kind: "ConfigMap", plural: "configmaps", namespaced: true };
  return { resource: { ...resource, shortNames: [], subresources: [] }, namespace: box.namespace, name };
}

function say({ response }: Exchange, body: unknown, code = 200): true {
  response.writeHead(code).end(typeof body === "string" ? body : JSON.stringify(body));
  return true;
}

function watch(cluster: LiveCluster, collection: ObjectRef): Promise<void> {
  const { signal } = new AbortController();
  return cluster.watch(
    { collection, selector: {}, resourceVersion: "0", seconds: 1, deadlineMs: 20_000, signal },
    () => {},
  );
}

const REQUESTS: [string, RegExp, (cluster: LiveCluster, ref: ObjectRef) => Promise<unknown>][] = [
  ["the version", /^\/version/, (cluster) => cluster.version()],
  ["the core group", /^\/api$/, (cluster) => cluster.resources()],
  ["the other groups", /^\/apis$/, (cluster) => cluster.resources()],
  ["the schema index", /^\/openapi\/v3$/, (cluster) => cluster.definitions("v1", "ConfigMap")],
  ["a schema", /hash=/, (cluster) => cluster.definitions("v1", "ConfigMap")],
  ["an object", /configmaps/, (cluster, ref) => cluster.getOne(ref)],
  ["a list", /configmaps/, (cluster, ref) => cluster.list(ref)],
  ["a watch", /configmaps/, watch],
  ["a write", /configmaps/, (cluster, ref) => cluster.write(ref, map, { type: "apply", manager: "ci", dryRun: false })],
];

test.for(REQUESTS)("a gateway's 200 is not taken for %s, nor remembered", async ([, path, request], { box, proxy }) => {
  await box.apply(map, "ci");
  const replies = [
    { error: "login expired" },
    { kind: "Status", apiVersion: "v1", metadata: {}, status: "Success" },
    { kind: "SecretList", apiVersion: "v1", metadata: {}, items: [] },
    { ...map, metadata: { name: "another", namespace: box.namespace } },
    "<html>Sign in</html>",
    "<html>\nSign in\n</html>\n",
  ];
  let cluster!: LiveCluster;
  for (const reply of replies) {
    proxy.intercept = (exchange) => path.test(exchange.url) && say(exchange, reply);
    cluster = connect(box);
    await expect(request(cluster, refIn(box)), JSON.stringify(reply)).rejects.toThrow(STRANGE);
  }
  proxy.intercept = () => false;
  await eventually(() => request(cluster, refIn(box)));
});

test("a sign-in page that never ends is not taken for a quiet watch", async ({ box, proxy }) => {
  proxy.intercept = ({ response }) => {
    response.writeHead(200).write("<html>");
    return true;
  };
  await expect(watch(connect(box), refIn(box))).rejects.toThrow(STRANGE);
});

test("only a 404 that names the object means that it is absent", async ({ box, proxy }) => {
  const cluster = connect(box);
  expect(await cluster.getOne(refIn(box))).toBeUndefined();
  expect(await cluster.getOne({ ...refIn(box), namespace: "no-such-namespace" })).toBeUndefined();
  const unserved = { ...refIn(box), resource: { ...refIn(box).resource, plural: "gadgets" } };
  await expect(cluster.getOne(unserved)).rejects.toThrow("Check that it still serves them");
  for (const reply of ["Not Found", { kind: "Status", code: 404, reason: "NotFound", details: { name: "c-123" } }]) {
    proxy.intercept = (exchange) => say(exchange, reply, 404);
    await expect(cluster.getOne(refIn(box))).rejects.toThrow("refused to return configmaps");
  }
});

test("a gateway's 404 to a dry run does not blame the file", async ({ box, proxy }) => {
  proxy.intercept = (exchange) => exchange.method === "PATCH" && answer(exchange, 404);
  expect(await box.check(`${box.write("map.yaml", map)} --server`)).toMatchObject({ code: 2, brief: ["unknown"] });
});

test("a write that gets a gateway's 200 is not reported as written", async ({ box, proxy }) => {
  proxy.intercept = (exchange) => exchange.isWrite && say(exchange, { error: "login expired" });
  const { code, stdout, stderr } = await box.fieldwise(`apply --yes ${box.write("map.yaml", map)}`);
  expect([code, stdout + stderr]).toEqual([2, expect.stringContaining("may or may not be written")]);
});

test('an object named ".." does not address its namespace', async ({ box, proxy }) => {
  await expect(connect(box).getOne(refIn(box, ".."))).rejects.toThrow("cannot be the name");
  expect(proxy.seen).toEqual([]);
});

describe("on a server without aggregated discovery", () => {
  const failing = (path: string) => (exchange: Exchange) => {
    exchange.request.headers.accept = "application/json";
    return exchange.url === path && say(exchange, { error: "login expired" });
  };
  const kindsOf = async (cluster: LiveCluster) => (await cluster.resources()).map(({ kind }) => kind);

  test("the same resources are found", async ({ box, proxy }) => {
    const inApps = async () => (await connect(box).resources()).filter(({ apiVersion }) => apiVersion === "apps/v1");
    const aggregated = await inApps();
    expect(aggregated.map(({ kind }) => kind)).toContain("Deployment");
    proxy.intercept = failing("none");
    expect(await inApps()).toEqual(aggregated);
  });

  test("a built-in group that fails is not taken for one that is not served", async ({ box, proxy }) => {
    proxy.intercept = failing("/apis/autoscaling/v2");
    await expect(connect(box).resources()).rejects.toThrow(STRANGE);
  });

  test("an extension that fails hides only itself, and only until it is back", async ({ box, proxy }) => {
    const cluster = connect(box);
    await cluster.definitions("v1", "ConfigMap");
    proxy.intercept = failing("/apis/storage.k8s.io/v1");
    const kinds = await kindsOf(cluster);
    expect([kinds.includes("ConfigMap"), kinds.includes("StorageClass")]).toEqual([true, false]);
    proxy.intercept = failing("none");
    await cluster.refreshKinds();
    expect(await kindsOf(cluster)).toContain("StorageClass");
  });
});
