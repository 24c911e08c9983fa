import { expect } from "vitest";
import { APPLICATION_KEYS, decodeApplication, decodeArgoSource } from "../../server/src/sources/gitops/argocd/specs";
import * as flux from "../../server/src/sources/gitops/flux/specs";
import { uncheckedKeys, unclaimedKeys, type KeyTable } from "../../server/src/sources/gitops/settings";
import { applicationKeys, fluxKeys, type SpecKey } from "../controllers/upstream-keys";
import { fluxTest as test } from "../support/fixtures";
import { argoProgram, orSkip } from "../support/programs";

const argocd = await orSkip("The keys of Argo CD's schema", argoProgram());

/** The upstream keys that make a source unchecked. Each of the others is modelled or listed as without effect. */
function uncheckedAmong(keys: SpecKey[], table: KeyTable, unclaimedIn: (spec: any) => string[]): string[] {
  const named = keys.flatMap(({ spec }) => uncheckedKeys(unclaimedIn(spec), table, "it").map(({ what }) => what));
  return [...new Set(named.map((what) => what.replace(/^spec\.| of it$/g, "")))].sort();
}

function strangersIn({ withoutEffect, whenEdited = [] }: KeyTable, keys: SpecKey[]): string[] {
  const isUpstream = (listed: string) => keys.some(({ key }) => `${key}.`.startsWith(`${listed}.`));
  return [...withoutEffect, ...whenEdited].filter((listed) => !isUpstream(listed));
}

const unclaimedBy = (decode: (object: any) => any) => (spec: any) => unclaimedKeys(spec, decode({ spec }).spec);

test("each key of Flux's schemas is modelled, listed as without effect, or unchecked by name", async ({ box }) => {
  const { Kustomization, HelmRelease, GitRepository, OCIRepository, HelmChart } = await fluxKeys(box);
  const sources = [...GitRepository, ...OCIRepository, ...HelmChart];
  expect(Math.min(Kustomization.length, HelmRelease.length, sources.length)).toBeGreaterThan(40);
  expect({
    Kustomization: uncheckedAmong(Kustomization, flux.KUSTOMIZATION_KEYS, unclaimedBy(flux.decodeKustomization)),
    HelmRelease: uncheckedAmong(HelmRelease, flux.HELM_RELEASE_KEYS, unclaimedBy(flux.decodeHelmRelease)),
    sources: uncheckedAmong(sources, flux.SOURCE_TABLE, unclaimedBy(flux.decodeFluxSource)),
  }).toEqual({ Kustomization: [], HelmRelease: [], sources: [] });
  expect([
    ...strangersIn(flux.KUSTOMIZATION_KEYS, Kustomization),
    ...strangersIn(flux.HELM_RELEASE_KEYS, HelmRelease),
    ...strangersIn(flux.SOURCE_TABLE, sources),
  ]).toEqual([]);
});

test.skipIf(!argocd)("the same holds for an Application", () => {
  const keys = applicationKeys(argocd!);
  const unclaimedIn = (spec: any) => [
    ...unclaimedBy(decodeApplication)(spec),
    ...["source", "sources"].flatMap((at) =>
      [spec[at] ?? []].flat().flatMap((one) => unclaimedKeys(one, decodeArgoSource(one)).map((key) => `${at}.${key}`)),
    ),
  ];
  expect(keys.length).toBeGreaterThan(100);
  expect(uncheckedAmong(keys, APPLICATION_KEYS, unclaimedIn)).toEqual([
    "source.kustomize.version",
    "sourceHydrator",
    "sources.kustomize.version",
    "syncPolicy.managedNamespaceMetadata",
  ]);
  expect(strangersIn(APPLICATION_KEYS, keys)).toEqual([]);
});
