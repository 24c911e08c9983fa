import { arrayAt, equal, field, type JsonObject } from "../../base/json";
import { isEmptyCollection } from "../../base/zero-values";
import { members, setOf, topMembers, union, withoutSubtrees, type FieldSet } from "../../fields/field-set";
import { LAST_APPLIED_PATH } from "../../fields/last-applied";
import { recordedEntries, SERVER_FIELDS, type Owner } from "../../fields/managed-fields";
import { patchMergeKey, type MergeType } from "../../fields/merge-type";
import { samePath, stepId, topmost, type Path } from "../../fields/path";
import { foldIntoLeaves, isGranular, partsOf, reach, valueAt } from "../../fields/typed-value";
import { changedPaths, removedPaths } from "../compare";
import { compareAsGo } from "../go-json";
import type { ApplyTarget } from "../prediction";
import { withStringDataStored } from "../stored/rewrites";
import { isDefaultAt, storesAs } from "../stored/stored-form";
import { previousManifest } from "./helm-patch";
import { patchedObject } from "./request";

/**
 * Everyone else who is recorded as having written something. An apply would ignore the earlier of two entries with one
 * identity, and make up an owner where none is recorded, but a plain write replaces values whatever the entries say.
 */
export function clientSideRivals({ live = {}, schema }: ApplyTarget, manager: string): Owner[] {
  return recordedEntries(live)
    .filter((entry) => entry.manager !== manager)
    .map((entry) => ({ ...entry, fields: foldIntoLeaves(entry.fields, schema.type) }))
    .sort((a, b) => compareAsGo(a.manager, b.manager));
}

/** The path of the innermost list item on the way, or the empty path if there is none. */
function enclosingItem(path: Path): Path {
  return path.slice(0, path.findLastIndex((step) => step.kind !== "field") + 1);
}

/** Whether the file gives the field a value. kubectl writes the last-applied annotation itself, whatever the file has. */
export function isSetInFile(path: Path, written: JsonObject, type: MergeType): boolean {
  return !samePath(path, LAST_APPLIED_PATH) && (valueAt(written, type, path) ?? null) !== null;
}

/** The single values that `result` lacks. What goes along with a whole list item is not among them. */
export function clearedValues(live: JsonObject, result: JsonObject, type: MergeType): Path[] {
  return members(removedPaths(live, result, type)).filter((path) => {
    const { value, type: valueType } = reach(live, type, path);
    return !isGranular(value, valueType) && valueAt(result, type, enclosingItem(path)) !== undefined;
  });
}

/**
 * The live values that a strategic merge patch changes to something other than what the file has in their place.
 * It does that where it takes one list item for another with the same merge key.
 */
export function mixedUpValues(written: JsonObject, target: ApplyTarget, patched: JsonObject): Path[] {
  const { live = {}, schema } = target;
  const { type, custom } = schema;
  if (custom) return [];
  return members(union(changedPaths(live, patched, type), removedPaths(live, patched, type))).filter((path) => {
    const old = valueAt(live, type, path);
    if (old === undefined || typeof old === "object" || samePath(path, LAST_APPLIED_PATH)) return false;
    const now = valueAt(patched, type, path);
    const isKept =
      now === undefined ? isDefaultAt(path, target) : storesAs(now, old, reach(live, type, path).type, custom);
    return (
      !equal(now, valueAt(written, type, path) ?? undefined) &&
      !isKept &&
      valueAt(patched, type, enclosingItem(path)) !== undefined
    );
  });
}

/** Why a client-side apply takes a value away, unless the file sets it to `null`. */
export type LossCause =
  /** The last apply had it, and the file has not. */
  | { readonly kind: "dropped" }
  /** The live list has the item twice, and dropping one deletes both. */
  | { readonly kind: "repeated" }
  /** Its list item is taken for another one with the same merge key. */
  | { readonly kind: "shared-key"; readonly mergeKey: string }
  /** No file had it. It goes with a change beside it, or the server takes it out. */
  | { readonly kind: "side-effect" };

export function causeOfLoss(path: Path, written: JsonObject, target: ApplyTarget): LossCause {
  const { live = {}, schema } = target;
  const { type, custom } = schema;
  const original = previousManifest(target);
  if (valueAt(written, type, path) === undefined && valueAt(original, type, path) !== undefined)
    return { kind: "dropped" };
  const parent = reach(live, type, path.slice(0, -1));
  const isRepeated = path.slice(-1).some((step) => partsOf(parent.value, parent.type).get(stepId(step))?.duplicates);
  if (isRepeated) return { kind: "repeated" };
  for (const [index, step] of custom ? [] : path.entries()) {
    const listPath = path.slice(0, index);
    const mergeKey = patchMergeKey(reach(live, type, listPath).type.schema);
    if (step.kind !== "key" || mergeKey === undefined) continue;
    const hasNamesake = (side: JsonObject | undefined): boolean => {
      const items = arrayAt(valueAt(side, type, listPath));
      const sharing = items.filter((item) => equal(field(item, mergeKey), step.fields[mergeKey]));
      const hasItemItself = valueAt(side, type, [...listPath, step]) !== undefined;
      return sharing.length > (hasItemItself ? 1 : 0);
    };
    if ([live, original, written].some(hasNamesake)) return { kind: "shared-key", mergeKey };
  }
  return { kind: "side-effect" };
}

/** The live values that a client-side apply replaces with the file's, going by the object that its dry run returned. */
export function overwrittenInDryRun(
  written: JsonObject,
  { live = {}, schema }: ApplyTarget,
  result: JsonObject,
): FieldSet {
  const { type } = schema;
  const isSet = (path: Path): boolean => isSetInFile(path, written, type);
  // The server stores no zero value, so a value that the file sets to one is cleared.
  return setOf(...[...members(changedPaths(live, result, type)), ...clearedValues(live, result, type)].filter(isSet));
}

/** What a client-side apply deletes or resets, going by the object that its dry run returned. */
export function removalsInDryRun(written: JsonObject, target: ApplyTarget, result: JsonObject): Path[] {
  const { live = {}, schema } = target;
  const { type } = schema;
  const patch = patchedObject(written, target);
  // The patch tells which changed values were reset, and not merely changed by the server for its own reasons.
  const patched = patch.kind === "object" ? patch.object : live;
  const deleted = [
    ...topMembers(removedPaths(live, withStringDataStored(patched), type)),
    ...mixedUpValues(written, target, patched),
  ];
  const reset = deleted.filter((path) => !equal(valueAt(live, type, path), valueAt(result, type, path)));
  // A field that the file sets to its zero value vanishes too, but that is a change.
  const gone = members(withoutSubtrees(removedPaths(live, result, type), SERVER_FIELDS)).filter(
    (path) => path.at(-1)?.kind !== "field" || (valueAt(written, type, path) ?? null) === null,
  );
  const holdsSomething = (path: Path): boolean => {
    const value = valueAt(live, type, path);
    return schema.custom || (value !== null && !isEmptyCollection(value));
  };
  const paths = members(setOf(...reset, ...gone));
  return topmost(paths.filter(holdsSomething));
}
