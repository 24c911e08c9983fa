// The keys of an Application that Fieldwise models, and what is known about the others.
/* eslint-disable @typescript-eslint/explicit-function-return-type -- the types are derived from these tables */
import * as z from "zod/mini";
import { arrayOf, OBJECT, STRING, STRINGS, TEXT, texts } from "../../../cluster/go-values";
import { decoder, flag, group, MAP, optional, type Decoded } from "../decode";
import type { KeyTable } from "../settings";

const IGNORE_RULE = () => ({
  group: STRING,
  kind: STRING,
  ...texts("name", "namespace"),
  jsonPointers: STRINGS,
  jqPathExpressions: STRINGS,
  managedFieldsManagers: STRINGS,
});

const APPLICATION = () => ({
  project: TEXT,
  destination: group({ name: TEXT, server: STRING, namespace: TEXT }),
  // A source is decoded by itself, since the files in its folder may override it.
  source: optional(OBJECT),
  sources: arrayOf(OBJECT),
  syncPolicy: group({
    automated: optional(group({ prune: flag(), enabled: flag(true), selfHeal: flag(), allowEmpty: flag() })),
    syncOptions: STRINGS,
  }),
  ignoreDifferences: arrayOf(group(IGNORE_RULE())),
});

const SOURCE = () => ({
  ...texts("repoURL", "chart", "targetRevision", "ref"),
  path: optional(z.string()),
  directory: group({ recurse: flag(), include: TEXT, exclude: TEXT }),
  kustomize: group({
    ...texts("namePrefix", "nameSuffix", "namespace"),
    commonLabels: MAP,
    labelWithoutSelector: flag(),
    labelIncludeTemplates: flag(),
    commonAnnotations: MAP,
    commonAnnotationsEnvsubst: flag(),
    images: STRINGS,
    replicas: arrayOf(group({ name: STRING, count: optional(z.union([z.number(), z.string()])) })),
    components: STRINGS,
    ignoreMissingComponents: flag(),
    patches: arrayOf(OBJECT),
  }),
  helm: group({
    ...texts("releaseName", "namespace", "kubeVersion"),
    valueFiles: STRINGS,
    ignoreMissingValueFiles: flag(),
    values: STRING,
    valuesObject: optional(OBJECT),
    parameters: arrayOf(group({ name: STRING, value: STRING, forceString: flag() })),
    fileParameters: arrayOf(group({ name: STRING, path: STRING })),
    apiVersions: STRINGS,
    skipCrds: flag(),
    skipSchemaValidation: flag(),
  }),
});

const APPLICATION_SET = () => ({
  goTemplate: flag(),
  goTemplateOptions: STRINGS,
  generators: arrayOf(OBJECT),
  template: MAP,
  templatePatch: TEXT,
  syncPolicy: group({ applicationsSync: TEXT }),
});

export const APPLICATION_SET_KEYS: KeyTable = {
  // The live Application's finalizer tells whether its objects go with it.
  withoutEffect: ["strategy", "preservedFields", "applyNestedSelectors", "syncPolicy.preserveResourcesOnDeletion"],
};

const KINDS = () => arrayOf(group({ group: STRING, kind: STRING, name: TEXT }));
const WINDOW = () => ({ kind: STRING, schedule: STRING, duration: STRING, timeZone: TEXT, andOperator: flag() });

/** Its other keys are about users and keys. */
const PROJECT = () => ({
  sourceRepos: STRINGS,
  destinations: arrayOf(group({ name: STRING, server: STRING, namespace: STRING })),
  clusterResourceWhitelist: KINDS(),
  clusterResourceBlacklist: KINDS(),
  namespaceResourceWhitelist: KINDS(),
  namespaceResourceBlacklist: KINDS(),
  syncWindows: arrayOf(group({ ...WINDOW(), applications: STRINGS, namespaces: STRINGS, clusters: STRINGS })),
});

const SOURCE_WITHOUT_EFFECT = [
  "name",
  // A source that needs Jsonnet or a plugin is not built at all.
  ...["directory.jsonnet", "plugin"],
  ...["helm.passCredentials", "helm.skipTests", "helm.version"],
  ...[
    "kustomize.forceCommonLabels",
    "kustomize.forceCommonAnnotations",
    "kustomize.kubeVersion",
    "kustomize.apiVersions",
  ],
];

export const APPLICATION_KEYS: KeyTable = {
  withoutEffect: [
    ...["info", "revisionHistoryLimit", "syncPolicy.retry"],
    ...SOURCE_WITHOUT_EFFECT.flatMap((key) => [`source.${key}`, `sources.${key}`]),
  ],
  whenEdited: ["destination.server", "destination.name"],
};

/** The sync options that are modelled, or that change nothing in what is written. */
export const KNOWN_OPTIONS = [
  ...[
    "ServerSideApply",
    "Replace",
    "Force",
    "FailOnSharedResource",
    "CreateNamespace",
    "RespectIgnoreDifferences",
    "Prune",
    "ClientSideApplyMigration",
  ],
  ...["Validate", "SkipDryRunOnMissingResource", "PruneLast", "PrunePropagationPolicy", "ApplyOutOfSyncOnly", "Delete"],
];

/** The same for the labels and annotations under argocd.argoproj.io/. */
export const KNOWN_MARKS = [
  ...[
    "hook",
    "hook-delete-policy",
    "sync-options",
    "tracking-id",
    "installation-id",
    "instance",
    "client-side-apply-migration-manager",
  ],
  ...[
    "sync-wave",
    "compare-options",
    "manifest-generate-paths",
    "refresh",
    "application-set-refresh",
    "skip-reconcile",
  ],
  ...[
    "secret-type",
    "managed-by",
    "managed-by-url",
    "ignore-resource-updates",
    "ignore-healthcheck",
    "ignore-default-links",
    "ignore-restart-policy",
  ],
];

export const decodeApplication = decoder(() => ({ spec: group(APPLICATION()) }));
export const decodeApplicationSet = decoder(() => ({ spec: group(APPLICATION_SET()) }));
export const decodeProject = decoder(() => ({ spec: group(PROJECT()) }));
export const decodeKindFilter = decoder(() => ({ apiGroups: STRINGS, kinds: STRINGS, clusters: STRINGS }));
export const decodeArgoSource = decoder(SOURCE);
export const decodeIgnoreRule = decoder(IGNORE_RULE);

export type ArgoSource = Decoded<typeof SOURCE>;
export type ProjectSpec = Decoded<typeof PROJECT>;
export type IgnoreRule = Decoded<typeof IGNORE_RULE>;
