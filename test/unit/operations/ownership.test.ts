import { beforeEach, describe, expect, test } from "vitest";
import { LAST_APPLIED } from "../../../server/src/fields/last-applied";
import { UsageError } from "../../../server/src/operations/errors";
import { draftMigrate } from "../../../server/src/operations/ownership/migrate";
import { draftRelease } from "../../../server/src/operations/ownership/release";
import { draftRetire } from "../../../server/src/operations/ownership/retire";
import type { WriteDraft, Refusal } from "../../../server/src/operations/write-draft";
import { itemsIn } from "../../support/in-memory";
import { MemoryCluster } from "../../support/memory-cluster";
import { configMap, deployment, IMAGE } from "../../support/objects";
import { AS_CI, identityIn, raceWith, ready, statesAfter } from "../../support/operations";

const CLIENT_SIDE = "kubectl-client-side-apply";
const MAP = configMap({});
let cluster: MemoryCluster;
beforeEach(() => void (cluster = new MemoryCluster()));

const release = (fields: string[], manager = "ci", object = MAP) =>
  draftRelease(cluster, identityIn(cluster, object), manager, fields);
const retire = (manager: string, heir?: string) => draftRetire(cluster, identityIn(cluster, MAP), manager, heir);
const migrate = (...objects: object[]) => draftMigrate(cluster, itemsIn(objects), AS_CI);

/** What a first `kubectl apply` sends. */
function createClientSide(object: any): void {
  const annotations = { [LAST_APPLIED]: JSON.stringify(object) };
  cluster.store.create({ ...object, metadata: { ...object.metadata, annotations } }, CLIENT_SIDE);
}

/** Commits a draft that may change only owners, and gives the owners of each key of the ConfigMap. */
async function ownersAfter(draft: WriteDraft | Refusal): Promise<Record<string, string>> {
  const { data } = cluster.store.live(MAP);
  expect(cluster.requestsLike({ verb: "write" })).toEqual([]);
  expect(await statesAfter(cluster, [draft])).toEqual(["written"]);
  expect(cluster.store.live(MAP).data).toEqual(data);
  return Object.fromEntries(Object.keys(data).map((key) => [key, cluster.store.owners(MAP, "data", key).join()]));
}

describe("release", () => {
  test("leaves the value with no owner, so that the next apply without it keeps it", async () => {
    cluster.store.apply(configMap({ a: "1", b: "1" }), "ci");
    expect(await ownersAfter(await release([".data.a"]))).toEqual({ a: "", b: "ci" });
    expect(cluster.store.apply(configMap({ b: "1" }), "ci").data).toEqual({ a: "1", b: "1" });
  });

  test("leaves another owner's share alone", async () => {
    cluster.store.apply(configMap({ a: "1", b: "1" }), "ci");
    cluster.store.apply(configMap({ a: "1" }), "other");
    expect(await ownersAfter(await release([".data.a"]))).toEqual({ a: "other", b: "ci" });
  });

  test("for client-side apply also cuts the field from the last-applied annotation", async () => {
    createClientSide(configMap({ a: "1", b: "1" }));
    expect(await ownersAfter(await release([".data.a"], CLIENT_SIDE))).toEqual({ a: "", b: CLIENT_SIDE });
    expect(JSON.parse(cluster.store.live(MAP).metadata.annotations[LAST_APPLIED]).data).toEqual({ b: "1" });
  });

  test.each([
    ["another manager's field", () => release([".spec.replicas"], "ci", deployment()), '"kube-controller-manager"'],
    ["the key of a list item", () => release([IMAGE.replace("image", "name")], "ci", deployment()), "whole item"],
    ["an unknown manager", () => release([IMAGE], "nobody", deployment()), '"nobody" owns nothing'],
    ["a missing object", () => release([".data.a"], "ci", configMap({}, "missing")), "does not exist"],
    ["the last field of the last manager", () => release([".data.a"]), "no manager at all"],
  ])("of %s is refused with no dry run", async (_name, draft, cause) => {
    cluster.store.apply(deployment(), "ci");
    cluster.store.autoscale(deployment(), 10);
    cluster.store.apply(configMap({ a: "1" }), "ci");
    const error = await draft().catch((thrown) => thrown);
    expect([error instanceof UsageError, error.message]).toEqual([true, expect.stringContaining(cause)]);
    expect(cluster.requestsLike({ verb: "dry-run" })).toEqual([]);
  });
});

