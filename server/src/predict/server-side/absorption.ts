import type { JsonObject } from "../../base/json";
import { below, difference, members, NO_FIELDS, setOf, union, type FieldSet } from "../../fields/field-set";
import { LAST_APPLIED_PATH, lastApplied } from "../../fields/last-applied";
import { fieldsOf, isApplierEntry, isUpdateEntry } from "../../fields/managed-fields";
import type { MergeType } from "../../fields/merge-type";
import { samePath, spell, type Path } from "../../fields/path";
import { claimedBy, isDeclaredField, isGranular, reach, valueAt } from "../../fields/typed-value";
import { changedPaths, removedPaths } from "../compare";
import type { ApplyTarget, Takeover } from "../prediction";
import { withStringDataStored } from "../stored/rewrites";
import { isDefaultAt, storesAs } from "../stored/stored-form";
import { findProblems } from "../validate";

/** The target once the manager has merged its own Update entries into its Apply entry, as Helm does on its move to server-side apply. */
export function withUpdatesAbsorbed(target: ApplyTarget, manager: string): ApplyTarget {
  const absorbed = target.owners.filter((owner) => isUpdateEntry(owner, manager));
  const applied = target.owners.find((owner) => isApplierEntry(owner, manager));
  const heir = applied ?? absorbed[0];
  if (!heir || absorbed.length === 0) return target;
  // An entry in another version is dropped, and its fields are left without an owner.
  const fields = fieldsOf([heir, ...absorbed.filter(({ apiVersion }) => apiVersion === heir.apiVersion)]);
  const others = target.owners.filter((owner) => owner !== applied && !absorbed.includes(owner));
  return { ...target, owners: [{ ...heir, operation: "Apply", fields }, ...others], absorbed };
}

/**
 * The target with the defaults that the manager's Apply entry has inherited from an Update entry. That happens in this
 * deploy, or has happened in one that then failed. `earlier` holds the manager's earlier manifests, if they are known.
 */
export function withInheritedDefaults(
  target: ApplyTarget,
  manager: string,
  manifest: JsonObject,
  earlier: readonly JsonObject[] | undefined,
): ApplyTarget {
  const { type } = target.schema;
  const fields = target.owners.find((owner) => isApplierEntry(owner, manager))?.fields ?? NO_FIELDS;
  const held = members(fields);
  // An apply owns what a declared map holds, and only an update owns the map itself too.
  const isOwnedWithContent = (path: Path): boolean =>
    below(fields, path).children.size > 0 && isDeclaredField(target.live ?? {}, type, path);
  if (!target.absorbed && !held.some(isOwnedWithContent)) return target;
  const [stored, storedEarlier] = [withStringDataStored(manifest), earlier?.map(withStringDataStored)];
  const isRefilled = (path: Path): boolean =>
    valueAt(stored, type, path) !== undefined || isServerDefault(path, target, stored, storedEarlier);
  return { ...target, refilled: setOf(...held.filter(isRefilled)) };
}

/** The target once the manager has taken over some entries. The defaults in them come back, and so are no loss. */
export function withTakeover(
  target: ApplyTarget,
  manager: string,
  manifest: JsonObject,
  takeover: Takeover,
): ApplyTarget {
  if (takeover.entries.length === 0) return target;
  const applied = target.owners.find((owner) => isApplierEntry(owner, manager))?.fields ?? NO_FIELDS;
  const stored = withStringDataStored(manifest);
  // Losing the last-applied annotation is no loss either.
  const isRefilled = (path: Path): boolean =>
    samePath(path, LAST_APPLIED_PATH) ||
    valueAt(stored, target.schema.type, path) !== undefined ||
    isServerDefault(path, target, stored);
  const taken = members(difference(fieldsOf(takeover.entries), applied));
  return {
    ...target,
    takeover,
    refilled: setOf(...members(target.refilled ?? NO_FIELDS), ...taken.filter(isRefilled)),
  };
}

/** An Update entry also owns what the server filled in when the manager wrote. */
function isServerDefault(
  path: Path,
  target: ApplyTarget,
  written: JsonObject,
  earlier?: readonly JsonObject[],
): boolean {
  const { live = {}, schema } = target;
  const { value, type } = reach(live, schema.type, path);
  const last = path.at(-1);
  if (last?.kind !== "field") return false;
  // What a map or list holds is judged by itself.
  if (isGranular(value, type)) return true;
  if (schema.custom || !earlier) return isDefaultAt(path, target, written);
  // No ordinary write changes the finalizers of a Namespace.
  if (live.kind === "Namespace" && last.name === "finalizers" && spell(path).startsWith(".spec")) return true;
  return !earlier.some((manifest) => {
    const sent = valueAt(manifest, schema.type, path);
    return sent !== undefined && storesAs(sent, value, type, false);
  });
}

/** The paths that the server forces silently for the manager `kubectl`: those still as last applied. */
export function excusedPaths(live: JsonObject, type: MergeType): FieldSet {
  const original = lastApplied(live);
  if (!original || original.apiVersion !== live.apiVersion) return NO_FIELDS;
  if (findProblems(original, type).early.length > 0) return NO_FIELDS;
  const drifted = union(changedPaths(original, live, type), removedPaths(original, live, type));
  return difference(claimedBy(original, type), drifted);
}
