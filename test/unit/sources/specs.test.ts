import { rmSync } from "node:fs";
import { afterAll, expect, test } from "vitest";
import { OPAQUE } from "../../../server/src/fields/opaque";
import { ARGO_APPLICATION } from "../../../server/src/sources/gitops/argocd/application";
import { liveDefinition } from "../../../server/src/sources/gitops/definition";
import { FLUX_HELM_RELEASE } from "../../../server/src/sources/gitops/flux/helm-release";
import { FLUX_KUSTOMIZATION } from "../../../server/src/sources/gitops/flux/kustomization";
import { decodeHelmRelease } from "../../../server/src/sources/gitops/flux/specs";
import { SourceError } from "../../../server/src/sources/program";
import type { Source } from "../../../server/src/sources/source";
import { catalogOf } from "../../support/catalog";
import { MemoryCluster } from "../../support/memory-cluster";
import { temporaryFolder, writeFiles } from "../../support/process";

const root = temporaryFolder();
afterAll(() => rmSync(root, { recursive: true }));
writeFiles(root, { "app/map.yaml": "", "overridden/.argocd-source.yaml": "directory: {recurse: always}\n" });

const sourceRef = { kind: "GitRepository", name: "deploy" };
const destination = { name: "in-cluster" };
const resolve = (controller: typeof FLUX_KUSTOMIZATION, spec: any) =>
  controller.resolve(
    liveDefinition({ metadata: { name: "shop", namespace: "shop" }, spec }),
    catalogOf(root),
    new MemoryCluster(),
  );

test.each([
  ["Its spec must be a map.", FLUX_KUSTOMIZATION, "planted"],
  ["Its spec.prune must be true or false.", FLUX_KUSTOMIZATION, { sourceRef, path: "app", prune: "planted" }],
  ["Its spec.prune comes from a Secret", FLUX_KUSTOMIZATION, { sourceRef, path: "app", prune: OPAQUE }],
  ["Its spec.sourceRef must be a map.", FLUX_KUSTOMIZATION, { sourceRef: "planted", path: "app" }],
  ["Its spec.postBuild.substituteFrom must be a list.", FLUX_KUSTOMIZATION, { postBuild: { substituteFrom: {} } }],
  ["Its spec.values must be a map.", FLUX_HELM_RELEASE, { values: "password: planted" }],
  ["Its spec.chart.spec.version must be a string.", FLUX_HELM_RELEASE, { chart: { spec: { version: 1.2 } } }],
  ["Its spec.install.crds must be one of Skip, Create", FLUX_HELM_RELEASE, { install: { crds: "planted" } }],
  ["Its spec.destination must be a map.", ARGO_APPLICATION, { destination: "planted", source: { path: "app" } }],
  [
    "Its spec.sources[1].helm.parameters[0].value must be a string.",
    ARGO_APPLICATION,
    {
      destination,
      sources: [{ path: "app" }, { path: "app", helm: { parameters: [{ name: "replicas", value: 4 }] } }],
    },
  ],
  ["Its override file's directory.recurse must be", ARGO_APPLICATION, { destination, source: { path: "overridden" } }],
])("a definition fails with: %s", async (message, controller, spec) => {
  const { source } = await resolve(controller, spec);
  const error = await (source as Source).build(new MemoryCluster(), { paths: {}, env: {} }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(SourceError);
  expect(error.message).toContain(message);
  expect(error.message).not.toContain("planted");
});

test("a faulty definition keeps its files, which must not be taken for plain ones", async () => {
  const { paths, source } = await resolve(FLUX_KUSTOMIZATION, { sourceRef, path: "app", prune: 1, images: [7, 8] });
  expect(paths).toEqual([`${root}/app`]);
  expect((source as Source).files()).toContain(`${root}/app/map.yaml`);
});

test("a key that is null is not set, except among a chart's values", () => {
  const { spec, problem } = decodeHelmRelease({ spec: { valuesFrom: null, upgrade: null, values: { limits: null } } });
  expect([problem, spec.valuesFrom, spec.upgrade.skipCRDs, spec.values]).toEqual([
    undefined,
    [],
    false,
    { limits: null },
  ]);
});
