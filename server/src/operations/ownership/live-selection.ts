// Turns `TYPE[/NAME]... [-n NS | -A] [-l SELECTOR]` into the objects that a command is about.
import type { JsonObject } from "../../base/json";
import { quoted } from "../../base/wording";
import type { Cluster } from "../../cluster/cluster";
import { attempt } from "../../cluster/failure";
import type { ClusterReader, Resource } from "../../cluster/reader";
import { identityOfRef, isUnaddressable, type Identity } from "../../fields/identity";
import type { ObjectChoice } from "../../findings/advice/command-line";
import { describeScope, metadataIn, typeName, typesToScan, type Scope } from "../../cluster/scope";
import { UsageError } from "../errors";
import { resolveType } from "../named-object";

/** The scopes of the named types and objects, none of which covers another. */
export async function namedScopes(reader: ClusterReader, choice: ObjectChoice): Promise<Scope[]> {
  const words = choice.names.flatMap((word) => (word.includes("/") ? [word] : word.split(",")));
  const scopes = await Promise.all(words.map((word) => scopeOf(reader, word, choice)));
  const wholeTypes = new Set(scopes.filter(({ name }) => name === undefined).map(({ resource }) => typeName(resource)));
  const distinct = new Map(scopes.map((scope) => [`${typeName(scope.resource)}/${scope.name ?? ""}`, scope]));
  return [...distinct.values()].filter(
    ({ resource, name }) => name === undefined || !wholeTypes.has(typeName(resource)),
  );
}

/** With no type named, a scan takes all those of the namespace, or with `allNamespaces` those of the cluster too. */
export async function scopesToScan(cluster: Cluster, choice: ObjectChoice): Promise<Scope[]> {
  if (choice.names.length > 0) return namedScopes(cluster, choice);
  return typesToScan((await cluster.discover()).stored)
    .filter(({ namespaced }) => namespaced || choice.allNamespaces)
    .map((resource) => collectionScope(cluster, resource, choice));
}

async function scopeOf(reader: ClusterReader, word: string, choice: ObjectChoice): Promise<Scope> {
  const [, type, name] = /^([^/]+)(?:\/([^/]+))?$/.exec(word) ?? [];
  if (type === undefined || isUnaddressable(name ?? ""))
    throw new UsageError(
      `${quoted(word)} does not name an object or a type. Write TYPE/NAME or TYPE, such as deployment/web or deployments.`,
    );
  const resource = await resolveType(reader, type);
  const collection = collectionScope(reader, resource, choice);
  if (name === undefined) return collection;
  if (choice.selector !== undefined)
    throw new UsageError(`A selector cannot be combined with the name ${quoted(word)}. Leave out one of them.`);
  if (choice.allNamespaces && resource.namespaced)
    throw new UsageError(
      `${quoted(word)} names one object, so it cannot be combined with -A. Pass its namespace with -n.`,
    );
  return { ...collection, name };
}

function collectionScope({ origin }: ClusterReader, resource: Resource, choice: ObjectChoice): Scope {
  const namespace = resource.namespaced && !choice.allNamespaces ? (choice.namespace ?? origin.namespace) : undefined;
  if (isUnaddressable(namespace ?? "") || namespace === "")
    throw new UsageError(`${quoted(namespace ?? "")} cannot be the name of a namespace. Check the spelling.`);
  return { resource, namespace, labelSelector: choice.selector };
}

/** A list in a namespace that does not exist is merely empty, which would pass for a clean result. */
export async function requireNamespace(cluster: Cluster, scopes: readonly Scope[]): Promise<void> {
  const name = scopes.find(({ namespace }) => namespace !== undefined)?.namespace;
  if (name === undefined) return;
  const resource = await resolveType(cluster, "namespaces");
  // A user who may not read namespaces gets no answer, and no complaint.
  if ((await attempt(cluster.getOne({ resource, namespace: undefined, name }))) !== undefined) return;
  throw new UsageError(
    `There is no namespace ${quoted(name)} in context ${quoted(cluster.origin.context)}. Check the spelling and the context.`,
  );
}

/** Calls `visit` with the metadata of each object. A named object must exist, and every list must succeed. */
export async function forEachObject(
  cluster: Cluster,
  scopes: readonly Scope[],
  visit: (metadata: JsonObject, scope: Scope) => void,
): Promise<void> {
  let total = 0;
  for (const scope of scopes) {
    const before = total;
    for await (const page of metadataIn(cluster, scope)) {
      for (const object of page) visit(object, scope);
      total += page.length;
    }
    if (scope.name !== undefined && total === before)
      throw new UsageError(
        `${describeScope(scope)} does not exist in context ${quoted(cluster.origin.context)}. Check the name and the namespace.`,
      );
  }
  if (total === 0) await requireNamespace(cluster, scopes);
}

/** The one object that a word names. */
export async function resolveName(
  reader: ClusterReader,
  word: string,
  namespace: string | undefined,
): Promise<Identity> {
  const { name, ...collection } = await scopeOf(reader, word, { names: [word], namespace });
  if (name !== undefined) return identityOfRef({ ...collection, name });
  throw new UsageError(`${quoted(word)} does not name an object. Write TYPE/NAME, such as deployment/web.`);
}
