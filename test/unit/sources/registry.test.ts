import { rmSync } from "node:fs";
import { join, relative } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { RepositoryIndex } from "../../../server/src/repository/repository-index";
import { SourceError } from "../../../server/src/sources/program";
import { sourcesFromFlags, type SourceFlags } from "../../../server/src/sources/registry";
import { DISK } from "../../../server/src/system/files";
import { MemoryCluster } from "../../support/memory-cluster";
import { temporaryFolder, writeFiles } from "../../support/process";

const MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n";
const root = temporaryFolder();
afterAll(() => rmSync(root, { recursive: true }));
writeFiles(root, {
  "plain.yaml": MAP,
  "notes.yaml": "not: a manifest\n",
  "base/kustomization.yaml": "resources: [map.yaml]\n",
  "base/map.yaml": MAP,
  "base/unlisted.yaml": MAP,
  "prod/kustomization.yaml": "resources: [../base]\npatches: [{path: patch.yaml}]\n",
  "prod/patch.yaml": MAP,
  "staging/kustomization.yaml": "resources: [../base]\n",
  "chart/Chart.yaml": "apiVersion: v2\nname: chart\nversion: 1.0.0\n",
  "chart/values.yaml": "{}\n",
  "chart/templates/map.yaml": MAP,
  "deploy/prod.yaml": "replicas: 2\n",
});
const at = (name: string) => join(root, name);
const NO_PROGRAMS = { paths: {}, env: {} };

describe("flags", () => {
  const CHART = { helm: at("chart"), release: "api" };

  test.each([
    [[at("plain.yaml")], { filename: [at("notes.yaml")] }, "notes.yaml and plain.yaml", "allowed"],
    [[], { kustomize: [at("prod")] }, "prod", "allowed"],
    [[], CHART, "api in shop", "deployer-only"],
    [
      [],
      { ...CHART, namespace: "other", values: [at("chart/values.yaml")] },
      "api in other with values.yaml",
      "deployer-only",
    ],
  ])("name one source: %#", (positionals, flags, label, policy) => {
    const [source] = sourcesFromFlags(positionals, flags, "shop", DISK);
    expect([source.label(root), source.writePolicy.kind]).toEqual([label, policy]);
  });

  test.each([
    [[], { ...CHART, kustomize: ["prod"] }, "only one of"],
    [["plain.yaml"], { kustomize: ["prod"] }, "together"],
    [[], { helm: "chart" }, "--release NAME"],
    [["plain.yaml"], { values: ["prod.yaml"] }, "require --helm"],
  ] as [string[], SourceFlags, string][])("%j with %j are refused", (positionals, flags, cause) => {
    const find = () => sourcesFromFlags(positionals, flags, "shop", DISK);
    expect(find).toThrow(SourceError);
    expect(find).toThrow(cause);
  });

  test("give two choices of values two ids, but one deploy", () => {
    const [a, b] = [[], [at("deploy/prod.yaml")]].flatMap((values) =>
      sourcesFromFlags([], { ...CHART, values }, "shop", DISK),
    );
    expect([a.id === b.id, a.deployId === b.deployId]).toEqual([false, true]);
  });

  test("for a folder take its whole manifests, and skip the parts of other sources with a reason", async () => {
    const [source] = sourcesFromFlags([root], { recursive: true }, "shop", DISK);
    const { inputs, skipped } = await source.build(new MemoryCluster(), NO_PROGRAMS);
    expect(inputs.map(({ path }) => relative(root, path))).toEqual([join("base", "unlisted.yaml"), "plain.yaml"]);
    expect(Object.fromEntries(skipped.map(({ path, because }) => [path, because]))).toMatchObject({
      [at("base/map.yaml")]: expect.stringMatching(/-k \S*prod and -k \S*staging/),
      [at("chart/templates/map.yaml")]: expect.stringMatching(/--helm \S*chart/),
      [at("notes.yaml")]: expect.stringContaining("no Kubernetes object"),
    });
  });
});

describe("the sources of a file", () => {
  const RELEASE = { helm: "chart", release: "api", values: ["deploy/prod.yaml"] };

  function indexWith(setting: any = [], usual = new MemoryCluster()) {
    const clusters = () => ({ usual, namespace: "shop", readerFor: () => undefined });
    return new RepositoryIndex({ folders: [root], disk: DISK, tools: NO_PROGRAMS, setting, clusters });
  }

  async function labelsOf(name: string, index: RepositoryIndex) {
    const { sources } = await index.sourcesOf(at(name));
    return sources.filter(({ isPlain }) => !isPlain).map((source) => source.label(root));
  }

  test.each([
    ["plain.yaml", [], []],
    ["base/unlisted.yaml", [], []],
    ["deploy/prod.yaml", [], []],
    ["base/map.yaml", [], ["prod", "staging"]],
    ["prod/patch.yaml", [], ["prod"]],
    ["base/map.yaml", [{ kustomize: "staging" }], ["staging", "prod"]],
    ["prod/patch.yaml", [{ kustomize: "staging" }], ["prod"]],
    ["chart/templates/map.yaml", [RELEASE], ["api in shop with deploy/prod.yaml"]],
    ["deploy/prod.yaml", [{ ...RELEASE, namespace: "other" }], ["api in other with deploy/prod.yaml"]],
    ["plain.yaml", [RELEASE, { kustomize: "prod" }, { unknown: "kind" }], []],
  ])("%s with the settings %j are %j, and no object is read for that", async (name, settings, labels) => {
    const cluster = new MemoryCluster();
    const index = indexWith(settings, cluster);
    expect([index.isPart(at(name)), await labelsOf(name, index)]).toEqual([labels.length > 0, labels]);
    expect(cluster.requestsLike({ verb: "get" }).concat(cluster.requestsLike({ verb: "list" }))).toEqual([]);
  });

  test("in a chart have to be stated for a snapshot, and the error says where", async () => {
    const snapshot = new MemoryCluster();
    Object.assign(snapshot.origin, { recordedAt: "2026-01-01T00:00:00Z" });
    await expect(labelsOf("chart/values.yaml", indexWith([], snapshot))).rejects.toThrow("fieldwise.sources");
  });

  test("are remembered until a change on disk is announced", async () => {
    const index = indexWith();
    writeFiles(root, { "late/map.yaml": MAP });
    expect(index.isPart(at("late/map.yaml"))).toBe(false);
    writeFiles(root, { "late/kustomization.yaml": "resources: [map.yaml]\n" });
    expect(index.isPart(at("late/map.yaml"))).toBe(false);
    index.changed({ paths: [at("late")], mayBeMore: false });
    expect(await labelsOf("late/map.yaml", index)).toEqual(["late"]);
  });
});
