import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { liveDefinition } from "../../../server/src/sources/gitops/definition";
import { neededFor } from "../../../server/src/sources/gitops/find/needed-builds";
import { outlineOfLayers } from "../../../server/src/sources/gitops/outline";
import { layersOf } from "../../../server/src/sources/kustomize/kustomization";
import { DISK } from "../../../server/src/system/files";
import { kustomization } from "../../controllers/flux";
import { configMap, deployment } from "../../support/objects";
import { temporaryFolder, writeFiles } from "../../support/process";

const VARS = configMap({ size: "1" }, "prod-vars");
const TAKES_VARS = { postBuild: { substituteFrom: [{ kind: "ConfigMap", name: "prod-vars" }] } };
const release = (spec: object, kind = "HelmRepository") => ({
  apiVersion: "helm.toolkit.fluxcd.io/v2",
  kind: "HelmRelease",
  metadata: { name: "search" },
  spec: { chart: { spec: { chart: "search", sourceRef: { kind, name: "charts" } } }, ...spec },
});
const valuesFrom = (name: string) => ({ valuesFrom: [{ kind: "ConfigMap", name }] });
const patch = (path: string) => ({ patches: [{ patch: stringify([{ op: "replace", path, value: "x" }]) }] });

interface Case {
  /** The source's one resource. */
  holds?: object | string;
  /** Further keys of its kustomization. */
  keys?: object;
  /** The spec of its own Kustomization. */
  own?: object;
  /** The spec of another definition, which is checked. */
  other?: object;
  /** What the changed sources build, with --since. */
  changed?: object[];
}

test.each<[string, boolean, Case]>([
  ["only workloads", false, {}],
  ["a patch of a label", false, { keys: patch("/metadata/labels/tier") }],
  ["a ConfigMap that nothing refers to", false, { holds: configMap({}, "other"), other: TAKES_VARS }],
  ["a Kustomization", true, { holds: kustomization("child", "shop", {}) }],
  ["one in a List", true, { holds: { apiVersion: "v1", kind: "List", items: [kustomization("child", "shop", {})] } }],
  ["one in a file that does not parse", true, { holds: "apiVersion: v1\nkind: Kustomization\n  x: [" }],
  ["a kind from a variable", true, { holds: { ...VARS, kind: "${KIND}" } }],
  ["a remote base", true, { keys: { resources: ["https://git.example.com/base"] } }],
  ["a plugin", true, { keys: { generators: ["all.yaml"] } }],
  ["replacements", true, { keys: { replacements: [] } }],
  ["a patch of a name", true, { keys: patch("/metadata/name") }],
  ["variables for another source", true, { holds: VARS, other: TAKES_VARS }],
  ["those under a prefix", true, { holds: configMap({}, "vars"), keys: { namePrefix: "prod-" }, other: TAKES_VARS }],
  ["those under a variable", true, { holds: configMap({}, "${STAGE}-vars"), other: TAKES_VARS }],
  ["those from a generator", true, { keys: { configMapGenerator: [{ name: "prod-vars" }] }, other: TAKES_VARS }],
  ["a HelmRelease", true, { holds: release({}) }],
  ["an unchanged HelmRelease", false, { holds: release(valuesFrom("other")), changed: [VARS] }],
  ["one whose values have changed", true, { holds: release(valuesFrom("prod-vars")), changed: [VARS] }],
  ["one whose values may have", true, { holds: release(valuesFrom("${STAGE}-vars")), changed: [VARS] }],
  ["one whose variables have", true, { holds: release({}), own: TAKES_VARS, changed: [VARS] }],
  ["one whose chart may be in the repository", true, { holds: release({}, "GitRepository"), changed: [] }],
])("a search builds a source with %s: %s", (_name, expected, { holds = deployment(), keys, own, other, changed }) => {
  const root = temporaryFolder();
  onTestFinished(() => rmSync(root, { recursive: true }));
  writeFiles(root, {
    "base/all.yaml": typeof holds === "string" ? holds : stringify(holds),
    "base/kustomization.yaml": stringify({ resources: ["all.yaml"], ...keys }),
    "prod/kustomization.yaml": "resources: [../base]\n",
  });
  const outline = outlineOfLayers(layersOf(DISK, join(root, "prod")), []);
  const isNeeded = neededFor({
    inUse: [liveDefinition(kustomization("other", "shop", other ?? {}))],
    changedObjects: changed?.map((object: any) => liveDefinition(object)),
  });
  const definition = liveDefinition(kustomization("own", "shop", own ?? {}));
  expect(!outline || isNeeded({ definition, outline })).toBe(expected);
});
