import { quoted } from "../../base/wording";
import { difference, intersection, isEmpty } from "../../fields/field-set";
import type { Owner } from "../../fields/managed-fields";
import { allPaths } from "../../fields/typed-value";
import { withFieldsAdded } from "../../managers/client-side-entries";
import type { LiveObject } from "../named-object";

/** Whether the entry is in another version than the object was read in, and its paths hold in that one too. */
export function isMovable(owner: Owner, { live, target }: LiveObject): boolean {
  const kind = target.otherVersions.get(owner.apiVersion)?.kind;
  if (kind === "unreadable") return isEmpty(difference(owner.fields, allPaths(live, target.schema.type)));
  return kind === "same-paths" || kind === "not-served";
}

/** Records the `moving` entries in the version in which the object was read. */
export function moveEntries(
  { ref, live, target }: LiveObject,
  owners: readonly Owner[],
  moving: readonly Owner[],
): { owners: Owner[]; notes: string[] } {
  const { apiVersion } = ref.resource;
  const present = allPaths(live, target.schema.type);
  // Nothing says any more what the paths of a removed version meant, so only those that the object still has are kept.
  const fieldsOf = (owner: Owner): Owner["fields"] =>
    target.otherVersions.get(owner.apiVersion)?.kind === "not-served"
      ? intersection(owner.fields, present)
      : owner.fields;
  const staying = owners.filter((owner) => !moving.includes(owner));
  const notes = moving.map(
    (owner) =>
      `The entry of ${quoted(owner.manager)} moves from ${owner.apiVersion} to ${apiVersion}. No value changes.`,
  );
  return {
    owners: moving.map((owner) => ({ ...owner, apiVersion, fields: fieldsOf(owner) })).reduce(withFieldsAdded, staying),
    notes: [...new Set(notes)],
  };
}
