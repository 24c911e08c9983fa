import { objectAt } from "../../base/json";
import { withValue } from "../../base/json-edits";
import { listOf, quoted } from "../../base/wording";
import { difference, setOf, unionOf } from "../../fields/field-set";
import { isClientSideEntry, LAST_APPLIED_PATH, LAST_APPLIED_POINTER, lastApplied } from "../../fields/last-applied";
import { fieldsOf, type Owner } from "../../fields/managed-fields";
import { spell } from "../../fields/path";
import { repairedOwners, withFieldsAdded } from "../../managers/client-side-entries";
import { toolOf } from "../../managers/deployer";
import { predictClientSide } from "../../predict/client-side/client-side";
import { goJson } from "../../predict/go-json";
import { merge } from "../../predict/server-side/merge";
import { UsageError } from "../errors";
import type { LiveObject } from "../named-object";
import { ownedValues } from "./extract";
import { requireSamePaths, type Reassignment } from "./ownership-patch";

/** Whether the manager is a tool such as Helm that patches the object without server-side apply. */
export function isClientSideTool(manager: string, { live }: LiveObject, owners: readonly Owner[]): boolean {
  const tool = toolOf(live, owners);
  return tool?.manager === manager && tool.mode === "client-side";
}

/**
 * A client-side apply deletes by its annotation and never looks at owners. So the heir's Update entry gets the fields,
 * and its annotation gets their values, as if it had applied them itself.
 */
export function inheritClientSide(
  object: LiveObject,
  recorded: readonly Owner[],
  stale: string,
  heir: string,
): Reassignment {
  const { live, target } = object;
  const owners = repairedOwners(recorded);
  const entry = owners.find((owner) => owner.manager === heir && isClientSideEntry(owner));
  const record = lastApplied(live);
  if (!entry || !record) {
    throw new UsageError(
      `${quoted(heir)} applies client-side and has no last-applied annotation here, so it cannot be made to delete the fields of ${quoted(stale)}.`,
      [{ action: "choose-no-heir" }, ", and use kubectl edit to delete the values that you no longer want."],
    );
  }
  const givers = owners.filter((owner) => owner.manager === stale && owner.subresource !== "status");
  requireSamePaths(object, givers, entry);
  const { type } = target.schema;
  const staying = owners.filter((owner) => owner.manager !== stale);
  // What a third manager shares stays with it, and must not be deleted along with the rest.
  const shared = unionOf(staying.filter(({ manager }) => manager !== heir).map(({ fields }) => fields));
  const given = fieldsOf(givers);
  const inherited = difference(difference(given, shared), setOf(LAST_APPLIED_PATH));
  const remaining = withFieldsAdded(staying, { ...entry, fields: inherited });
  const values = objectAt(ownedValues(live, type, inherited));
  const text = `${goJson(merge(values, record, type))}\n`;

  const after = { ...target, live: withValue(live, LAST_APPLIED_POINTER, text), owners: remaining };
  const next = predictClientSide(record, after, heir);
  const losses = next.kind === "merged" ? next.removals.map(spell) : [];
  return {
    owners: remaining,
    lastApplied: text,
    notes: [
      `${quoted(heir)} inherits the fields of ${quoted(stale)}, and they are added to its last-applied annotation. No value changes now, but its next client-side apply deletes any that are not in its file.`,
      ...(losses.length > 0 ? [`With the file that it last applied, that deletes ${listOf(losses)}.`] : []),
    ],
  };
}
