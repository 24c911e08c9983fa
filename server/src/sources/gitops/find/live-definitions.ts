import type { JsonObject } from "../../../base/json";
import { liveClusterOf } from "../../../cluster/cluster";
import { attempt, ClusterError, failedWith, unlessFailed } from "../../../cluster/failure";
import type { ClusterReader, Resource } from "../../../cluster/reader";
import { groupKindOf, splitApiVersion, typeOf, type Identity, type KindName } from "../../../fields/identity";
import { NOTHING_DELETED, type Deletions } from "../../source";
import type { Gap } from "../../unchecked";
import { ARGO_APPLICATION } from "../argocd/application";
import { ARGO_APPLICATION_SET } from "../argocd/sets/application-set";
import { readLive, typeIn } from "../catalog";
import type { Controller } from "../controller";
import { FLUX_HELM_RELEASE } from "../flux/helm-release";
import { FLUX_KUSTOMIZATION } from "../flux/kustomization";

export const CONTROLLERS: readonly Controller[] = [
  FLUX_KUSTOMIZATION,
  FLUX_HELM_RELEASE,
  ARGO_APPLICATION,
  ARGO_APPLICATION_SET,
];

export function controllerOf(object: JsonObject): Controller | undefined {
  const type = typeOf(object);
  return CONTROLLERS.find((controller) => controller.type === type);
}

/** The objects of one controller's kind on the cluster. */
export interface LiveDefinitions {
  readonly controller: Controller;
  /** Undefined if the cluster does not serve the kind, or cannot be asked. */
  readonly resource?: Resource;
  readonly objects: readonly JsonObject[];
  /** The rest of a sentence that starts with "The cluster does not tell, because". Unset if all could be listed. */
  readonly incompleteBecause?: string;
  readonly isUnasked?: true;
  /** Set where the list failed for another reason than a missing permission. */
  readonly mayPass?: boolean;
}

export async function listDefinitions(reader: ClusterReader): Promise<LiveDefinitions[]> {
  const served = await attempt(reader.resources());
  const cluster = served instanceof ClusterError ? undefined : liveClusterOf(reader);
  const { unavailable = [] } = (cluster && unlessFailed(await attempt(cluster.discover()))) ?? {};
  const list = async (controller: Controller): Promise<LiveDefinitions> => {
    if (served instanceof ClusterError)
      return {
        controller,
        objects: [],
        incompleteBecause: "the cluster could not be queried",
        isUnasked: true,
        mayPass: true,
      };
    const resource = served.find((other) => groupKindOf(other) === controller.type);
    if (
      !resource &&
      unavailable.some((apiVersion) => controller.type.startsWith(`${splitApiVersion(apiVersion).group}/`))
    )
      return {
        controller,
        objects: [],
        incompleteBecause: `the API of ${controller.title}s does not answer`,
        mayPass: true,
      };
    if (!resource)
      return { controller, objects: [], incompleteBecause: `the cluster does not serve ${controller.title}s` };
    const listIn = (namespace: string | undefined): Promise<readonly JsonObject[] | ClusterError> =>
      attempt(reader.list({ resource, namespace, isSearch: true }));
    const all = await listIn(undefined);
    if (!(all instanceof ClusterError)) return { controller, resource, objects: all };
    const nearby = await Promise.all([...new Set([reader.origin.namespace, controller.usualNamespace])].map(listIn));
    const objects = nearby.flatMap((listed) => (listed instanceof ClusterError ? [] : listed));
    const cause = all.kind === "forbidden" ? "you are not allowed to list" : "the cluster did not list its";
    return {
      controller,
      resource,
      objects,
      incompleteBecause: `${cause} ${controller.title}s in all namespaces`,
      mayPass: !failedWith(all, "forbidden", "not-recorded"),
    };
  };
  return Promise.all(CONTROLLERS.map(list));
}

/** The kinds from which a controller makes definitions or objects by rules that Fieldwise does not follow. */
const GENERATING_TYPES = [typeIn("fluxcd.controlplane.io", "ResourceSet")];

export function generatesDefinitions(kind: KindName): boolean {
  return kind.kind.endsWith("Set") && GENERATING_TYPES.includes(groupKindOf(kind));
}

export function deploysOthers(kind: KindName): boolean {
  return generatesDefinitions(kind) || CONTROLLERS.some(({ type }) => type === groupKindOf(kind));
}

const NOT_FOLLOWED: Gap = {
  cause: "setting",
  reason: "Its controller may delete all that it has deployed. Make sure that none of those objects is still needed.",
};

/** What goes when an object is deleted of which `deploysOthers` holds. Rejects with a ClusterError. */
export async function pruningOnDeletion(definition: Identity, reader: ClusterReader): Promise<Deletions | Gap> {
  const { namespace = "", name } = definition;
  const controller = CONTROLLERS.find(({ type }) => type === groupKindOf(definition));
  if (!controller) return NOT_FOLLOWED;
  const live = await readLive(reader, { type: controller.type, namespace, name });
  if (live instanceof ClusterError) throw live;
  return live ? controller.onDeletion(live, reader) : NOTHING_DELETED;
}
