import { quoted } from "../../base/wording";
import type { Cluster } from "../../cluster/cluster";
import type { Discovery } from "../../cluster/live/discovery";
import { isEmpty } from "../../fields/field-set";
import type { Identity } from "../../fields/identity";
import { isApplierEntry, recordedOwners, type Owner } from "../../fields/managed-fields";
import { isStuck } from "../../findings/stuck-entries";
import { isUnserved } from "../../cluster/scope";
import { profileOf } from "../../managers/catalog";
import { appliesClientSide, KUBECTL, repairedOwners } from "../../managers/client-side-entries";
import type { Hint } from "../../managers/hint";
import { UsageError } from "../errors";
import { noSuchManager, readLive, type LiveObject } from "../named-object";
import type { WriteDraft } from "../write-draft";
import { inheritClientSide, isClientSideTool } from "./client-side-heir";
import { isMovable, moveEntries } from "./entry-versions";
import { draftReassignment, transferOwnership, type Reassignment } from "./ownership-patch";

/** A stale manager's entries go, and `heir`, if given, inherits their fields. Values stay. */
export function draftRetire(
  cluster: Cluster,
  identity: Identity,
  manager: string,
  heir: string | undefined,
): Promise<WriteDraft> {
  const read = async (): Promise<LiveObject> => {
    const found = await readLive(cluster, identity);
    const named = heir === manager ? withUnservedVersions(found, manager, await cluster.discover()) : found;
    const leavesItsVersion = named.target.owners.some(
      (owner) => owner.manager === manager && moves(owner, named, manager, heir),
    );
    return leavesItsVersion ? named : readLive(cluster, identity, manager);
  };
  return draftReassignment(cluster, read, heir ?? KUBECTL, (object, owners) =>
    retirement(object, owners, manager, heir),
  );
}

/** Whether the owners allow that retirement. The server may still refuse it. */
export function canRetire(object: LiveObject, manager: string, heir: string | undefined): boolean {
  try {
    const { owners } = retirement(object, recordedOwners(object.live), manager, heir);
    return owners.some(({ fields }) => !isEmpty(fields));
  } catch (error) {
    if (error instanceof UsageError) return false;
    throw error;
  }
}

/** The server accepts no new owners while any entry is stuck in an old version, so all of those move along. */
function moves(owner: Owner, object: LiveObject, manager: string, heir: string | undefined): boolean {
  return owner.manager === manager && heir === manager ? isMovable(owner, object) : isStuck(owner, object.target);
}

function retirement(
  object: LiveObject,
  owners: readonly Owner[],
  manager: string,
  heir: string | undefined,
): Reassignment {
  if (!owners.some((owner) => owner.manager === manager)) throw noSuchManager(object, owners, manager);
  const moving = owners.filter((owner) => moves(owner, object, manager, heir));
  const moved = moveEntries(object, owners, moving);
  const hasMoved = moving.some((owner) => owner.manager === manager);
  const retired =
    heir === manager ? unite(object, moved.owners, manager, hasMoved) : retire(object, moved.owners, manager, heir);
  return { ...retired, notes: [...moved.notes, ...retired.notes] };
}

/** The server still converts a built-in kind's old versions, so nothing else has looked at whether it serves them. */
function withUnservedVersions(object: LiveObject, manager: string, discovery: Discovery): LiveObject {
  const { ref, target } = object;
  const unserved = target.owners
    .filter((owner) => owner.manager === manager && isUnserved(discovery, ref.resource.kind, owner.apiVersion))
    .map(({ apiVersion }) => [apiVersion, { kind: "not-served" }] as const);
  return { ...object, target: { ...target, otherVersions: new Map([...target.otherVersions, ...unserved]) } };
}

function retire(object: LiveObject, owners: readonly Owner[], manager: string, heir: string | undefined): Reassignment {
  const leaving = owners.filter((owner) => owner.manager === manager);
  const stillActive = leaving.some((owner) => profileOf(owner).writesBack)
    ? [`If ${quoted(manager)} is still active, it claims its fields again when it next writes.`]
    : [];
  if (heir === undefined) {
    const note = `${quoted(manager)} is removed. The values that only it owned stay, with no owner, so no apply will delete them.`;
    return { owners: owners.filter((owner) => !leaving.includes(owner)), notes: [note, ...stillActive] };
  }
  if (appliesClientSide(heir, owners) || isClientSideTool(heir, object, owners)) {
    const inherited = inheritClientSide(object, owners, manager, heir);
    return { ...inherited, notes: [...inherited.notes, ...stillActive] };
  }
  const isNew = !owners.some((owner) => owner.manager === heir);
  return {
    owners: transferOwnership(object, owners, leaving, heir),
    notes: [
      inheritanceNote(manager, heir),
      ...(isNew ? [`${quoted(heir)} is not a manager of this object yet: check the spelling.`] : []),
      ...stillActive,
    ],
  };
}

/** Retiring a name into itself unites its Update entries with its Apply entry. */
function unite(object: LiveObject, owners: readonly Owner[], manager: string, hasMoved: boolean): Reassignment {
  if (appliesClientSide(manager, owners)) {
    const repaired = repairedOwners(owners);
    if (repaired !== owners)
      return { owners: repaired, notes: ["An unused Apply entry is merged into the client-side entry."] };
    if (hasMoved) return { owners, notes: [] };
    const hint: Hint = ["To move the object to server-side apply, ", { action: "migrate" }, " on its file."];
    throw new UsageError(`${quoted(manager)} applies client-side, so it would not use an Apply entry.`, hint);
  }
  const named = owners.filter((owner) => owner.manager === manager && owner.subresource !== "status");
  const updates = named.filter((owner) => !isApplierEntry(owner, manager));
  // A manager that only had to leave an old version is not given an Apply entry that it never had.
  if (hasMoved && (updates.length === 0 || updates.length === named.length)) return { owners, notes: [] };
  if (updates.length === 0) {
    const hint: Hint = [{ action: "choose-other-heir" }, "."];
    throw new UsageError(`${quoted(manager)} has only its Apply entry, so there is nothing to merge.`, hint);
  }
  return { owners: transferOwnership(object, owners, updates, manager), notes: [inheritanceNote(manager, manager)] };
}

function inheritanceNote(manager: string, heir: string): string {
  return `${quoted(heir)} inherits the fields of ${quoted(manager)}. No value changes now, but its next server-side apply deletes any that are not in its file.`;
}
