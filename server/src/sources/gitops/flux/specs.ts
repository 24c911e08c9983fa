// The keys of Flux's objects that Fieldwise models, and what is known about the others.
/* eslint-disable @typescript-eslint/explicit-function-return-type -- the types are derived from these tables */
import * as z from "zod/mini";
import { arrayOf, OBJECT, STRING, STRINGS, TEXT, texts } from "../../../cluster/go-values";
import { decoder, flag, group, MAP, optional, type Decoded } from "../decode";
import type { KeyTable } from "../settings";

const SOURCE_REF = () => ({ kind: STRING, name: STRING, namespace: TEXT });
const OBJECT_REF = () => ({ kind: STRING, name: STRING, optional: flag() });
const VALUES_REF = () => ({ ...OBJECT_REF(), valuesKey: TEXT, targetPath: TEXT, literal: flag() });
const EDITS = () => ({ patches: arrayOf(OBJECT), images: arrayOf(OBJECT) });
const COMMON = () => ({
  kubeConfig: optional(OBJECT),
  targetNamespace: TEXT,
  commonMetadata: group({ labels: MAP, annotations: MAP }),
});
const IDENTITY = () => texts("group", "version", "kind", "name", "namespace");
const TARGET = () => ({ ...IDENTITY(), labelSelector: STRING, annotationSelector: STRING });

const KUSTOMIZATION = () => ({
  ...COMMON(),
  ...EDITS(),
  sourceRef: group(SOURCE_REF()),
  path: STRING,
  prune: flag(),
  force: flag(),
  deletionPolicy: optional(z.literal(["MirrorPrune", "Delete", "WaitForTermination", "Orphan"])),
  suspend: flag(),
  ...texts("namePrefix", "nameSuffix"),
  components: STRINGS,
  ignoreMissingComponents: flag(),
  decryption: optional(OBJECT),
  postBuild: group({ substitute: MAP, substituteFrom: arrayOf(group(OBJECT_REF())), substituteStrategy: TEXT }),
  ignore: arrayOf(group({ paths: STRINGS, target: group(TARGET()) })),
});

/** A HelmChart, the same inside a HelmRelease, or a Git, Helm or OCI repository. */
const SOURCE = () => ({
  ...texts("chart", "version", "url"),
  sourceRef: group(SOURCE_REF()),
  valuesFiles: STRINGS,
  ignoreMissingValuesFiles: flag(),
  insecure: flag(),
  ref: group(texts("semver", "tag", "branch", "name", "commit")),
  reconcileStrategy: TEXT,
  include: arrayOf(OBJECT),
  ignore: TEXT,
  sparseCheckout: STRINGS,
});

const ACTION = () => ({
  serverSideApply: optional(z.literal([true, false, "enabled", "disabled", "auto"])),
  disableTakeOwnership: flag(),
  crds: optional(z.literal(["Skip", "Create", "CreateReplace"])),
  skipCRDs: flag(),
  disableHooks: flag(),
});

const HELM_RELEASE = () => ({
  ...COMMON(),
  chart: group({ spec: group(SOURCE()) }),
  suspend: flag(),
  chartRef: optional(group(SOURCE_REF())),
  ...texts("releaseName", "storageNamespace"),
  install: group({ ...ACTION(), createNamespace: flag() }),
  upgrade: group({ ...ACTION(), preserveValues: flag(), force: flag(), chartNameChangeStrategy: TEXT }),
  driftDetection: group({ mode: TEXT }),
  values: MAP,
  valuesFrom: arrayOf(group(VALUES_REF())),
  postRenderers: arrayOf(group({ kustomize: optional(group(EDITS())) })),
});

const COPY = () => ({ from: STRING, to: STRING, exclude: STRINGS });
const ARTIFACT_GENERATOR = () => ({
  sources: arrayOf(group({ ...SOURCE_REF(), alias: STRING })),
  artifacts: arrayOf(group({ name: STRING, copy: arrayOf(group(COPY())) })),
});

const under = (parent: string, keys: string): string[] => keys.split(" ").map((key) => `${parent}${key}`);

const TIMING = "interval timeout suspend dependsOn healthCheckExprs serviceAccountName";
const CHART_KEYS = "interval verify sourceRef.apiVersion";
const SOURCE_KEYS =
  "timeout suspend secretRef certSecretRef proxySecretRef serviceAccountName provider layerSelector recurseSubmodules";
const ACTION_KEYS =
  "timeout strategy remediation disableWait disableWaitForJobs disableOpenAPIValidation disableSchemaValidation";

export const KUSTOMIZATION_KEYS: KeyTable = {
  withoutEffect: under("", `${TIMING} retryInterval wait healthChecks sourceRef.apiVersion`),
};

export const SOURCE_TABLE: KeyTable = {
  withoutEffect: under("", `${CHART_KEYS} ${SOURCE_KEYS} ref.digest ref.semverFilter`),
  whenEdited: ["ref.branch", "ref.name", "ref.commit", "ref.digest"],
};

/** The work tree cannot show a move to another repository. */
export const GIT_REPOSITORY_KEYS: KeyTable = { ...SOURCE_TABLE, whenEdited: ["url"] };

export const HELM_RELEASE_KEYS: KeyTable = {
  withoutEffect: [
    ...under(
      "",
      `${TIMING} waitStrategy maxHistory persistentClient test rollback uninstall driftDetection.ignore chart.metadata chartRef.apiVersion`,
    ),
    ...under("chart.spec.", CHART_KEYS),
    ...under("install.", `${ACTION_KEYS} replace`),
    ...under("upgrade.", `${ACTION_KEYS} cleanupOnFail`),
  ],
  // The chart behind another reference may have another name, which makes Flux uninstall the release first.
  whenEdited: ["chartRef.name"],
};

export const decodeKustomization = decoder(() => ({ spec: group(KUSTOMIZATION()) }));
export const decodeHelmRelease = decoder(() => ({ spec: group(HELM_RELEASE()) }));
export const decodeFluxSource = decoder(() => ({ spec: group(SOURCE()) }));
export const decodeArtifactGenerator = decoder(() => ({ spec: group(ARTIFACT_GENERATOR()) }));

export type KustomizationSpec = Decoded<typeof KUSTOMIZATION>;
export type FluxSourceSpec = Decoded<typeof SOURCE>;
export type SourceRef = Decoded<typeof SOURCE_REF>;
export type ObjectRef = Decoded<typeof OBJECT_REF> & Partial<Decoded<typeof VALUES_REF>>;
export type Copy = Decoded<typeof COPY>;
