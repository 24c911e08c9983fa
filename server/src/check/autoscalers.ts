import { objectAt, stringAt, type JsonObject } from "../base/json";
import { attempt, ClusterError } from "../cluster/failure";
import type { ClusterReader, Resource } from "../cluster/reader";
import { splitApiVersion } from "../fields/kind-schema";
import type { Identity } from "../findings/identity";

export function isAutoscalerKind({ apiVersion, kind }: Pick<Resource, "apiVersion" | "kind">): boolean {
  if (kind === "HorizontalPodAutoscaler") return apiVersion.startsWith("autoscaling/");
  return kind === "ScaledObject" && apiVersion.startsWith("keda.sh/");
}

/** The autoscaler's own name, as `Kind/name`, if it targets the workload. They share a namespace already. */
export function nameIfTargeting(autoscaler: JsonObject, workload: Identity): string[] {
  const target = objectAt(autoscaler, "spec", "scaleTargetRef");
  const apiVersion = stringAt(target, "apiVersion");
  const matches =
    target.name === workload.name &&
    // KEDA's target is a Deployment unless it says otherwise.
    (target.kind ?? "Deployment") === workload.kind &&
    (!apiVersion || splitApiVersion(apiVersion).group === splitApiVersion(workload.apiVersion).group);
  return matches ? [`${stringAt(autoscaler, "kind") ?? ""}/${stringAt(autoscaler, "metadata", "name") ?? ""}`] : [];
}

export interface AutoscalerSearch {
  /** Each as `Kind/name`. */
  readonly names: readonly string[];
  /** Why some kinds of autoscaler could not be listed. */
  readonly failures: readonly ClusterError[];
}

/** Lists the autoscalers of each namespace once. */
export function autoscalerLookup(reader: ClusterReader): (workload: Identity) => Promise<AutoscalerSearch> {
  const byNamespace = new Map<string | undefined, Promise<(readonly JsonObject[] | ClusterError)[]>>();
  const listIn = async (namespace: string | undefined): Promise<(readonly JsonObject[] | ClusterError)[]> => {
    const served = (await reader.resources()).filter(isAutoscalerKind);
    const preferred = served.filter((resource) => served.find(({ kind }) => kind === resource.kind) === resource);
    return Promise.all(preferred.map((resource) => attempt(reader.list({ resource, namespace }))));
  };
  return async (workload) => {
    const listing = byNamespace.get(workload.namespace) ?? listIn(workload.namespace);
    byNamespace.set(workload.namespace, listing);
    const lists = await listing;
    const autoscalers = lists.flatMap((list) => (list instanceof ClusterError ? [] : list));
    return {
      names: autoscalers.flatMap((autoscaler) => nameIfTargeting(autoscaler, workload)),
      failures: lists.filter((list) => list instanceof ClusterError),
    };
  };
}
