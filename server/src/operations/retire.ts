import type { Cluster } from "../cluster/cluster";
import { isApplierEntry } from "../fields/managed-fields";
import { quoted } from "../fields/wording";
import type { Identity } from "../findings/identity";
import { profileOf } from "../managers/catalog";
import { KUBECTL } from "../managers/deployer";
import { UsageError } from "./errors";
import { noSuchManager, readLive } from "./named-object";
import { planReassignment, transferOwnership } from "./ownership-patch";
import type { Plan } from "./plan";

/** A stale manager's entries go, and `heir`, if given, inherits their fields. Values stay. */
export function planRetire(
  cluster: Cluster,
  identity: Identity,
  manager: string,
  heir: string | undefined,
): Promise<Plan> {
  const read = (): ReturnType<typeof readLive> => readLive(cluster, identity, manager);
  return planReassignment(cluster, read, heir ?? KUBECTL, (object, owners) => {
    const named = owners.filter((owner) => owner.manager === manager);
    if (named.length === 0) throw noSuchManager(object, owners, manager);
    // Retiring a name into itself unites its Update entries with its Apply entry.
    const leaving = named.filter(
      (owner) => heir !== manager || (!isApplierEntry(owner, manager) && owner.subresource !== "status"),
    );
    const [first] = leaving;
    if (!first)
      throw new UsageError(
        `${quoted(manager)} has only its Apply entry, so there is nothing to unite. Pass a different manager to --into.`,
      );
    const stillActive =
      heir === manager || !profileOf(first).writesBack
        ? []
        : [`If ${quoted(manager)} is still at work, it claims its fields again when it next writes.`];
    if (heir === undefined) {
      const notes = [
        `${quoted(manager)} goes. The values that only it owned stay, with no owner, so no apply will delete them.`,
        ...stillActive,
      ];
      return { owners: owners.filter((owner) => !leaving.includes(owner)), notes };
    }
    const isNew = !owners.some((owner) => owner.manager === heir);
    return {
      owners: transferOwnership(object, owners, leaving, heir),
      notes: [
        `${quoted(heir)} inherits the fields of ${quoted(manager)}. No value changes now, but its next server-side apply deletes those that its file lacks.`,
        ...(isNew ? [`${quoted(heir)} is not a manager of this object yet: check the spelling.`] : []),
        ...stillActive,
      ],
    };
  });
}
