import { difference, has, intersection, isEmpty, union } from "../fields/field-set";
import { isClientSideEntry, LAST_APPLIED_PATH } from "../fields/last-applied";
import { fieldsOf, isApplierEntry, isUpdateEntry, ownerKey, type Owner } from "../fields/managed-fields";

export const KUBECTL = "kubectl";
export const KUBECTL_CLIENT_SIDE = "kubectl-client-side-apply";
/** The name under which `kubectl apply --server-side` keeps the last-applied annotation. */
export const ANNOTATION_KEEPER = "kubectl-last-applied";

/** Adds fields to the entry with the identity of `entry`, which is created if there is none. */
export function withFieldsAdded(owners: readonly Owner[], entry: Owner): Owner[] {
  const isSame = (owner: Owner): boolean => ownerKey(owner) === ownerKey(entry);
  if (!owners.some(isSame)) return [...owners, entry];
  return owners.map((owner) => (isSame(owner) ? { ...owner, fields: union(owner.fields, entry.fields) } : owner));
}

/**
 * Whether this is the temporary Apply entry of a write for the client-side deployer `manager`. Such an entry always
 * holds the last-applied annotation, and nothing else applies server-side under kubectl's client-side name.
 */
export function isTemporaryEntry(owner: Owner, manager: string): boolean {
  if (isApplierEntry(owner, KUBECTL_CLIENT_SIDE)) return true;
  return manager !== KUBECTL && isApplierEntry(owner, manager) && has(owner.fields, LAST_APPLIED_PATH);
}

/** Gives the fields of temporary entries to the client-side entry of `manager`, except those that others hold. */
export function withoutTemporaryEntries(owners: readonly Owner[], manager: string): Owner[] {
  const staying = owners.filter((owner) => !isTemporaryEntry(owner, manager));
  const held = fieldsOf(staying);
  return owners
    .filter((owner) => isTemporaryEntry(owner, manager))
    .map((owner): Owner => ({ ...owner, manager, operation: "Update", fields: difference(owner.fields, held) }))
    .filter(({ fields }) => !isEmpty(fields))
    .reduce(withFieldsAdded, staying);
}

/** The owners as they will be once an interrupted client-side write is repaired. Without one, they are unchanged. */
export function repairedOwners(owners: readonly Owner[]): readonly Owner[] {
  // A migration also leaves the annotation with an Apply entry, but it leaves no Update entry of that name.
  const hasUpdateEntry = (name: string): boolean => owners.some((owner) => isUpdateEntry(owner, name));
  const interrupted = owners.find(
    (owner) =>
      isTemporaryEntry(owner, owner.manager) &&
      isApplierEntry(owner, owner.manager) &&
      (owner.manager === KUBECTL_CLIENT_SIDE || hasUpdateEntry(owner.manager)),
  );
  return interrupted ? withoutTemporaryEntries(owners, interrupted.manager) : owners;
}

/** Whether an Apply entry was written after a client-side entry that stands beside it. */
export function isAppliedLater(applier: Owner, clientSide: Owner): boolean {
  // kubectl's server-side apply absorbs client-side entries, so its latest run cannot have left one.
  if (applier.manager === KUBECTL) return false;
  if (applier.time !== undefined && clientSide.time !== undefined && applier.time !== clientSide.time)
    return applier.time > clientSide.time;
  // An Update takes fields for itself alone. Only a later apply comes to share them.
  return !isEmpty(intersection(applier.fields, clientSide.fields));
}

/** Whether the manager's latest apply was client-side, so that it would never use an Apply entry. */
export function appliesClientSide(manager: string, owners: readonly Owner[]): boolean {
  const mine = repairedOwners(owners).filter((owner) => owner.manager === manager);
  const clientSide = mine.find(isClientSideEntry);
  const applier = mine.find((owner) => isApplierEntry(owner, manager));
  if (!clientSide) return manager === KUBECTL_CLIENT_SIDE;
  return !applier || !isAppliedLater(applier, clientSide);
}
