import { distinctBy } from "../base/groups";
import { objectAt, stringAt, type JsonObject } from "../base/json";
import { cached } from "../base/memo";
import { attempt, ClusterError } from "../cluster/failure";
import type { ClusterReader } from "../cluster/reader";
import { kindOf, splitApiVersion, type Identity, type KindName } from "../fields/identity";

export function isAutoscalerKind({ apiVersion, kind }: KindName): boolean {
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
  return matches ? [`${kindOf(autoscaler)}/${stringAt(autoscaler, "metadata", "name") ?? ""}`] : [];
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
    const preferred = distinctBy(served, ({ kind }) => kind);
    return Promise.all(preferred.map((resource) => attempt(reader.list({ resource, namespace }))));
  };
  return async (workload) => {
    const lists = await cached(byNamespace, workload.namespace, () => listIn(workload.namespace));
    const autoscalers = lists.flatMap((list) => (list instanceof ClusterError ? [] : list));
    return {
      names: autoscalers.flatMap((autoscaler) => nameIfTargeting(autoscaler, workload)),
      failures: lists.filter((list) => list instanceof ClusterError),
    };
  };
}
