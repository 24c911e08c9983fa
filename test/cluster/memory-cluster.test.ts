// The unit tests trust the in-memory cluster, so here it gets the same requests as a real server.
import { expect } from "vitest";
import type { Cluster, WriteOptions } from "../../server/src/cluster/cluster";
import { attempt, ClusterError } from "../../server/src/cluster/failure";
import { chooseContext, loadKubeconfig } from "../../server/src/cluster/kubeconfig/kubeconfig";
import { LiveCluster } from "../../server/src/cluster/live/live-cluster";
import { test } from "../support/fixtures";
import { MemoryCluster } from "../support/memory-cluster";
import { configMap } from "../support/objects";
import { eventually } from "../support/process";
import type { Sandbox } from "../support/sandbox";

function connect(box: Sandbox): Cluster {
  return new LiveCluster(chooseContext(loadKubeconfig([box.kubeconfig]), undefined), { env: box.env });
}

async function settingsIn(cluster: Cluster) {
  const resource = (await cluster.resources()).find(({ kind }) => kind === "ConfigMap")!;
  return { resource, namespace: cluster.origin.namespace, name: "settings" };
}

function contentOf(object: any) {
  const entries = object?.metadata.managedFields.map(({ manager, operation, fieldsV1 }: any) => [
    `${manager} ${operation}`,
    fieldsV1,
  ]);
  return object && { data: object.data, owners: Object.fromEntries(entries) };
}

/** What each of a series of writes is answered, and what it leaves stored. */
async function answersToWrites(cluster: Cluster) {
  const ref = await settingsIn(cluster);
  const answers: Record<string, object> = {};
  let live: any;
  const send = async (step: string, body: any, options: Partial<WriteOptions> = {}, to = ref) => {
    const reply = await attempt(cluster.write(to, body, { type: "apply", manager: "ci", dryRun: false, ...options }));
    const before = live?.metadata.resourceVersion;
    live = await cluster.getOne(ref);
    const { code, reason, details }: any = reply instanceof ClusterError ? reply.status : {};
    const conflicts = details?.causes?.filter((cause: any) => cause.reason === "FieldManagerConflict") ?? [];
    answers[step] = {
      answer: reply instanceof ClusterError ? { kind: reply.kind, code, reason, conflicts } : contentOf(reply.body),
      stored: contentOf(live),
      hasNewVersion: before !== live?.metadata.resourceVersion,
    };
  };
  const replace = (path: string, value: unknown) => ({ op: "replace", path: `/metadata/${path}`, value });
  const withMetadata = (metadata: object) => configMap({ z: "9" }, "settings", metadata);

  await send("a patch of nothing", { data: {} }, { type: "merge" });
  await send("a uid for nothing", withMetadata({ uid: "gone" }));
  await send("a missing namespace", configMap({}), {}, { ...ref, namespace: "no-such-namespace" });
  await send("a dry run of a creation", configMap({ a: "1" }), { dryRun: true });
  await send("a creation", configMap({ a: "1", b: "1", c: "1" }));
  const first = live.metadata.resourceVersion;
  await send("the same again", configMap({ a: "1", b: "1", c: "1" }));
  await send("a second creation", configMap({}), { type: "create" });
  await send("an edit", { data: { a: "2", c: null, d: "2" } }, { type: "merge", manager: "kubectl-edit" });
  await send("a conflict with an edit", configMap({ a: "1", b: "1" }));
  await send("a conflict with an apply", configMap({ b: "3" }), { manager: "other" });
  await send("a shared field", configMap({ b: "1" }), { manager: "other" });
  await send("a forced dry run", configMap({ a: "1" }), { force: true, dryRun: true });
  await send("a forced apply", configMap({ a: "1", e: "1" }), { force: true });
  await send("a removal", configMap({ a: "1" }));
  await send("an unknown field", { ...configMap({}), date: {} });
  await send("an old version", withMetadata({ resourceVersion: first }));
  await send("another uid", withMetadata({ uid: "other" }));
  await send("both", withMetadata({ uid: "other", resourceVersion: first }));
  await send("fitting preconditions", withMetadata({ uid: live.metadata.uid }));
  const fewerOwners = replace(
    "managedFields",
    live.metadata.managedFields.filter(({ manager }: any) => manager !== "other"),
  );
  const json = { type: "json" } as const;
  await send("new owners for an old version", [fewerOwners, replace("resourceVersion", first)], json);
  await send("new owners", [fewerOwners, replace("resourceVersion", live.metadata.resourceVersion)], json);
  await send("a path that is missing", [replace("labels/a", "b")], json);
  return answers;
}

/** What a list by name gives, and the events of a watch that starts there. */
async function listAndEvents(cluster: Cluster, remove: () => unknown) {
  const ref = await settingsIn(cluster);
  const apply = (name: string, a: string) =>
    cluster.write({ ...ref, name }, configMap({ a }, name), { type: "apply", manager: "ci", dryRun: false });
  const selector = { fieldSelector: "metadata.name=settings" };
  await apply("settings", "listed");
  await apply("other", "not selected");
  const pages = [];
  for await (const page of cluster.pages(ref, selector)) pages.push(page);
  await apply("settings", "before the watch");
  const events: string[] = [];
  const stop = new AbortController();
  const { resourceVersion } = pages[0];
  const watch = cluster.watch(
    { collection: ref, selector, resourceVersion, seconds: 200, deadlineMs: 200_000, signal: stop.signal },
    ({ type, object }: any) => type !== "BOOKMARK" && events.push(`${type} ${object.data.a}`),
  );
  await apply("other", "still not selected");
  await remove();
  await apply("settings", "anew");
  await eventually(async () => expect(events).toContain("ADDED anew"));
  stop.abort();
  await attempt(watch);
  return { listed: pages.flatMap(({ items }) => items.map(contentOf)), events };
}

test("the in-memory cluster answers writes as a real server does", async ({ box }) => {
  const real = connect(box);
  const expected = await answersToWrites(real).finally(() => real.close());
  expect(await answersToWrites(new MemoryCluster())).toEqual(expected);
});

test("the in-memory cluster lists and watches as a real server does", async ({ box }) => {
  const [real, memory] = [connect(box), new MemoryCluster()];
  const expected = await listAndEvents(real, () => box.kubectl("delete configmap settings")).finally(() =>
    real.close(),
  );
  expect(await listAndEvents(memory, () => memory.store.delete(configMap({})))).toEqual(expected);
});
