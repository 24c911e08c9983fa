import { dig, stringAt, type Json, type JsonObject } from "../base/json";
import { objectKey, type Identity, type KindName } from "../fields/identity";
import { ClusterError } from "./failure";

/** A kind that the cluster serves in one version. */
export interface Resource extends KindName {
  readonly plural: string;
  readonly shortNames: readonly string[];
  readonly namespaced: boolean;
  readonly subresources: readonly string[];
}

/** All objects of a resource in one namespace, or in the cluster if the resource has none. */
export interface Collection {
  readonly resource: Resource;
  readonly namespace: string | undefined;
  /** A list or a watch then brings only each object's metadata. */
  readonly metadataOnly?: true;
  /** Set for a list in which a few objects are looked for. A snapshot keeps only those that are then read by name. */
  readonly isSearch?: true;
}

export interface ObjectRef extends Collection {
  readonly name: string;
}

/** The objects of a collection that have some labels. */
export interface LabelledCollection extends Collection {
  readonly labelSelector: string;
  /** Set where a change of an object's spec is to be announced too. */
  readonly followsSpec?: true;
}

export interface Origin {
  readonly context: string;
  /** The namespace of objects that name none. */
  readonly namespace: string;
  /** Set for a snapshot, whose Secrets have no values. */
  readonly recordedAt?: string;
}

/** Equal for one object of one cluster. */
export function keyInContext({ context }: Origin, identity: Identity): string {
  return `${context} ${objectKey(identity)}`;
}

/** Data that no watch keeps current. */
export interface Age {
  readonly readAt: number;
  /** Why it cannot be read again; absent if it is merely polled. */
  readonly problem?: string;
}

/** What prediction reads, from a live cluster or a snapshot. Every method rejects with a ClusterError. */
export interface ClusterReader {
  readonly origin: Origin;
  /** Set for a reader that keeps the lists that it reads current. */
  readonly listings?: { list(collection: LabelledCollection): Promise<readonly JsonObject[]>; clear(): void };
  /** Set while a snapshot is made. It has to hold what a later version of the files may need, too. */
  readonly isRecording?: true;
  /** The Kubernetes release, such as `v1.34.3`. */
  version(): Promise<string>;
  /** Preferred versions come first. */
  resources(): Promise<readonly Resource[]>;
  /** The OpenAPI definitions of one group and version. */
  definitions(apiVersion: string, kind: string): Promise<JsonObject>;
  /** Undefined if the object does not exist. */
  get(ref: ObjectRef): Promise<JsonObject | undefined>;
  list(collection: Collection): Promise<readonly JsonObject[]>;
  ageOf?(ref: ObjectRef): Age | undefined;
}

/** The resource that one of a CRD's versions defines. */
export function definedResource(crd: Json | undefined, version: Json): Resource {
  return {
    apiVersion: `${stringAt(crd, "spec", "group") ?? ""}/${stringAt(version, "name") ?? ""}`,
    kind: stringAt(crd, "spec", "names", "kind") ?? "",
    plural: stringAt(crd, "spec", "names", "plural") ?? "",
    shortNames: [],
    namespaced: dig(crd, "spec", "scope") === "Namespaced",
    subresources: ["status", "scale"].filter((name) => dig(version, "subresources", name) !== undefined),
  };
}

/** A namespaced kind with a regular plural, for where discovery cannot be asked. */
export function assumedResource(apiVersion: string, kind: string): Resource {
  return { apiVersion, kind, plural: `${kind.toLowerCase()}s`, shortNames: [], namespaced: true, subresources: [] };
}

export function hasStatus({ resource }: ObjectRef): boolean {
  return resource.subresources.includes("status");
}

/** A reader that answers everything with the reason why there is no cluster, so that each object is `unknown`. */
export function noCluster(error: ClusterError, origin: Origin = { context: "", namespace: "default" }): ClusterReader {
  const refuse = (): Promise<never> => Promise.reject(error);
  return { origin, version: refuse, resources: refuse, definitions: refuse, get: refuse, list: refuse };
}

export function readerOrReason<Reader extends ClusterReader>(open: () => Reader): Reader | ClusterReader {
  try {
    return open();
  } catch (error) {
    if (error instanceof ClusterError) return noCluster(error);
    throw error;
  }
}
