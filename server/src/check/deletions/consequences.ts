// Finds the objects that go together with a deleted Namespace, CRD or definition, all the way down.
import { stringAt, type JsonObject } from "../../base/json";
import { isCluster, liveClusterOf, type Cluster } from "../../cluster/cluster";
import { attempt, ClusterError } from "../../cluster/failure";
import type { ClusterReader, Resource } from "../../cluster/reader";
import { metadataIn, typeName, typesToScan } from "../../cluster/scope";
import { groupKindOf, identityOfObject, objectKey, type Identity } from "../../fields/identity";
import { deploysOthers, pruningOnDeletion } from "../../sources/registry";
import { causeOfFailure, type Gap } from "../../sources/unchecked";
import { definedGroupKind, isCrd, isNamespace } from "../dependencies";

export interface Doomed {
  readonly identity: Identity;
  /** It may have only its metadata. A failure to read it leaves open whether it goes. */
  readonly live: JsonObject | ClusterError;
}

export interface Consequences {
  readonly doomed: readonly Doomed[];
  /** Set where more may go than is listed. */
  readonly gap?: Gap;
  /** The types in a namespace that the user may not list. */
  readonly unlisted?: readonly string[];
}

/** By the `objectKey` of the deleted object. */
export type ConsequencesByKey = ReadonlyMap<string, Consequences>;

export function takesOthersAlong(identity: Identity): boolean {
  return isNamespace(identity) || isCrd(identity) || deploysOthers(identity);
}

export async function findConsequences(usual: ClusterReader, deleted: readonly Doomed[]): Promise<ConsequencesByKey> {
  // These are read once, so the editor opens no watch for them.
  const reader = (usual.isRecording ? undefined : liveClusterOf(usual)) ?? usual;
  const found = new Map<string, Consequences>();
  const follow = async ({ identity, live }: Doomed): Promise<void> => {
    const key = objectKey(identity);
    if (live instanceof ClusterError || !takesOthersAlong(identity) || found.has(key)) return;
    found.set(key, { doomed: [] });
    const answer = await attempt(consequencesOf(reader, identity, live));
    const consequences = answer instanceof ClusterError ? { doomed: [], gap: gapOf(answer) } : answer;
    found.set(key, consequences);
    await Promise.all(consequences.doomed.map(follow));
  };
  await Promise.all(deleted.map(follow));
  return found;
}

function gapOf(failure: ClusterError): Gap {
  return { cause: causeOfFailure(failure), reason: failure.message };
}

async function consequencesOf(reader: ClusterReader, identity: Identity, live: JsonObject): Promise<Consequences> {
  if (deploysOthers(identity)) return deployedBy(reader, identity);
  if (!isCluster(reader))
    throw new ClusterError("not-recorded", "A snapshot does not list those objects. Check against the cluster.");
  if (isNamespace(identity)) return contentsOf(reader, identity.name);
  const resource = (await reader.resources()).find((served) => groupKindOf(served) === definedGroupKind(live));
  if (resource) return { doomed: await listed(reader, resource, undefined) };
  const reason = `The cluster serves no version of ${stringAt(live, "spec", "names", "kind") ?? "its kind"}, so its objects cannot be listed.`;
  return { doomed: [], gap: { cause: "request", reason } };
}

async function listed(cluster: Cluster, resource: Resource, namespace: string | undefined): Promise<Doomed[]> {
  const all: Doomed[] = [];
  for await (const page of metadataIn(cluster, { resource, namespace }))
    all.push(...page.map((live) => ({ identity: identityOfObject(live), live })));
  return all;
}

/** Deleting a namespace is a loss of data whatever it holds, so a type that may not be listed is only named. */
async function contentsOf(cluster: Cluster, namespace: string): Promise<Consequences> {
  const types = typesToScan((await cluster.discover()).stored).filter(({ namespaced }) => namespaced);
  const lists = await Promise.all(types.map((resource) => attempt(listed(cluster, resource, namespace))));
  const failure = lists.filter((list) => list instanceof ClusterError).find(({ kind }) => kind !== "forbidden");
  return {
    doomed: lists.flatMap((list) => (list instanceof ClusterError ? [] : list)),
    gap: failure && gapOf(failure),
    unlisted: types.filter((_, index) => lists[index] instanceof ClusterError).map(typeName),
  };
}

async function deployedBy(reader: ClusterReader, definition: Identity): Promise<Consequences> {
  const pruning = await pruningOnDeletion(definition, reader);
  if ("reason" in pruning) return { doomed: [], gap: pruning };
  const resources = await reader.resources();
  const lookups = pruning.dropped.map(async (recorded): Promise<Doomed[]> => {
    const resource = resources.find((served) => groupKindOf(served) === groupKindOf(recorded));
    if (!resource) return [];
    const identity = { ...recorded, namespace: resource.namespaced ? recorded.namespace : undefined };
    const live = await attempt(reader.get({ resource, namespace: identity.namespace, name: identity.name }));
    return live instanceof ClusterError || (live && !pruning.spares(live)) ? [{ identity, live }] : [];
  });
  return { doomed: (await Promise.all(lookups)).flat() };
}
