import { equal, type Json } from "../base/json";
import { isEmptyCollection } from "../base/zero-values";
import { NO_FIELDS, node, ONLY_SELF, type FieldSet } from "../fields/field-set";
import type { MergeType } from "../fields/merge-type";
import { allPaths, isGranular, partsOf, type Part } from "../fields/typed-value";

/** The paths that are new in `after` or hold another value. What disappears is not changed. */
export function changedPaths(before: Json | undefined, after: Json, type: MergeType): FieldSet {
  if (before === after) return NO_FIELDS;
  if (before === undefined) return allPaths(after, type);
  const earlier = partsOf(before, type);
  const later = partsOf(after, type);
  if (earlier.size === 0 && later.size === 0) return equal(before, after) ? NO_FIELDS : ONLY_SELF;
  const isOtherShape = (value: Json): boolean => value !== null && !isGranular(value, type);
  const children = Array.from(later, ([id, part]) => [id, changedPart(earlier.get(id), part)] as const);
  return node(isOtherShape(before) || isOtherShape(after), children);
}

function changedPart(before: Part | undefined, after: Part): FieldSet {
  if (!after.duplicates) return changedPaths(before?.duplicates ? undefined : before?.value, after.value, after.type);
  return hasSameDuplicates(before, after) ? NO_FIELDS : ONLY_SELF;
}

export function hasSameDuplicates(before: Part | undefined, { value, duplicates = [] }: Part): boolean {
  return before?.duplicates !== undefined && equal([before.value, ...before.duplicates], [value, ...duplicates]);
}

/** The paths of `before` that `after` lacks, with everything below them. */
export function removedPaths(before: Json, after: Json | undefined, type: MergeType): FieldSet {
  if (before === after || isEmptyCollection(before)) return after === undefined ? ONLY_SELF : NO_FIELDS;
  if (after === undefined) return allPaths(before, type);
  const later = partsOf(after, type);
  const children = Array.from(partsOf(before, type), ([id, part]) => {
    const counterpart = later.get(id);
    if (part.duplicates) return [id, counterpart ? NO_FIELDS : ONLY_SELF] as const;
    return [id, removedPaths(part.value, counterpart?.value, part.type)] as const;
  });
  return node(false, children);
}
