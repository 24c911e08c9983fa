import { beforeEach, describe, expect, test } from "vitest";
import { draftApply } from "../../../server/src/operations/apply/apply";
import { UsageError } from "../../../server/src/operations/errors";
import { draftMigrate } from "../../../server/src/operations/ownership/migrate";
import { actionOf, subjectOf } from "../../../server/src/operations/write-draft";
import { fileSource } from "../../../server/src/sources/files/files";
import { sourcesFromFlags } from "../../../server/src/sources/registry";
import type { Source } from "../../../server/src/sources/source";
import { DISK } from "../../../server/src/system/files";
import { itemsIn } from "../../support/in-memory";
import { MemoryCluster } from "../../support/memory-cluster";
import { configMap } from "../../support/objects";
import { AS_CI, previewApply, raceWith, ready, statesAfter } from "../../support/operations";

let cluster: MemoryCluster;
beforeEach(() => void (cluster = new MemoryCluster()));

describe("a preview", () => {
  test("dry-runs every object, and writes none", async () => {
    cluster.store.apply(configMap({ a: "1" }, "same"), "ci");
    cluster.store.apply(configMap({ a: "1" }, "changed"), "ci");
    const changes = cluster.store.events.length;
    const objects = [configMap({ a: "1" }, "same"), configMap({ a: "2" }, "changed"), configMap({ a: "1" }, "new")];
    const drafts = ready(await previewApply(cluster, objects));
    expect(drafts.map(actionOf)).toEqual(["unchanged", "update", "create"]);
    expect(cluster.requestsLike({ verb: "dry-run" }).map(({ name }) => name)).toEqual(["same", "changed", "new"]);
    expect(cluster.store.events).toHaveLength(changes);
  });

  test("shows the server's result, not the prediction", async () => {
    cluster.intercept({ verb: "dry-run" }, async (_request, proceed) => {
      const { body } = await proceed();
      return { body: { ...body, data: { ...body.data, injected: "yes" } }, warnings: [] };
    });
    expect(await previewApply(cluster, [configMap({ a: "1" })])).toMatchObject([
      { source: "server", after: { data: { a: "1", injected: "yes" } } },
    ]);
  });

  test("does not show another writer's change as part of the apply", async () => {
    cluster.store.apply(configMap({ a: "1" }), "ci");
    raceWith(cluster, "dry-run", () => cluster.store.apply(configMap({ b: "theirs" }), "other"));
    expect(await previewApply(cluster, [configMap({ a: "2" })])).toMatchObject([
      { before: { data: { a: "1", b: "theirs" } }, after: { data: { a: "2", b: "theirs" } } },
    ]);
  });

  test("puts a Namespace first, and its objects get their dry run once it exists", async () => {
    const inside = configMap({ a: "1" }, "settings", { namespace: "new" });
    const drafts = await previewApply(cluster, [
      inside,
      { apiVersion: "v1", kind: "Namespace", metadata: { name: "new" } },
    ]);
    expect(ready(drafts).map((draft) => [subjectOf(draft), draft.source])).toEqual([
      ["Namespace/new", "server"],
      ["ConfigMap/settings in new", "local"],
    ]);
    expect(await statesAfter(cluster, drafts)).toEqual(["written", "written"]);
    const sent = cluster.requests.filter(({ body }) => body).map(({ verb, kind }) => `${verb} ${kind}`);
    expect(sent).toEqual(["dry-run Namespace", "write Namespace", "dry-run ConfigMap", "write ConfigMap"]);
  });
});

