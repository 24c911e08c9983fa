import { cached } from "../../base/memo";
import type { LiveObjectResult } from "../../check/report/result";
import type { CheckedDeploy } from "../../check/run";
import { collectionPath } from "../../cluster/api-paths";
import { isCluster } from "../../cluster/cluster";
import { attempt, ClusterError, unlessFailed } from "../../cluster/failure";
import type { Permission } from "../../cluster/live/access-review";
import { findKind } from "../../fields/identity";
import { deployerRefusals } from "../../findings/codes/invalid";
import { lookupFailed } from "../../findings/codes/unknown";

/** Asks the server whether the user, who is taken to be the deployer, may delete what the deploy deletes. */
export async function confirmDeletions({ build, reader, pruned }: CheckedDeploy): Promise<readonly LiveObjectResult[]> {
  const ifForbidden = build.pruning?.ifForbidden;
  if (ifForbidden === undefined || build.source.deployer.isController || !isCluster(reader)) return pruned;
  const resources = unlessFailed(await attempt(reader.resources())) ?? [];
  const reviews = new Map<string, Promise<Permission | ClusterError>>();
  const confirmed = pruned.map(async (one): Promise<LiveObjectResult> => {
    const { identity, verdict, causes = [], findings } = one;
    const resource = findKind(resources, identity);
    if (verdict !== "delete" || causes.length > 0 || !resource) return one;
    const collection = { resource, namespace: identity.namespace };
    const ask = (): Promise<Permission | ClusterError> => attempt(reader.permissionFor("delete", collection));
    const permission = await cached(reviews, collectionPath(collection), ask);
    if (permission instanceof ClusterError) return { ...one, findings: [...findings, lookupFailed(permission)] };
    if (permission === "all" || permission.names.includes(identity.name)) return one;
    const refusal = `You may not delete this object, so ${ifForbidden}. Give the deployer the permission to delete ${resource.plural}.`;
    return { ...one, verdict: "invalid", findings: [...deployerRefusals([refusal]), ...findings] };
  });
  return Promise.all(confirmed);
}
