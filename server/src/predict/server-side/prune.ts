import type { Json } from "../../base/json";
import { difference, intersection, isEmpty, NO_FIELDS, union, type FieldSet } from "../../fields/field-set";
import type { MergeType } from "../../fields/merge-type";
import { claimedBy, widen, without } from "../../fields/typed-value";

/**
 * The paths that an apply deletes from the merged object: what the applier held before and nobody keeps.
 * `kept` is the applied set together with every rival's fields, one set for each API version, that of `previous` first.
 */
export function doomedPaths(merged: Json, type: MergeType, previous: FieldSet, kept: readonly FieldSet[]): FieldSet {
  if (isEmpty(difference(previous, kept[0] ?? NO_FIELDS))) return NO_FIELDS;
  const held = widen(previous, type);
  const pathsOf = (value: Json): FieldSet => widen(claimedBy(value, type), type);
  const present = pathsOf(merged);
  // Ownership keeps a path only if everything above it is kept too. The server settles that version by version,
  // so an item that only a later version keeps loses what the earlier ones own inside it.
  const remainder = kept.reduce<Json>(
    (sofar, owned) => without(merged, type, difference(present, union(pathsOf(sofar), widen(owned, type)))),
    without(merged, type, held),
  );
  return intersection(difference(present, pathsOf(remainder)), held);
}
