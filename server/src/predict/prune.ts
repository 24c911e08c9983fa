import { difference, intersection, isEmpty, NO_FIELDS, union, type FieldSet } from "../fields/field-set";
import type { Json } from "../fields/json";
import type { MergeType } from "../fields/merge-type";
import { claimedBy, widen, without } from "../fields/typed-value";

/**
 * The paths that an apply deletes from the merged object: what the applier held before and nobody keeps.
 * `kept` is the applied set together with every rival's fields.
 */
export function doomedPaths(merged: Json, type: MergeType, previous: FieldSet, kept: FieldSet): FieldSet {
  if (isEmpty(difference(previous, kept))) return NO_FIELDS;
  const held = widen(previous, type);
  const pathsOf = (value: Json): FieldSet => widen(claimedBy(value, type), type);
  const present = pathsOf(merged);
  // Ownership keeps a path only if everything above it is kept too, so the object is cut down and looked at again.
  const untouched = pathsOf(without(merged, type, held));
  const remainder = without(merged, type, difference(present, union(untouched, widen(kept, type))));
  return intersection(difference(present, pathsOf(remainder)), held);
}
