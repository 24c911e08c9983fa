// The keys of an Application that Fieldwise models.
/* eslint-disable @typescript-eslint/explicit-function-return-type -- the types are derived from these tables */
import * as z from "zod/mini";
import { anyMap, decoder, flag, group, list, map, optional, text, word, type Decoded } from "../decode";

const IGNORE_RULE = () => ({
  group: word(),
  kind: word(),
  name: text(),
  namespace: text(),
  jsonPointers: list(z.string()),
  jqPathExpressions: list(z.string()),
  managedFieldsManagers: list(z.string()),
});

const APPLICATION = () => ({
  project: text(),
  destination: group({ name: text(), server: word(), namespace: text() }),
  // A source is decoded by itself, since the files in its folder may override it.
  source: optional(anyMap()),
  sources: list(anyMap()),
  syncPolicy: group({ automated: group({ prune: flag(), enabled: flag(true) }), syncOptions: list(z.string()) }),
  ignoreDifferences: list(group(IGNORE_RULE())),
});

const SOURCE = () => ({
  repoURL: text(),
  path: optional(z.string()),
  chart: text(),
  targetRevision: text(),
  ref: text(),
  directory: group({ recurse: flag(), include: text(), exclude: text() }),
  kustomize: group({
    namePrefix: text(),
    nameSuffix: text(),
    namespace: text(),
    commonLabels: map(),
    labelWithoutSelector: flag(),
    labelIncludeTemplates: flag(),
    commonAnnotations: map(),
    images: list(z.string()),
    replicas: list(group({ name: word(), count: optional(z.union([z.number(), z.string()])) })),
    components: list(z.string()),
    ignoreMissingComponents: flag(),
    patches: list(anyMap()),
  }),
  helm: group({
    releaseName: text(),
    namespace: text(),
    valueFiles: list(z.string()),
    ignoreMissingValueFiles: flag(),
    values: word(),
    valuesObject: optional(anyMap()),
    parameters: list(group({ name: word(), value: word(), forceString: flag() })),
    fileParameters: list(group({ name: word(), path: word() })),
    kubeVersion: text(),
    apiVersions: list(z.string()),
    skipCrds: flag(),
    skipSchemaValidation: flag(),
  }),
});

export const decodeApplication = decoder(() => ({ spec: group(APPLICATION()) }));
export const decodeArgoSource = decoder(SOURCE);
export const decodeIgnoreRule = decoder(IGNORE_RULE);

export type ArgoSource = Decoded<typeof SOURCE>;
export type IgnoreRule = Decoded<typeof IGNORE_RULE>;
