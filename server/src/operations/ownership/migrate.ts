import { quoted } from "../../base/wording";
import { applyOf, hasApply } from "../../check/analysis";
import { findingsOfItem, subjectsOf, type Checked, type Item } from "../../check/check";
import { checkItems } from "../../check/run";
import type { Cluster } from "../../cluster/cluster";
import { ClusterError } from "../../cluster/failure";
import { setOf } from "../../fields/field-set";
import type { Identity } from "../../fields/identity";
import { isClientSideEntry, LAST_APPLIED_PATH } from "../../fields/last-applied";
import { updateEntry, type Owner } from "../../fields/managed-fields";
import { spell } from "../../fields/path";
import type { ApplyOptions } from "../../managers/applier";
import { KUBECTL_CLIENT_SIDE } from "../../managers/client-side-entries";
import { isKubectlRecord } from "../../managers/live-deployer";
import { namesOf } from "../../managers/wording";
import { predictServerSide } from "../../predict/server-side/server-side";
import { inTurns, UNATTENDED } from "../../system/jobs";
import { refusalOf } from "../apply/apply";
import { optionsForWriting, withoutHooks } from "../apply/write-policy";
import { UsageError } from "../errors";
import { readLive, type LiveObject } from "../named-object";
import { refusalFor, type WriteDraft, type Refusal } from "../write-draft";
import { draftReassignment, transferOwnership } from "./ownership-patch";

export interface Migration {
  readonly drafts: (WriteDraft | Refusal)[];
  /** Objects that do not exist or have no client-side owner. */
  readonly untouched: string[];
}

/** Client-side ownership becomes the manager's. No value changes. */
export async function draftMigrate(
  cluster: Cluster,
  items: readonly Item[],
  options: ApplyOptions,
  job = UNATTENDED,
): Promise<Migration> {
  const serverSide = optionsForWriting(items, { ...options, mode: "server-side" }, cluster.origin);
  const checked = await checkItems(cluster, withoutHooks(items), serverSide);
  const hasNothingToMigrate = ({ analysis }: Checked): boolean =>
    hasApply(analysis) && !analysis.apply.target.owners.some(isClientSideEntry);
  const wanted = checked.filter((item) => !hasNothingToMigrate(item) && !item.analysis?.request.dependsOnInput);
  return {
    drafts: await inTurns(job, { message: "Dry-running" }, wanted, (item) => draftOne(cluster, item)),
    untouched: subjectsOf(checked.filter(hasNothingToMigrate)),
  };
}

/** The same for an object with no file. Only kubectl's entries are migrated, since another tool may still use its own. */
export function draftLiveMigration(cluster: Cluster, identity: Identity, manager: string): Promise<WriteDraft> {
  const outlook =
    "Its next server-side apply deletes the fields that are not in its file, and the last-applied annotation.";
  return draftMigration(cluster, identity, manager, isKubectlRecord, () => outlook);
}

/** `outlookOf` says what the manager's next apply deletes, given the owners after the migration. */
function draftMigration(
  cluster: Cluster,
  identity: Identity,
  manager: string,
  leaves: (owner: Owner) => boolean,
  outlookOf: (object: LiveObject, migrated: readonly Owner[]) => string,
): Promise<WriteDraft> {
  const read = (): Promise<LiveObject> => readLive(cluster, identity);
  return draftReassignment(cluster, read, manager, (object, before) => {
    const leaving = before.filter(leaves);
    if (leaving.length === 0)
      throw new UsageError("It has no client-side owner any more, so there is nothing to migrate.");
    const owners = transferOwnership(object, before, leaving, manager);
    const takeOver = `${quoted(manager)} takes over from ${namesOf(leaving)}.`;
    return { owners, notes: [`${takeOver} No value changes now. ${outlookOf(object, owners)}`] };
  });
}

export function requireServerSideName(manager: string): void {
  if (manager === KUBECTL_CLIENT_SIDE)
    throw new UsageError(
      `${quoted(manager)} never applies server-side. Name the manager that will apply server-side, or omit the manager to use the default.`,
    );
}

async function draftOne(cluster: Cluster, checked: Checked): Promise<WriteDraft | Refusal> {
  const apply = applyOf(checked.analysis);
  const invalid = findingsOfItem(checked).filter(({ code }) => code === "invalid");
  if (!apply || invalid.length > 0) return refusalOf(checked, invalid.length > 0 ? invalid : findingsOfItem(checked));
  const { manager } = apply.applier;
  try {
    requireServerSideName(manager);
    return await draftMigration(cluster, apply.identity, manager, isClientSideEntry, ({ target, live }, migrated) => {
      // The annotation is meant to go too. A stand-in owner keeps it out of the losses that are listed.
      const standIn = updateEntry("", apply.identity.apiVersion, setOf(LAST_APPLIED_PATH));
      const next = predictServerSide(apply.manifest, { ...target, live, owners: [...migrated, standIn] }, manager);
      if (next.kind !== "merged") return "What its next apply deletes cannot be predicted; look at a diff first.";
      if (next.removals.length === 0) return "Its next apply of this file deletes only the last-applied annotation.";
      return `Its next apply deletes the fields that are not in the file: ${next.removals.map(spell).join(", ")}, and the last-applied annotation.`;
    });
  } catch (error) {
    if (!(error instanceof UsageError || error instanceof ClusterError)) throw error;
    return refusalFor(apply.identity, error, checked);
  }
}
