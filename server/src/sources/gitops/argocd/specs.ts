// The keys of an Application that Fieldwise models.
/* eslint-disable @typescript-eslint/explicit-function-return-type -- the types are derived from these tables */
import * as z from "zod/mini";
import { arrayOf, OBJECT, STRING, STRINGS, TEXT, texts } from "../../../cluster/go-values";
import { decoder, flag, group, MAP, optional, type Decoded } from "../decode";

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
  syncPolicy: group({ automated: group({ prune: flag(), enabled: flag(true) }), syncOptions: STRINGS }),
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

export const decodeApplication = decoder(() => ({ spec: group(APPLICATION()) }));
export const decodeArgoSource = decoder(SOURCE);
export const decodeIgnoreRule = decoder(IGNORE_RULE);

export type ArgoSource = Decoded<typeof SOURCE>;
export type IgnoreRule = Decoded<typeof IGNORE_RULE>;
