import type { JsonObject } from "../../base/json";
import { isEmptyCollection } from "../../base/zero-values";
import { below, difference, isEmpty, members, setOf, topMembers, unionOf, type FieldSet } from "../../fields/field-set";
import { isClientSideEntry, LAST_APPLIED_PATH, lastApplied } from "../../fields/last-applied";
import { fieldsOf, isApplierEntry, type Owner } from "../../fields/managed-fields";
import type { MergeType } from "../../fields/merge-type";
import { samePath, type Path } from "../../fields/path";
import { claimedBy, valueAt } from "../../fields/typed-value";
import type { ApplyTarget, Outcome } from "../prediction";
import { doomedPaths } from "./merge";

/** The part of a client-side entry that came from a file. The rest are defaults, which come back unchanged. */
export function writtenFields(owner: Owner, live: JsonObject, type: MergeType): FieldSet {
  const original = lastApplied(live);
  if (!original) return owner.fields;
  const fromFile = claimedBy(original, type);
  const isDefault = (path: Path): boolean => isEmpty(below(fromFile, path)) && !samePath(path, LAST_APPLIED_PATH);
  return difference(owner.fields, setOf(...members(owner.fields).filter(isDefault)));
}

/**
 * What `kubectl apply --server-side` deletes beyond the apply itself: it then folds the client-side entries into
 * the applier's and applies again. A dry run shows none of this.
 */
export function migrationLosses(manifest: JsonObject, target: ApplyTarget, outcome: Outcome, manager: string): Path[] {
  const { type } = target.schema;
  const original = lastApplied(target.live);
  const absorbed = outcome.owners.filter(
    (owner) => isClientSideEntry(owner) && owner.apiVersion === manifest.apiVersion,
  );
  if (!original || absorbed.length === 0) return [];
  const heir = fieldsOf([...absorbed, ...outcome.owners.filter((owner) => isApplierEntry(owner, manager))]);
  const others = fieldsOf(outcome.owners.filter((owner) => !absorbed.includes(owner)));
  const kept = unionOf([claimedBy(manifest, type), others, setOf(LAST_APPLIED_PATH)]);
  return topMembers(doomedPaths(outcome.result, type, heir, [kept])).filter((path) => {
    const written = valueAt(original, type, path) ?? null;
    return written !== null && !isEmptyCollection(written);
  });
}
