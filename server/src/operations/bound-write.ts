import { objectAt, type Json, type JsonObject } from "../base/json";
import { withoutUnset, withValue } from "../base/json-edits";
import type { Cluster } from "../cluster/cluster";
import { attempt, ClusterError, failedWith } from "../cluster/failure";
import { hasStatus, type ObjectRef } from "../cluster/reader";
import { resourceVersionOf, uidOf } from "../fields/identity";
import { toManagedFields, type Owner } from "../fields/managed-fields";
import { sameButForStatus } from "./effects";

const MAX_ATTEMPTS = 25;

/** An apply body that the server accepts only while the object is still `live`, or still absent. */
export function boundTo(body: JsonObject, live: JsonObject | undefined): JsonObject {
  // No object has version 1, and a new one ignores it: so a create fails if the object has appeared meanwhile.
  const version = live ? resourceVersionOf(live) : "1";
  const withUid = withValue(body, ["metadata", "uid"], uidOf(live));
  return withValue(withUid, ["metadata", "resourceVersion"], version);
}

/** The JSON patch that replaces the owners of `live`, and fails if the object has changed since. */
export function ownersPatch(live: JsonObject, owners: readonly Owner[]): Json[] {
  const entries = toManagedFields(owners);
  return [
    // The server ignores an empty list. One empty entry is how it is told to record no owners.
    { op: "add", path: "/metadata/managedFields", value: entries.length > 0 ? entries : [{}] },
    { op: "replace", path: "/metadata/resourceVersion", value: resourceVersionOf(live) ?? "" },
  ];
}

/** Whether the server refused a request because the object has changed since it was read. */
export function isStale(result: unknown): boolean {
  return result instanceof ClusterError && result.status?.code === 409;
}

/** Whether a write that failed in this way may have been stored all the same. */
export function mayHaveArrived(error: ClusterError): boolean {
  return failedWith(error, "unreachable", "server-error") && error.status?.code !== 429;
}

/** Sends a request that is bound to `live`, and sends it again as long as only the object's status has changed. */
export async function despiteStatusChanges<Reply>(
  cluster: Cluster,
  ref: ObjectRef,
  live: JsonObject,
  send: (live: JsonObject) => Promise<Reply>,
): Promise<Reply> {
  let current = live;
  for (let attempts = 1; ; attempts++) {
    const reply = await attempt(send(current));
    if (!(reply instanceof ClusterError)) return reply;
    const now = isStale(reply) && attempts < MAX_ATTEMPTS ? await cluster.getOne(ref) : undefined;
    const hasMoved = resourceVersionOf(now) !== resourceVersionOf(current);
    if (!now || !hasMoved || !sameButForStatus(live, now, hasStatus(ref))) throw reply;
    current = now;
  }
}

/** A manifest for the object, with this content. */
export function addressedTo(
  { resource, name, namespace }: ObjectRef,
  { metadata, ...content }: JsonObject,
): JsonObject {
  const { apiVersion, kind } = resource;
  return { apiVersion, kind, metadata: withoutUnset({ name, namespace, ...objectAt(metadata) }), ...content };
}
