// What Flux's definitions and marks may say beyond what Fieldwise predicts.
import { groupBy } from "../../../base/groups";
import { type JsonObject } from "../../../base/json";
import { plainText, shortListOf } from "../../../base/wording";
import { ClusterError, failedWith, unlessFailed } from "../../../cluster/failure";
import type { ClusterReader } from "../../../cluster/reader";
import { kindOf, nameOf, qualifiedName, type Identity } from "../../../fields/identity";
import { showOpaque } from "../../../fields/opaque";
import { isFile } from "../../../system/files";
import { displayPath, isInside } from "../../../system/paths";
import type { Definition } from "../../source";
import { uncheckedFrom, unmodelled, type Unchecked } from "../../unchecked";
import { Catalog, readLive, typeIn } from "../catalog";
import { keyOfReference, referenceTo, type Reference } from "../definition";
import { marksIn, uncheckedEdits, uncheckedKeys, unclaimedKeys, type KeyTable } from "../settings";
import { lackingIn } from "./artifact-files";
import { HELM_GROUP, KUSTOMIZE_GROUP, SOURCE_GROUP } from "./marks";
import { referencesOf } from "./references";
import { decodeFluxSource, decodeKustomization, GIT_REPOSITORY_KEYS } from "./specs";

const MODELLED_MARKS = ["name", "namespace", "prune", "ssa", "reconcile", "substitute", "force"];

/** The keys of one of Flux's objects, and the changes to it, that are not modelled. */
export async function uncheckedSpec(
  definition: Definition,
  decodedSpec: unknown,
  table: KeyTable,
  reader: ClusterReader,
): Promise<Unchecked[]> {
  const { value } = definition;
  const subject = `the Flux ${kindOf(value)} ${qualifiedName(value)}`;
  const mayBeEdited = table.whenEdited && definition.files().length > 0;
  const live = mayBeEdited ? await readLive(reader, referenceTo(value)) : undefined;
  return [
    ...uncheckedKeys(unclaimedKeys(value.spec, decodedSpec), table, subject),
    ...uncheckedEdits(value, live, table, subject),
  ];
}

/** What a GitRepository says that is not modelled. `files` are those of a chart, which is rendered from the work tree. */
export async function uncheckedArtifact(
  reference: Reference,
  files: readonly string[],
  catalog: Catalog,
  reader: ClusterReader,
): Promise<Unchecked[]> {
  if (reference.type !== typeIn(SOURCE_GROUP, "GitRepository")) return [];
  const { disk, root } = catalog.repository;
  const read = await catalog.recall(reader, reference);
  const subject = `the Flux GitRepository ${reference.namespace}/${reference.name}`;
  // A declaration is the user's word for what cannot be read.
  const isStated =
    catalog.statedSources.has(keyOfReference(reference)) && failedWith(read, "forbidden", "not-recorded");
  if (read instanceof ClusterError && !isStated) return [uncheckedFrom(read, `whether ${subject} is this repository`)];
  const found = unlessFailed(read);
  const { spec } = decodeFluxSource(found?.value ?? {});
  const whyLacking = lackingIn(disk, catalog, spec);
  // Flux leaves out a chart's pictures and notes too, and does not miss them.
  const needed = files.filter(
    (file) => isInside(file, root) && !/\.(md|png|svg|jpe?g)$|[/\\]\.[^/\\]*$/i.test(file) && isFile(disk, file),
  );
  const lacking = Array.from(groupBy(needed, whyLacking)).flatMap(([why, some]): Unchecked[] => {
    const what = `the deploy without ${shortListOf(
      some.map((file) => displayPath(file, root)),
      3,
    )}`;
    const reason = `The artifact of ${subject} does not have such a file, because ${why ?? ""}. Change that, or stop using the file.`;
    return why === undefined ? [] : [{ cause: "setting", what, reason }];
  });
  return [
    ...lacking,
    ...(spec.include.length > 0 ? [unmodelled(`spec.include of ${subject}`)] : []),
    ...(found ? await uncheckedSpec(found, spec, GIT_REPOSITORY_KEYS, reader) : []),
  ];
}

export function uncheckedMarks(objects: readonly JsonObject[]): Unchecked[] {
  return objects.flatMap((object) =>
    marksIn(object, `${KUSTOMIZE_GROUP}/`)
      .filter(([key, value]) => !MODELLED_MARKS.includes(key) && value.toLowerCase() !== "disabled")
      .map(([key]) => unmodelled(showOpaque(`${KUSTOMIZE_GROUP}/${key} on ${kindOf(object)}/${nameOf(object)}`))),
  );
}

/** A definition is checked with the live object where the repository has none, and that one may be about to be pruned. */
export function uncheckedLosses(dropped: readonly Identity[], catalog: Catalog): Unchecked[] {
  const types = [typeIn(KUSTOMIZE_GROUP, "Kustomization"), typeIn(HELM_GROUP, "HelmRelease")];
  return dropped.flatMap(({ kind, name, namespace }) => {
    const needsIt = ({ value }: Definition): boolean =>
      [...referencesOf(value), decodeKustomization(value).spec.sourceRef].some(
        (one) => one.kind === kind && one.name === name,
      );
    const user = types.flatMap((type) => [...catalog.ofType(type), ...catalog.writtenOfType(type)]).find(needsIt);
    const hasMoved = catalog.inRepository({
      type: typeIn(kind.endsWith("Repository") ? SOURCE_GROUP : "", kind),
      namespace: namespace ?? "",
      name,
    });
    if (!user || hasMoved) return [];
    const what = plainText(`what the Flux ${kindOf(user.value)} ${nameOf(user.value)} does without ${kind}/${name}`);
    return {
      cause: "setting",
      what,
      reason:
        "The deploy deletes that object, and the definition still refers to it. Restore the object, or remove the reference.",
    };
  });
}
