// What the trial of an entry tells about its other keys.
import { distinctBy, largestGroups } from "../../base/groups";
import { stringAt, textAt, type JsonObject } from "../../base/json";
import { soleFailureOf, type Analysis } from "../../check/analysis";
import { placeholdersIn } from "../../check/placeholders";
import { attempt, ClusterError } from "../../cluster/failure";
import { listLabelled } from "../../cluster/watch/listings";
import { identityKey, identityOfObject } from "../../fields/identity";
import { applySetParentOf } from "../../sources/registry";
import { displayPath } from "../../system/paths";
import { liveOf, type Setting, type Trial } from "./trials";

const MAX_NAMESPACES = 4;

/** The entries to try in its place. There are none if it is as good as it gets. */
export async function refine(trial: Trial, setting: Setting): Promise<JsonObject[]> {
  const { entry, results, objects, existing } = trial;
  if (entry.release !== undefined) return [];
  if (entry.environment !== undefined) {
    // The pipeline may give helmfile the namespace of all its releases.
    const namespaces =
      existing.length > 0 || entry.namespace !== undefined ? [] : await namespacesWith(objects, setting);
    return namespaces.map((namespace) => ({ ...entry, namespace }));
  }
  const files = [...new Set(results.flatMap(({ checked }) => checked.map(({ input }) => input.path)))];
  const hasCopies = distinctBy(objects, ({ identity }) => identityKey(identity)).length < objects.length;
  // Such a folder holds alternatives, or extras for another kind of cluster.
  if (files.length > 1 && (hasCopies || objects.some((one) => soleFailureOf(one)?.kind === "unknown-kind")))
    return files.map((file) => ({ files: displayPath(file, setting.root) }));

  const unplaced = objects.filter(
    ({ request, identity }) => identity.namespace && !textAt(request.object.value, "metadata", "namespace"),
  );
  if (entry.namespace === undefined && unplaced.length > 0) {
    const namespaces = unplaced.some(liveOf)
      ? [unplaced[0]?.identity.namespace ?? ""]
      : await namespacesWith(unplaced, setting);
    if (namespaces.length > 0) return namespaces.map((namespace) => ({ ...entry, namespace }));
  }
  const variables = objects
    .flatMap(({ request: { object } }) =>
      placeholdersIn(object.value, false).map(({ pointer }) => stringAt(object.value, ...pointer) ?? ""),
    )
    .flatMap((text) => text.match(/(?<=\$\{?)[A-Za-z_]\w*/g) ?? []);
  if (entry.deployTime === undefined && variables.length > 0)
    return [{ ...entry, deployTime: [...new Set(variables)] }];

  const [member] = entry.applyset === undefined ? existing : [];
  const namespace =
    stringAt(entry, "namespace") ?? existing.find(({ identity }) => identity.namespace)?.identity.namespace;
  const live = member && liveOf(member);
  const applyset =
    live && namespace !== undefined ? await applySetParentOf(live, namespace, setting.reader) : undefined;
  return applyset === undefined || namespace === undefined ? [] : [{ ...entry, namespace, applyset }];
}

/** The namespaces that have objects of these kinds and names, the one with the most first. */
async function namespacesWith(objects: readonly Analysis[], { reader }: Setting): Promise<string[]> {
  const refs = objects.flatMap(({ request }) => request.facts?.ref ?? []);
  const lists = distinctBy(refs, ({ resource }) => resource.kind).map(async ({ resource }) => {
    const items = await attempt(listLabelled(reader, { resource, namespace: undefined, labelSelector: "" }));
    return (items instanceof ClusterError ? [] : items)
      .map(identityOfObject)
      .filter(({ name }) => refs.some((ref) => ref.name === name && ref.resource.kind === resource.kind));
  });
  const groups = largestGroups((await Promise.all(lists)).flat(), ({ namespace }) => namespace);
  return groups
    .filter(({ length }) => 2 * length > objects.length)
    .slice(0, MAX_NAMESPACES)
    .flatMap(([{ namespace }]) => namespace ?? []);
}
