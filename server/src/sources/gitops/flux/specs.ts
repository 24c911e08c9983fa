// The keys of Flux's objects that Fieldwise models.
/* eslint-disable @typescript-eslint/explicit-function-return-type -- the types are derived from these tables */
import * as z from "zod/mini";
import { anyMap, decoder, flag, group, list, map, optional, text, word, type Decoded } from "../decode";

const SOURCE_REF = () => ({ kind: word(), name: word(), namespace: text() });
const OBJECT_REF = () => ({ kind: word(), name: word(), optional: flag() });
const VALUES_REF = () => ({ ...OBJECT_REF(), valuesKey: text(), targetPath: text(), literal: flag() });
const EDITS = () => ({ patches: list(anyMap()), images: list(anyMap()) });
const COMMON = () => ({
  kubeConfig: optional(anyMap()),
  targetNamespace: text(),
  commonMetadata: group({ labels: map(), annotations: map() }),
});
const IDENTITY = () => ({ group: text(), version: text(), kind: text(), name: text(), namespace: text() });
const TARGET = () => ({ ...IDENTITY(), labelSelector: word(), annotationSelector: word() });

const KUSTOMIZATION = () => ({
  ...COMMON(),
  ...EDITS(),
  sourceRef: group(SOURCE_REF()),
  path: word(),
  prune: flag(),
  suspend: flag(),
  namePrefix: text(),
  nameSuffix: text(),
  components: list(z.string()),
  ignoreMissingComponents: flag(),
  decryption: optional(anyMap()),
  postBuild: group({ substitute: map(), substituteFrom: list(group(OBJECT_REF())), substituteStrategy: text() }),
  ignore: list(group({ paths: list(z.string()), target: group(TARGET()) })),
});

/** A HelmChart, the same inside a HelmRelease, or a Git, Helm or OCI repository. */
const SOURCE = () => ({
  chart: text(),
  version: text(),
  sourceRef: group(SOURCE_REF()),
  valuesFiles: list(z.string()),
  ignoreMissingValuesFiles: flag(),
  url: text(),
  insecure: flag(),
  ref: group({ semver: text(), tag: text() }),
});

const ACTION = () => ({
  serverSideApply: optional(z.literal([true, false, "enabled", "disabled", "auto"])),
  disableTakeOwnership: flag(),
  crds: optional(z.literal(["Skip", "Create", "CreateReplace"])),
  skipCRDs: flag(),
});

const HELM_RELEASE = () => ({
  ...COMMON(),
  chart: group({ spec: group(SOURCE()) }),
  chartRef: optional(group(SOURCE_REF())),
  releaseName: text(),
  storageNamespace: text(),
  install: group(ACTION()),
  upgrade: group({ ...ACTION(), preserveValues: flag() }),
  values: map(),
  valuesFrom: list(group(VALUES_REF())),
  postRenderers: list(group({ kustomize: optional(group(EDITS())) })),
});

const COPY = () => ({ from: word(), to: word(), exclude: list(z.string()) });
const ARTIFACT_GENERATOR = () => ({
  sources: list(group({ ...SOURCE_REF(), alias: word() })),
  artifacts: list(group({ name: word(), copy: list(group(COPY())) })),
});

export const decodeKustomization = decoder(() => ({ spec: group(KUSTOMIZATION()) }));
export const decodeHelmRelease = decoder(() => ({ spec: group(HELM_RELEASE()) }));
export const decodeFluxSource = decoder(() => ({ spec: group(SOURCE()) }));
export const decodeArtifactGenerator = decoder(() => ({ spec: group(ARTIFACT_GENERATOR()) }));

export type KustomizationSpec = Decoded<typeof KUSTOMIZATION>;
export type FluxSourceSpec = Decoded<typeof SOURCE>;
export type SourceRef = Decoded<typeof SOURCE_REF>;
export type ObjectRef = Decoded<typeof OBJECT_REF> & Partial<Decoded<typeof VALUES_REF>>;
export type Copy = Decoded<typeof COPY>;
