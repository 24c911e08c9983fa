import type { JsonObject } from "../base/json";
import { quoted } from "../base/wording";
import { FactFinder, targetOf } from "../check/facts";
import type { ClusterReader, ObjectRef, Resource } from "../cluster/reader";
import { describeIdentity, findKind, identityOfRef, splitApiVersion, type Identity } from "../fields/identity";
import type { Owner } from "../fields/managed-fields";
import type { Path } from "../fields/path";
import { namesOf } from "../managers/wording";
import type { ApplyTarget } from "../predict/prediction";
import { liveSecretFields } from "../sources/registry";
import { UsageError } from "./errors";

export interface LiveObject {
  readonly ref: ObjectRef;
  readonly live: JsonObject;
  readonly target: ApplyTarget;
  /** The fields whose values may have come from a Secret. No command or view shows those. */
  readonly secretFields: readonly Path[];
}

/** Whether `type` names the resource as it would to kubectl: `deploy`, `deployments.apps`, `deployment.v1.apps`. */
export function matchesType({ apiVersion, kind, plural, shortNames }: Resource, type: string): boolean {
  const [name = "", ...qualifiers] = type.toLowerCase().split(".");
  const { group, version } = splitApiVersion(apiVersion);
  return (
    [kind.toLowerCase(), plural, ...shortNames].includes(name) &&
    ["", group, version, `${version}.${group}`].includes(qualifiers.join("."))
  );
}

export async function resolveType(reader: ClusterReader, type: string): Promise<Resource> {
  const resource = (await reader.resources()).find((served) => matchesType(served, type));
  if (resource) return resource;
  throw new UsageError(
    `The cluster of context "${reader.origin.context}" has no resource type ${quoted(type)}. See "kubectl api-resources".`,
  );
}

/** Reads an object that must exist. Given a manager, it is read in the version in which that manager's paths are. */
export async function readLive(reader: ClusterReader, identity: Identity, manager?: string): Promise<LiveObject> {
  // Only a prediction needs the autoscalers, and listing them for each of many objects would be slow.
  const facts = await new FactFinder(reader, () => Promise.resolve({ names: [], failures: [] })).find(identity);
  if (facts.kind === "missing") throw facts.error;
  const { ref, live } = facts;
  if (!live)
    throw new UsageError(
      `${describeIdentity(identityOfRef(ref))} does not exist in context "${reader.origin.context}". Check the name and the namespace.`,
    );
  const target = targetOf(facts);
  const entries = target.owners.filter((owner) => owner.manager === manager && owner.subresource === "");
  const { apiVersion } = entries.find(({ operation }) => operation === "Apply") ?? entries[0] ?? identity;
  const isServed = findKind(await reader.resources(), { apiVersion, kind: identity.kind });
  if (apiVersion !== identity.apiVersion && isServed) return readLive(reader, { ...identity, apiVersion });
  return { ref, live, target, secretFields: await liveSecretFields(reader, live, target.schema.type) };
}

export function noSuchManager({ ref }: LiveObject, owners: readonly Owner[], manager: string): UsageError {
  const names = namesOf(owners) || "none";
  return new UsageError(
    `${quoted(manager)} owns nothing in ${describeIdentity(identityOfRef(ref))}. Name one of its managers: ${names}.`,
  );
}
