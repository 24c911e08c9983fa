import { equal, isEmptyCollection, type JsonObject } from "../../base/json";
import { members, setOf, topMembers, withoutSubtrees, type FieldSet } from "../../fields/field-set";
import { SERVER_FIELDS } from "../../fields/managed-fields";
import { topmost, type Path } from "../../fields/path";
import { valueAt } from "../../fields/typed-value";
import { changedPaths, removedPaths } from "../compare";
import type { ApplyTarget } from "../prediction";
import { withStringDataStored } from "../stored-form";
import { patchedObject } from "./client-side";
import { clearedValues, isSetInFile, mixedUpValues } from "./client-side-losses";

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