describe("a refusal", () => {
  test.each([
    ["a conflict", [configMap({ a: "2" })]],
    ["an undeclared field", [{ ...configMap({}), date: {} }]],
    ["a missing namespace", [configMap({}, "settings", { namespace: "nowhere" })]],
    ["an unreadable document", "apiVersion: v1\nkind: ConfigMap\nmetadata: [\n"],
  ])("for %s is for a finding", async (_name, objects) => {
    cluster.store.apply(configMap({ a: "1" }), "other");
    expect(await previewApply(cluster, objects)).toMatchObject([{ kind: "refused", forFinding: true }]);
  });

  test("by the server's admission is for a finding", async () => {
    cluster.fail({ verb: "dry-run" }, 422);
    expect(await previewApply(cluster, [configMap({})])).toMatchObject([{ kind: "refused", forFinding: true }]);
  });

  test.each([
    ["get", 403],
    ["dry-run", 403],
    ["dry-run", 503],
    ["dry-run", "unreachable"],
  ] as const)("because a %s fails with %s is not, and names the cause", async (verb, failure) => {
    cluster.fail({ verb, kind: "ConfigMap" }, failure);
    const cause = cluster.errorFor(failure, { verb, kind: "ConfigMap", namespace: "shop", name: "settings" });
    expect(await previewApply(cluster, [configMap({})])).toMatchObject([
      { kind: "refused", forFinding: false, reasons: [{ message: expect.stringContaining(cause.message) }] },
    ]);
  });
});

describe("forcing", () => {
  const MINE = configMap({ a: "mine", b: "mine" });
  beforeEach(() => void cluster.store.apply(configMap({ a: "theirs", b: "theirs", c: "theirs" }), "other"));

  test.each([["all" as const], [[".data.a", ".data.b"]], [["cm/settings:.data.a", "ConfigMap/settings:.data.b"]]])(
    "%j takes the conflicting fields and no others",
    async (force) => {
      expect(await statesAfter(cluster, await previewApply(cluster, [MINE], force))).toEqual(["written"]);
      expect(cluster.store.live(MINE).data).toEqual({ a: "mine", b: "mine", c: "theirs" });
      expect(["a", "b", "c"].map((key) => cluster.store.owners(MINE, "data", key))).toEqual([
        ["ci"],
        ["ci"],
        ["other"],
      ]);
    },
  );

  test("one of two conflicts is refused for the other", async () => {
    expect(await previewApply(cluster, [MINE], [".data.a"])).toMatchObject([
      { kind: "refused", reasons: [{ path: ".data.b" }] },
    ]);
  });

  test("is not asked of the server where nothing conflicts", async () => {
    await statesAfter(cluster, await previewApply(cluster, [configMap({ d: "mine" })], "all"));
    expect(cluster.requestsLike({ verb: "write" }).map(({ options }) => Boolean(options!.force))).toEqual([false]);
  });

  test("a path with no conflict is an error that lists the conflicts", async () => {
    await expect(previewApply(cluster, [MINE], [".data.c"])).rejects.toThrow(".data.a, .data.b");
  });

  test("a path that conflicts in two objects has to name one", async () => {
    cluster.store.apply(configMap({ a: "theirs" }, "second"), "other");
    const objects = [configMap({ a: "mine" }), configMap({ a: "mine" }, "second")];
    await expect(previewApply(cluster, objects, [".data.a"])).rejects.toThrow("TYPE/NAME:.data.a");
    const drafts = await previewApply(cluster, objects, ["cm/second:.data.a"]);
    expect(drafts.map(({ kind }) => kind)).toEqual(["refused", "ready"]);
  });
});

describe("a source that may not be applied", () => {
  const writePolicy = { kind: "deployer-only", reason: "Its operator deploys it.", buttonTitle: "", command: () => [] };
  const SOURCES = {
    "a release": sourcesFromFlags([], { helm: "chart", release: "shop" }, "shop", DISK)[0],
    "one of a new kind": { ...fileSource(DISK, "-"), writePolicy } as Source,
  };
  const WRITES = {
    apply: (items: any) => draftApply(cluster, items, AS_CI, []),
    "a forced apply": (items: any) => draftApply(cluster, items, AS_CI, "all"),
    migrate: (items: any) => draftMigrate(cluster, items, AS_CI),
  };

  describe.each(Object.entries(SOURCES))("such as %s", (_kind, source) => {
    test.each(Object.entries(WRITES))(
      "is refused by %s before any request, also behind a file",
      async (_verb, draft) => {
        const items = [...itemsIn([configMap({}, "plain")]), ...itemsIn([configMap({})], source)];
        const error = await draft(items).catch((thrown) => thrown);
        expect(error).toBeInstanceOf(UsageError);
        expect(error.advice.remedy).toMatchObject({
          verb: "deploy",
          command: (source.writePolicy as any).command,
          context: "test",
        });
        expect(cluster.requests).toEqual([]);
      },
    );
  });
});
