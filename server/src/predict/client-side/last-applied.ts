import { parseObject, stringAt, type JsonObject } from "../../base/json";
import { difference, has, NO_FIELDS, union, type FieldSet } from "../../fields/field-set";
import { isUpdateEntry, LAST_APPLIED_PATH, LAST_APPLIED_POINTER, type Owner } from "../../fields/managed-fields";
import type { MergeType } from "../../fields/merge-type";
import { claimedBy } from "../../fields/typed-value";
import { changedPaths, removedPaths } from "../compare";
import { findProblems } from "../validate";

/** The manifest of the last client-side apply, if the object carries a readable one. */
export function lastApplied(live: JsonObject | undefined): JsonObject | undefined {
  const text = stringAt(live, ...LAST_APPLIED_POINTER);
  return text ? parseObject(text) : undefined;
}

/** An entry made by client-side apply, under whatever name. */
export function isClientSideEntry(owner: Owner): boolean {
  return isUpdateEntry(owner, owner.manager) && has(owner.fields, LAST_APPLIED_PATH);
}

/** The paths that the server forces silently for the manager `kubectl`: those still as last applied. */
export function excusedPaths(live: JsonObject, type: MergeType): FieldSet {
  const original = lastApplied(live);
  if (!original || original.apiVersion !== live.apiVersion) return NO_FIELDS;
  if (findProblems(original, type).early.length > 0) return NO_FIELDS;
  const drifted = union(changedPaths(original, live, type), removedPaths(original, live, type));
  return difference(claimedBy(original, type), drifted);
}
