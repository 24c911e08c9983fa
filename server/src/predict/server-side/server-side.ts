import { dig, stringAt, type JsonObject } from "../../base/json";
import { withValue } from "../../base/json-edits";
import {
  below,
  difference,
  intersection,
  isEmpty,
  members,
  NO_FIELDS,
  sameSet,
  setOf,
  topMembers,
  union,
  withoutSubtrees,
  type FieldSet,
} from "../../fields/field-set";
import {
  applyEntry,
  fieldsOf,
  IDENTITY,
  isApplierEntry,
  ownersAt,
  STATUS,
  withoutServerMetadata,
  type Owner,
} from "../../fields/managed-fields";
import type { MergeType } from "../../fields/merge-type";
import { fieldPath, startsWith, topmost, type Path } from "../../fields/path";
import { claimedBy, reach, valueAt, without } from "../../fields/typed-value";
import { changedPaths, removedPaths } from "../compare";
import { clashesAmong, doubtAboutVersions, type ApplyTarget, type Prediction } from "../prediction";
import { accountRefill, withAccountAliases } from "../service-account";
import { storedForm } from "../stored/stored-form";
import { findProblems, metadataProblem, misfitsInVersion, preconditionProblems, type Problem } from "../validate";
import { excusedPaths } from "./absorption";
import { doomedPaths, merge } from "./merge";

/** What a server-side apply of `written` under the name `manager` does to the target. */
export function predictServerSide(written: JsonObject, target: ApplyTarget, manager: string): Prediction {
  const { type } = target.schema;
  const { early, late } = findProblems(written, type);
  if ((dig(written, "metadata", "managedFields") ?? null) !== null) {
    early.unshift(metadataProblem("managedFields", { kind: "managed-fields" }));
  }
  if (early.length > 0) return { kind: "invalid", problems: early };

  const apiVersion = stringAt(written, "apiVersion") ?? "";
  const versionDoubt = doubtAboutVersions(target, apiVersion);
  if (versionDoubt) return { kind: "unknown", doubt: versionDoubt };

  const live = target.live ?? {};
  const manifest = withoutServerMetadata(written);
  const ignored = target.hasStatusSubresource ? STATUS : NO_FIELDS;
  const claimed = withoutSubtrees(claimedBy(manifest, type), ignored);
  const mine = target.owners.find((owner) => isApplierEntry(owner, manager));
  const taken = target.takeover?.entries.filter((owner) => owner !== mine) ?? [];
  const takenFromOthers = taken.filter((owner) => owner.manager !== manager);
  const own = fieldsOf(
    target.owners.filter((owner) => owner === mine || (owner.manager === manager && taken.includes(owner))),
  );
  const previous = withoutSubtrees(union(own, fieldsOf(takenFromOthers)), taken.length > 0 ? ignored : NO_FIELDS);
  const rivals = target.owners.filter((owner) => owner !== mine && !taken.includes(owner));

  const merged = merge(live, manifest, type);
  const holders = [{ apiVersion, fields: claimed }, ...rivals];
  const versions = new Set([mine?.apiVersion ?? apiVersion, ...holders.map((holder) => holder.apiVersion)]);
  const kept = Array.from(versions, (version) => fieldsOf(holders.filter((holder) => holder.apiVersion === version)));
  const doomed = doomedPaths(merged, type, previous, kept);
  const result = without(merged, type, doomed) as JsonObject;
  const undeclared = undeclaredInOtherVersions(result, manifest, target, apiVersion);
  if (undeclared.length > 0) return { kind: "invalid", problems: undeclared };

  const changed = changedPaths(live, result, type);
  const removed = removedPaths(live, result, type);
  // On a custom resource, status is ignored only for owners recorded in the manifest's version.
  const visibleTo = (rival: Owner, set: FieldSet): FieldSet =>
    target.schema.custom && rival.apiVersion !== apiVersion ? set : withoutSubtrees(set, ignored);
  const takenFrom = (rival: Owner): FieldSet => intersection(visibleTo(rival, changed), rival.fields);
  const excused = manager === "kubectl" ? excusedPaths(live, type) : NO_FIELDS;

  const applied = difference(claimed, IDENTITY);
  const aliased = withAccountAliases(result, target.schema);
  const stored = storedForm(aliased, target, "apply");
  const account = accountRefill(live, result, manifest, target.schema);
  // A map that the manifest still names can go along with its last content; it is that content which is lost.
  const sent = difference(previous, target.refilled ?? NO_FIELDS);
  const losses = topMembers(difference(doomed, union(claimed, setOf(...account.refilled)))).filter(
    (path) => valueAt(live, type, path) !== undefined && !(target.refilled && isEmpty(below(sent, path))),
  );
  const wiped = losses
    .filter((path) => isEmpty(below(own, path)))
    .map((path) => ({ path, owners: ownersAt(takenFromOthers, path) }))
    .filter(({ owners }) => owners.length > 0);
  const movesOwnership = target.absorbed !== undefined || takenFromOthers.length > 0 || !sameSet(applied, previous);
  return {
    kind: "merged",
    clashes: clashesAmong([...rivals, ...takenFromOthers], (rival) => difference(takenFrom(rival), excused)),
    removals: losses.filter((path) => !wiped.some((clash) => clash.path === path)),
    ...(wiped.length > 0 && { wiped }),
    survivors: survivingPaths(difference(intersection(sent, own), claimed), manifest, result, type),
    keptAccount: account.kept,
    lateProblems: [
      ...preconditionProblems(written, target.live),
      ...late.filter(({ path }) => !(target.hasStatusSubresource && startsWith(path, fieldPath("status")))),
    ],

    changesAnything: stored !== live || (movesOwnership && !target.isReplaced),
    result: target.hasStatusSubresource ? withValue(aliased, ["status"], live.status) : aliased,
    stored,
    owners: [
      applyEntry(manager, apiVersion, applied),
      ...rivals.map((rival) => ({
        ...rival,
        fields: difference(rival.fields, union(takenFrom(rival), visibleTo(rival, removed))),
      })),
    ].filter((owner) => !isEmpty(owner.fields)),
  };
}

function undeclaredInOtherVersions(
  result: JsonObject,
  manifest: JsonObject,
  target: ApplyTarget,
  apiVersion: string,
): Problem[] {
  for (const { manager, apiVersion: version } of target.owners) {
    const other = version === apiVersion ? undefined : target.otherVersions.get(version);
    if (other?.kind !== "same-paths") continue;
    const misfits = misfitsInVersion(result, other.schema.type);
    if (misfits.length === 0) continue;
    return misfits.map(({ path }) => ({
      fault: { kind: "undeclared-in-version", apiVersion: version, manager },
      path,
      pointer: reach(manifest, target.schema.type, path).pointer,
    }));
  }
  return [];
}

function survivingPaths(dropped: FieldSet, manifest: JsonObject, result: JsonObject, type: MergeType): Path[] {
  const stays = (path: Path): boolean =>
    valueAt(manifest, type, path) === undefined && (valueAt(result, type, path) ?? null) !== null;
  return topmost(members(dropped).filter(stays));
}
