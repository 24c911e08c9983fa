// What the ConfigMap argocd-cm says about all Applications.
import { arrayAt, objectAt, stringAt, textAt } from "../../../base/json";
import { ClusterError, unlessFailed } from "../../../cluster/failure";
import type { ClusterReader } from "../../../cluster/reader";
import { splitApiVersion, type KindName } from "../../../fields/identity";
import { readTreeIfValid } from "../../../manifest/edits";
import { uncheckedFrom, type Unchecked } from "../../unchecked";
import { readLive, typeIn } from "../catalog";
import { matches } from "./patterns";
import { decodeIgnoreRule, decodeKindFilter, type IgnoreRule } from "./specs";

export interface ArgoSettings {
  readonly namespace: string;
  readonly trackingMethod?: string;
  readonly instanceLabel?: string;
  readonly buildFlags: readonly string[];
  /** In the form of an Application's own. */
  readonly ignoreDifferences: readonly IgnoreRule[];
  /** The kinds that Argo CD does not see, and those to which it is confined. */
  readonly exclusions: readonly KindFilter[];
  readonly inclusions: readonly KindFilter[];
  readonly isFound?: boolean;
  /** Such projects add to the permissions of others. */
  readonly hasGlobalProjects?: boolean;
  readonly unchecked?: Unchecked;
}

type KindFilter = ReturnType<typeof decodeKindFilter>;

export function defaultSettings(namespace: string): ArgoSettings {
  return { namespace, buildFlags: [], ignoreDifferences: [], exclusions: [], inclusions: [] };
}

export function isExcluded(
  { exclusions, inclusions }: ArgoSettings,
  { apiVersion, kind }: KindName,
  server: string,
): boolean {
  const fits = (patterns: readonly string[], text: string): boolean =>
    patterns.length === 0 || patterns.some((one) => matches(one, text));
  const onCluster = (filters: readonly KindFilter[]): KindFilter[] =>
    filters.filter(({ clusters }) => fits(clusters, server));
  const names = ({ apiGroups, kinds }: KindFilter): boolean =>
    fits(apiGroups, splitApiVersion(apiVersion).group) && fits(kinds, kind);
  return onCluster(exclusions).some(names) || (onCluster(inclusions).length > 0 && !onCluster(inclusions).some(names));
}

// Other flags would run plugins, or fetch charts.
const HARMLESS_FLAG = /--load[-_]restrictor[= ]\s*(\w+)/;
const IGNORE_KEY = /^resource\.customizations\.ignoreDifferences\.(?:(.*)_)?([^_]+)$/;

export async function readSettings(reader: ClusterReader, namespace: string): Promise<ArgoSettings> {
  const found = await readLive(reader, { type: typeIn("", "ConfigMap"), namespace, name: "argocd-cm" });
  const data = objectAt(unlessFailed(found), "data");
  const restrictor = HARMLESS_FLAG.exec(stringAt(data, "kustomize.buildOptions") ?? "")?.[1];
  const ignoreDifferences = Object.keys(data).flatMap((key) => {
    const [, group = "", kind] = IGNORE_KEY.exec(key) ?? [];
    const rule = kind === undefined ? undefined : readTreeIfValid(stringAt(data, key) ?? "", "yaml")?.value;
    const target = kind === "all" ? { group: "*", kind: "*" } : { group, kind: kind ?? "" };
    return rule ? [decodeIgnoreRule({ ...objectAt(rule), ...target }, `${key}: `)] : [];
  });
  const what = `Argo CD's own settings in ${namespace}/argocd-cm`;
  const reason = ignoreDifferences.find(({ problem }) => problem !== undefined)?.problem;
  const filtersAt = (key: string): KindFilter[] =>
    arrayAt(readTreeIfValid(stringAt(data, key) ?? "", "yaml")?.value).map((one) => decodeKindFilter(objectAt(one)));
  return {
    namespace,
    exclusions: filtersAt("resource.exclusions"),
    inclusions: filtersAt("resource.inclusions"),
    isFound: unlessFailed(found) !== undefined,
    hasGlobalProjects: textAt(data, "globalProjects") !== undefined,
    trackingMethod: textAt(data, "application.resourceTrackingMethod"),
    instanceLabel: textAt(data, "application.instanceLabelKey"),
    buildFlags: restrictor === undefined ? [] : [`--load-restrictor=${restrictor}`],
    ignoreDifferences,
    unchecked:
      found instanceof ClusterError
        ? uncheckedFrom(found, what)
        : reason === undefined
          ? undefined
          : { cause: "setting", what, reason },
  };
}