describe("retire", () => {
  beforeEach(() => {
    cluster.store.apply(configMap({ mine: "1", shared: "1" }), "ci");
    cluster.store.apply(configMap({ shared: "1", old: "1" }), "old-ci");
  });

  test("removes the manager and keeps its values", async () => {
    expect(await ownersAfter(await retire("old-ci"))).toEqual({ mine: "ci", shared: "ci", old: "" });
    expect(cluster.store.owners(MAP)).toEqual(["ci"]);
  });

  test("into an heir lets the heir's next apply delete them", async () => {
    expect(await ownersAfter(await retire("old-ci", "ci"))).toEqual({ mine: "ci", shared: "ci", old: "ci" });
    expect(cluster.store.apply(configMap({ mine: "1" }), "ci").data).toEqual({ mine: "1" });
  });

  test("into itself ends a manager's conflict with its own Update entry", async () => {
    cluster.store.patch(MAP, "ci", { data: { mine: "2" } });
    const applyAgain = () => cluster.store.apply(configMap({ mine: "1" }), "ci");
    expect(applyAgain).toThrow("conflict");
    await ownersAfter(await retire("ci", "ci"));
    expect(applyAgain().data.mine).toBe("1");
  });

  test("is refused if admission would change a value", async () => {
    cluster.intercept({ verb: "dry-run" }, async (_request, proceed) => {
      const { body } = await proceed();
      return { body: { ...body, data: { ...body.data, old: "mutated" } }, warnings: [] };
    });
    await expect(retire("old-ci")).rejects.toThrow("admission webhook");
  });

  test("keeps the entry of a manager that arrives before the dry run", async () => {
    raceWith(cluster, "dry-run", () => cluster.store.apply(configMap({ late: "1" }), "late"));
    expect(await ownersAfter(await retire("old-ci"))).toMatchObject({ old: "", late: "late" });
  });

  test("keeps the entry of a manager that arrives before the write", async () => {
    const draft = await retire("old-ci");
    raceWith(cluster, "write", () => cluster.store.apply(configMap({ late: "1" }), "late"));
    expect(await statesAfter(cluster, [draft])).toEqual(["written"]);
    expect(cluster.store.owners(MAP)).toEqual(["ci", "late"]);
  });

  test("writes nothing if the manager has taken more fields since the preview", async () => {
    const draft = await retire("old-ci");
    const raced = cluster.store.apply(configMap({ shared: "1", old: "1", more: "1" }), "old-ci");
    expect([await statesAfter(cluster, [draft]), cluster.store.live(MAP)]).toEqual([["changed"], raced]);
  });
});

describe("migrate", () => {
  test("hands client-side fields to the manager, and says what its next apply deletes", async () => {
    createClientSide(configMap({ kept: "1", dropped: "1" }));
    cluster.store.patch(MAP, "kubectl-edit", { data: { edited: "1" } });
    const [draft] = ready((await migrate(configMap({ kept: "1" }))).drafts);
    expect(draft.notes.join()).toContain(".data.dropped");
    expect(await ownersAfter(draft)).toEqual({ kept: "ci", dropped: "ci", edited: "kubectl-edit" });
    expect(cluster.store.apply(configMap({ kept: "1" }), "ci").data).toEqual({ kept: "1", edited: "1" });
  });

  test("passes over objects that are missing or have no client-side owner", async () => {
    cluster.store.apply(configMap({ a: "1" }), "ci");
    expect(await migrate(configMap({ a: "1" }), configMap({}, "missing"))).toEqual({
      drafts: [],
      untouched: ["ConfigMap/settings in shop", "ConfigMap/missing in shop"],
    });
  });

  test("refuses an invalid file for a finding, and a missing permission for none", async () => {
    createClientSide(configMap({ a: "1" }));
    expect((await migrate({ ...MAP, date: {} })).drafts).toMatchObject([{ kind: "refused", forFinding: true }]);
    cluster.fail({ verb: "dry-run" }, 403);
    expect((await migrate(MAP)).drafts).toMatchObject([{ kind: "refused", forFinding: false }]);
  });
});
