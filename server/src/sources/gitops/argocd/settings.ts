// What the ConfigMap argocd-cm says about all Applications.
import { objectAt, stringAt, textAt } from "../../../base/json";
import { ClusterError, unlessFailed } from "../../../cluster/failure";
import type { ClusterReader } from "../../../cluster/reader";
import { readTreeIfValid } from "../../../manifest/edits";
import { uncheckedFrom, type Unchecked } from "../../unchecked";
import { readLive, typeIn } from "../catalog";
import { decodeIgnoreRule, type IgnoreRule } from "./specs";

export interface ArgoSettings {
  readonly namespace: string;
  readonly trackingMethod?: string;
  readonly instanceLabel?: string;
  readonly buildFlags: readonly string[];
  /** In the form of an Application's own. */
  readonly ignoreDifferences: readonly IgnoreRule[];
  readonly unchecked?: Unchecked;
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
  return {
    namespace,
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
