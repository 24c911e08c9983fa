import { beforeEach, describe, expect, test } from "vitest";
import { commit } from "../../../server/src/operations/commit";
import { UNATTENDED } from "../../../server/src/system/jobs";
import { MemoryCluster } from "../../support/memory-cluster";
import type { MemoryStore } from "../../support/memory-store";
import { configMap, deployment } from "../../support/objects";
import { previewApply, raceWith, ready, statesAfter } from "../../support/operations";

let cluster: MemoryCluster;
beforeEach(() => void (cluster = new MemoryCluster()));

const THREE = ["a", "b", "c"].map((name) => configMap({ n: "1" }, name));
const existing = () => THREE.filter((object) => cluster.store.live(object)).map(({ metadata }) => metadata.name);

describe("a commit", () => {
  test("writes in order as the manager, passes over what is unchanged, and reports progress", async () => {
    cluster.store.apply(THREE[1], "ci");
    const progress: string[] = [];
    const results = await commit(cluster, ready(await previewApply(cluster, THREE)), {
      ...UNATTENDED,
      report: ({ done, message }) => progress.push(`${done} ${message}`),
    });
    expect(results.map(({ state }) => state)).toEqual(["written", "unchanged", "written"]);
    expect(cluster.requestsLike({ verb: "write" }).map(({ name }) => name)).toEqual(["a", "c"]);
    expect(THREE.flatMap((object) => cluster.store.owners(object))).toEqual(["ci", "ci", "ci"]);
    expect(progress).toEqual(["0 ConfigMap/a in shop", "1 ConfigMap/b in shop", "2 ConfigMap/c in shop"]);
  });

  test("that is cancelled at once writes nothing", async () => {
    const states = await statesAfter(cluster, await previewApply(cluster, THREE), AbortSignal.abort());
    expect([states, existing()]).toEqual([["not-attempted", "not-attempted", "not-attempted"], []]);
  });

  test("that is cancelled during a write finishes that one, and starts no other", async () => {
    const stop = new AbortController();
    raceWith(cluster, "write", () => stop.abort());
    const states = await statesAfter(cluster, await previewApply(cluster, THREE), stop.signal);
    expect([states, existing()]).toEqual([["written", "not-attempted", "not-attempted"], ["a"]]);
  });

  test.each([
    [422, "refused"],
    [401, "failed"],
    [403, "failed"],
    [429, "failed"],
    [503, "uncertain"],
    ["unreachable", "uncertain"],
  ] as const)("that meets %s ends as %s, and stops there", async (failure, state) => {
    cluster.fail({ verb: "write", name: "b" }, failure);
    const states = await statesAfter(cluster, await previewApply(cluster, THREE));
    expect([states, existing()]).toEqual([["written", state, "not-attempted"], ["a"]]);
    expect(cluster.requestsLike({ verb: "write", name: "b" })).toHaveLength(1);
  });

  test("whose answer is lost is uncertain, although the write arrived", async () => {
    cluster.intercept({ verb: "write" }, async (request, proceed) => {
      await proceed();
      throw cluster.errorFor("unreachable", request);
    });
    const states = await statesAfter(cluster, await previewApply(cluster, THREE));
    expect([states, existing()]).toEqual([["uncertain", "not-attempted", "not-attempted"], ["a"]]);
  });

  test("hides a Secret's value that the server's refusal quotes", async () => {
    const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "login" }, stringData: { pin: "planted" } };
    cluster.intercept({ verb: "write" }, async (request) => {
      throw Object.assign(cluster.errorFor(422, request), { message: "too weak: planted" });
    });
    const [{ message }] = await commit(cluster, ready(await previewApply(cluster, [secret])));
    expect(message).toContain("too weak: (hidden)");
  });
});

describe("a second writer after the preview", () => {
  const BEFORE = configMap({ mine: "old", same: "same", dropped: "old" });
  const FILE = configMap({ mine: "new", same: "same", forced: "new" });
  const edit = (data: object) => (store: MemoryStore) => store.patch(BEFORE, "racer", { data });
  const deploy = (store: MemoryStore) => {
    store.apply(BEFORE, "ci");
    store.patch(BEFORE, "other", { data: { forced: "theirs" } });
  };
  beforeEach(() => deploy(cluster.store));

  test.each([
    ["changes a field that the file sets", edit({ mine: "raced" })],
    ["changes a field that was to stay", edit({ same: "raced" })],
    ["changes the forced field", edit({ forced: "raced" })],
    ["changes it under its owner's name", (store) => store.patch(BEFORE, "other", { data: { forced: "raced" } })],
    ["takes over a field that was to go", edit({ dropped: "raced" })],
    ["applies under the same manager", (store) => store.apply(configMap({ ...BEFORE.data, mine: "raced" }), "ci")],
    ["deletes the object", (store) => store.delete(BEFORE)],
    [
      "replaces the object with an equal one",
      (store) => {
        store.delete(BEFORE);
        deploy(store);
      },
    ],
  ] as [string, (store: MemoryStore) => unknown][])("who %s is not overwritten", async (_name, race) => {
    const drafts = await previewApply(cluster, [FILE], [".data.forced"]);
    race(cluster.store);
    const raced = cluster.store.live(BEFORE);
    expect(await statesAfter(cluster, drafts)).toEqual([expect.stringMatching(/^(changed|refused)$/)]);
    expect(cluster.store.live(BEFORE)).toEqual(raced);
  });

  test("who adds a field of their own does not stop the write, and keeps the field", async () => {
    const drafts = await previewApply(cluster, [FILE], [".data.forced"]);
    raceWith(cluster, "write", () => edit({ extra: "raced" })(cluster.store));
    expect(await statesAfter(cluster, drafts)).toEqual(["written"]);
    expect(cluster.store.live(BEFORE).data).toEqual({ ...FILE.data, extra: "raced" });
  });

  test("who creates the object first is not overwritten", async () => {
    const drafts = await previewApply(cluster, [configMap({ a: "mine" }, "new")]);
    const raced = cluster.store.apply(configMap({ a: "raced" }, "new"), "ci");
    expect([await statesAfter(cluster, drafts), cluster.store.live(raced)]).toEqual([["changed"], raced]);
  });

  test("who changes an object that needed no write keeps it from being called unchanged", async () => {
    const drafts = await previewApply(cluster, [BEFORE]);
    cluster.store.apply(configMap({ ...BEFORE.data, mine: "raced" }), "ci");
    expect(await statesAfter(cluster, drafts)).toEqual(["changed"]);
  });
});

describe("a controller that keeps writing the status", () => {
  async function commitAgainst(statusWrites: number) {
    cluster.store.apply(deployment(), "ci");
    const drafts = await previewApply(cluster, [deployment({ replicas: 3 })]);
    let replicas = 0;
    const writeStatus = () => cluster.store.patch(deployment(), "kcm", { status: { replicas: ++replicas } }, "status");
    raceWith(cluster, "write", writeStatus, statusWrites);
    const states = statesAfter(cluster, drafts);
    await cluster.clock.advance(10_000);
    return [await states, cluster.store.live(deployment()).spec.replicas];
  }

  test("delays the write, and needs no new dry run", async () => {
    expect(await commitAgainst(7)).toEqual([["written"], 3]);
    expect(cluster.requestsLike({ verb: "dry-run" })).toHaveLength(1);
  });

  test("and always comes first makes the write give up", async () => {
    expect(await commitAgainst(Infinity)).toEqual([["failed"], 2]);
  });
});
