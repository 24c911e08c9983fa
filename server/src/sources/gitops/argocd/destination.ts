// The cluster that an Application deploys to.
import { objectAt, stringAt, type JsonObject } from "../../../base/json";
import { cached, perObject } from "../../../base/memo";
import { liveClusterOf } from "../../../cluster/cluster";
import { attempt, ClusterError, unlessFailed } from "../../../cluster/failure";
import { assumedResource, type ClusterReader } from "../../../cluster/reader";
import type { Catalog } from "../catalog";
import { decodeApplication } from "./specs";

/** What a cluster's Secret says beside its credentials, which are not kept. */
export interface RegisteredCluster {
  readonly name: string;
  readonly server: string;
  readonly project: string;
  readonly labels: JsonObject;
  readonly annotationKeys: readonly string[];
}

export const IN_CLUSTER = { name: "in-cluster", server: "https://kubernetes.default.svc" };
const THIS_CLUSTER = /^https:\/\/kubernetes\.default\.svc(\.cluster\.local)?(:443)?\/?$/;

export function isInCluster(application: JsonObject): boolean {
  const { name, server } = decodeApplication(application).spec.destination;
  return name === undefined ? THIS_CLUSTER.test(server) : name === IN_CLUSTER.name;
}

/** The address of the destination. Undefined for a name that cannot be looked up. */
export async function serverOf(
  application: JsonObject,
  home: string,
  catalog: Catalog,
  hub: ClusterReader,
): Promise<string | undefined> {
  const { name, server } = decodeApplication(application).spec.destination;
  if (isInCluster(application)) return IN_CLUSTER.server;
  if (name === undefined) return server;
  return unlessFailed(await registeredClusters(home, catalog, hub))?.find((one) => one.name === name)?.server;
}

const listsOf = perObject<Catalog, Map<string, Promise<RegisteredCluster[] | ClusterError>>>(() => new Map());

export function registeredClusters(
  namespace: string,
  catalog: Catalog,
  hub: ClusterReader,
): Promise<RegisteredCluster[] | ClusterError> {
  return cached(listsOf(catalog), namespace, () => attempt(list(namespace, hub)));
}

async function list(namespace: string, hub: ClusterReader): Promise<RegisteredCluster[]> {
  const cluster = liveClusterOf(hub);
  if (!cluster)
    throw new ClusterError("not-recorded", "A snapshot does not have Argo CD's clusters. Check against the cluster.");
  const all: RegisteredCluster[] = [];
  const selector = { labelSelector: "argocd.argoproj.io/secret-type=cluster" };
  for await (const { items } of cluster.pages({ resource: assumedResource("v1", "Secret"), namespace }, selector))
    for (const secret of items) {
      const text = (key: string): string => Buffer.from(stringAt(secret, "data", key) ?? "", "base64").toString();
      const [labels, annotations] = [
        objectAt(secret, "metadata", "labels"),
        objectAt(secret, "metadata", "annotations"),
      ];
      all.push({
        name: text("name"),
        server: text("server"),
        project: text("project"),
        labels,
        annotationKeys: Object.keys(annotations),
      });
    }
  return all;
}
