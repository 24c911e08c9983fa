import { groupBy } from "../base/groups";
import { equal, type JsonObject } from "../base/json";
import { listOf } from "../base/wording";
import { has, members, sameSet } from "../fields/field-set";
import { uidOf } from "../fields/identity";
import { contentOf, fieldsOf, ownerKey, ownsOnlyStatus, recordedOwners, type Owner } from "../fields/managed-fields";
import { spell, topmost, type Path } from "../fields/path";
import { ownerLabel } from "../managers/wording";

export function sameOwners(a: readonly Owner[], b: readonly Owner[]): boolean {
  return a.length === b.length && changedOwners(a, b).length === 0;
}

/** The entries of `now` that `before` does not have in this form. */
export function changedOwners(now: readonly Owner[], before: readonly Owner[]): Owner[] {
  return now.filter((one) => !before.some((other) => isSameEntry(one, other)));
}

function isSameEntry(a: Owner, b: Owner): boolean {
  return ownerKey(a) === ownerKey(b) && a.apiVersion === b.apiVersion && sameSet(a.fields, b.fields);
}

export function changesAnything(before: JsonObject, after: JsonObject): boolean {
  return !sameButForStatus(before, after, false);
}

/** Whether two reads of an object differ in nothing that a write could overwrite. */
export function sameButForStatus(a: JsonObject, b: JsonObject, hasStatusSubresource: boolean): boolean {
  const owners = (object: JsonObject): Owner[] =>
    recordedOwners(object).filter((owner) => !(hasStatusSubresource && ownsOnlyStatus(owner)));
  const [left, right] = [a, b].map((object) => contentOf(object, hasStatusSubresource));
  return uidOf(a) === uidOf(b) && equal(left, right) && sameOwners(owners(a), owners(b));
}

/** Fields that pass from one set of owners to another. */
export interface OwnershipChange {
  readonly from: readonly string[];
  readonly to: readonly string[];
  readonly paths: readonly string[];
}

export function ownershipChanges(before: readonly Owner[], after: readonly Owner[]): OwnershipChange[] {
  const all = [...before, ...after];
  // The operation is named only where the name alone would not tell two owners apart.
  const label = (owner: Owner): string =>
    all.some((other) => ownerLabel(other) === ownerLabel(owner) && other.operation !== owner.operation)
      ? `${ownerLabel(owner)} (${owner.operation})`
      : ownerLabel(owner);
  const holders = (owners: readonly Owner[], path: Path): string[] =>
    [...new Set(owners.filter(({ fields }) => has(fields, path)).map(label))].sort();
  const moved = members(fieldsOf(all))
    .map((path) => ({ path, from: holders(before, path), to: holders(after, path) }))
    .filter(({ from, to }) => !equal(from, to));
  return Array.from(groupBy(moved, ({ from, to }) => JSON.stringify([from, to])).values(), (group) => {
    const paths = topmost(group.map(({ path }) => path));
    return { from: group[0].from, to: group[0].to, paths: paths.map(spell).sort() };
  });
}

export function describeOwnershipChange({ from, to }: OwnershipChange): string {
  return `${listOf(from) || "no owner"} → ${listOf(to) || "no owner"}`;
}
