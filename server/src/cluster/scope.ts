import { distinctBy } from "../base/groups";
import type { JsonObject } from "../base/json";
import { quoted } from "../base/wording";
import type { Cluster } from "./cluster";
import type { Discovery } from "./live/discovery";
import type { Resource } from "./reader";
import type { WatchScope } from "./watch/resource-watch";
import { findKind, identityOfObject, splitApiVersion, type Identity } from "../fields/identity";
import { isSecretKind } from "../fields/secret";

/** The live objects of one type that a command is about: one by name, or all in a namespace or the cluster. */
export type Scope = WatchScope;

/** These change all the time, and nobody deploys them. */
const CHURN = ["events", "events.events.k8s.io", "leases.coordination.k8s.io"];

/** A type as kubectl spells it, such as `deployments.apps`. It is the same in every version. */
export function typeName({ apiVersion, plural }: Resource): string {
  const { group } = splitApiVersion(apiVersion);
  return group === "" ? plural : `${plural}.${group}`;
}

/** Each type once, in its preferred version. Even a list of their metadata would bring the values of Secrets. */
export function typesToScan(stored: readonly Resource[]): Resource[] {
  return distinctBy(stored, typeName).filter(
    (resource) => !CHURN.includes(typeName(resource)) && !isSecretKind(resource),
  );
}

export function describeScope({ resource, namespace, name }: Scope): string {
  const what = name === undefined ? typeName(resource) : `${resource.kind}/${name}`;
  return namespace === undefined ? what : `${what} in namespace ${quoted(namespace)}`;
}

export function identityIn({ resource: { apiVersion, kind } }: Scope, object: JsonObject): Identity {
  return { ...identityOfObject(object), apiVersion, kind };
}

/** The objects of a scope, a page at a time. Only their type and metadata are sure to be there. */
export async function* metadataIn(cluster: Cluster, scope: Scope): AsyncGenerator<readonly JsonObject[]> {
  const { resource, namespace, name, labelSelector } = scope;
  if (name !== undefined) {
    const object = await cluster.getOne({ resource, namespace, name });
    if (object) yield [object];
    return;
  }
  const { apiVersion, kind } = resource;
  const selector: Record<string, string> = labelSelector === undefined ? {} : { labelSelector };
  for await (const { items } of cluster.pages({ resource, namespace, metadataOnly: true }, selector))
    yield items.map(({ metadata = {} }) => ({ apiVersion, kind, metadata }));
}

/** Whether the cluster is known not to serve the kind in that version. An API that did not answer may still serve it. */
export function isUnserved({ resources, unavailable }: Discovery, kind: string, apiVersion: string): boolean {
  return !findKind(resources, { apiVersion, kind }) && !unavailable.includes(apiVersion);
}
