import { difference, intersection, isEmpty, setOf, union } from "../../fields/field-set";
import { LAST_APPLIED_PATH } from "../../fields/last-applied";
import { applyEntry, fieldsOf, isApplierEntry, ownerKey, updateEntry, type Owner } from "../../fields/managed-fields";
import { withFieldsAdded, withoutTemporaryEntries } from "../../managers/client-side-entries";
import type { ClientSideChange } from "./client-side-change";

/** Whether owners must change before the apply: for its deletions, or so that it deletes nothing else. */
export function needsStaging({ removed, applyAs }: ClientSideChange, owners: readonly Owner[]): boolean {
  return !isEmpty(removed) || owners.some((owner) => isApplierEntry(owner, applyAs));
}

/** Before the apply, the temporary entry alone holds what is to be deleted. The apply omits it, and so deletes it. */
export function stagedOwners({ ref, manager, applyAs, removed }: ClientSideChange, owners: readonly Owner[]): Owner[] {
  const temporary = applyEntry(applyAs, ref.resource.apiVersion, union(removed, setOf(LAST_APPLIED_PATH)));
  const others = withoutTemporaryEntries(owners, manager).map((owner) => ({
    ...owner,
    fields: difference(owner.fields, removed),
  }));
  return [temporary, ...others];
}

/** Undoes the staging: each of the `original` owners gets back what nobody has taken from the temporary entry since. */
export function unstagedOwners(change: ClientSideChange, original: readonly Owner[], now: readonly Owner[]): Owner[] {
  const isTemporary = (owner: Owner): boolean => isApplierEntry(owner, change.applyAs);
  const staged = fieldsOf(now.filter(isTemporary));
  return withoutTemporaryEntries(original, change.manager)
    .map((owner) => ({ ...owner, fields: intersection(owner.fields, staged) }))
    .reduce(
      withFieldsAdded,
      now.filter((owner) => !isTemporary(owner)),
    );
}

/**
 * After the apply, the temporary entry gives way to the Update entry that kubectl would have left. `applied` are the
 * owners right after the apply; whatever others have taken between then and `now` stays theirs.
 */
export function finishedOwners(change: ClientSideChange, applied: readonly Owner[], now: readonly Owner[]): Owner[] {
  // kubectl would have left an object without recorded owners as it was.
  if (change.owners.length === 0) return [];
  const key = ownerKey(updateEntry(change.manager, change.ref.resource.apiVersion));
  const isTemporary = (owner: Owner): boolean => isApplierEntry(owner, change.applyAs);
  const isOurs = (owner: Owner): boolean => isTemporary(owner) || ownerKey(owner) === key;
  const others = now.filter((owner) => !isOurs(owner));
  const intended = change.owners.find((owner) => ownerKey(owner) === key);
  if (!intended) return others;
  const [then, current] = [fieldsOf(applied.filter(isOurs)), fieldsOf(now.filter(isOurs))];
  const fields = union(difference(intended.fields, difference(then, current)), difference(current, then));
  const time = applied.find(isTemporary)?.time ?? intended.time;
  return [...others, { ...intended, time, fields }];
}
