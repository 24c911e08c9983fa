import { listOf, quoted } from "../../base/wording";
import { applyOf, hasApply } from "../../check/analysis";
import { findingsOfItem, type Checked, type Item } from "../../check/check";
import { checkItems } from "../../check/run";
import type { Cluster } from "../../cluster/cluster";
import { ClusterError } from "../../cluster/failure";
import { setOf } from "../../fields/field-set";
import { LAST_APPLIED_PATH, type Owner } from "../../fields/managed-fields";
import { spell } from "../../fields/path";
import { managersOf } from "../../findings/finding";
import { describeIdentity, type Identity } from "../../findings/identity";
import type { ApplyOptions } from "../../managers/applier";
import { KUBECTL_CLIENT_SIDE } from "../../managers/client-side-entries";
import { isKubectlRecord } from "../../managers/live-deployer";
import { isClientSideEntry } from "../../predict/client-side/last-applied";
import { predictServerSide } from "../../predict/server-side/server-side";
import { inTurns, UNATTENDED } from "../../system/jobs";
import { refusalOf } from "../apply/apply";
import { optionsForWriting } from "../apply/write-policy";
import { UsageError } from "../errors";
import { readLive } from "../named-object";
import type { Plan, Refusal } from "../plan";
import { planReassignment, transferOwnership } from "./ownership-patch";

export interface Migration {
  readonly plans: (Plan | Refusal)[];
  /** Objects that do not exist or have no client-side owner. */
  readonly untouched: string[];
}

/** Client-side ownership becomes the manager's. No value changes. */
export async function planMigrate(
  cluster: Cluster,
  items: readonly Item[],
  options: ApplyOptions,
  job = UNATTENDED,
): Promise<Migration> {
  const serverSide = optionsForWriting(items, { ...options, mode: "server-side" }, cluster.origin);
  const checked = await checkItems(cluster, items, serverSide);
  const hasNothingToMigrate = ({ analysis }: Checked): boolean =>
    hasApply(analysis) && !analysis.apply.target.owners.some(isClientSideEntry);
  return {
    plans: await inTurns(
      job,
      { message: "Dry-running" },
      checked.filter((item) => !hasNothingToMigrate(item) && !item.analysis?.request.dependsOnInput),
      (item) => planOne(cluster, item),
    ),
    untouched: checked
      .filter(hasNothingToMigrate)
      .flatMap(({ analysis }) => (analysis ? [describeIdentity(analysis.identity)] : [])),
  };
}

/** The same for an object with no file. Only kubectl's entries are migrated, since another tool may still use its own. */
export function planLiveMigration(cluster: Cluster, identity: Identity, manager: string): Promise<Plan> {
  const outlook =
    "Its next server-side apply deletes the fields that are not in its file, and the last-applied annotation.";
  return planReassignment(
    cluster,
    () => readLive(cluster, identity),
    manager,
    (object, owners) => {
      const leaving = owners.filter(isKubectlRecord);
      if (leaving.length === 0)
        throw new UsageError("It has no client-side owner any more, so there is nothing to migrate.");
      return {
        owners: transferOwnership(object, owners, leaving, manager),
        notes: [migrationNote(manager, leaving, outlook)],
      };
    },
  );
}

export function requireServerSideName(manager: string): void {
  if (manager === KUBECTL_CLIENT_SIDE)
    throw new UsageError(
      `${quoted(manager)} never applies server-side. Name the manager that will apply server-side, or omit the manager to use the default.`,
    );
}

function migrationNote(manager: string, leaving: readonly Owner[], outlook: string): string {
  const names = listOf(managersOf(leaving).map(quoted));
  return `${quoted(manager)} takes over from ${names}. No value changes now. ${outlook}`;
}

async function planOne(cluster: Cluster, checked: Checked): Promise<Plan | Refusal> {
  const apply = applyOf(checked.analysis);
  const invalid = findingsOfItem(checked).filter(({ code }) => code === "invalid");
  if (!apply || invalid.length > 0) return refusalOf(checked, invalid.length > 0 ? invalid : findingsOfItem(checked));
  const { manager } = apply.applier;
  try {
    requireServerSideName(manager);
    return await planReassignment(
      cluster,
      () => readLive(cluster, apply.identity),
      manager,
      (object, owners) => {
        const leaving = owners.filter(isClientSideEntry);
        const migrated = transferOwnership(object, owners, leaving, manager);
        // The annotation is meant to go too. A stand-in owner keeps it out of the losses that are listed.
        const standIn: Owner = {
          manager: "",
          operation: "Update",
          subresource: "",
          apiVersion: apply.identity.apiVersion,
          fields: setOf(LAST_APPLIED_PATH),
        };
        const next = predictServerSide(
          apply.manifest,
          { ...object.target, live: object.live, owners: [...migrated, standIn] },
          manager,
        );
        const losses = next.kind === "merged" ? next.removals.map(spell) : undefined;
        const outlook = !losses
          ? "What its next apply deletes cannot be predicted; look at a diff first."
          : losses.length > 0
            ? `Its next apply deletes the fields that are not in the file: ${losses.join(", ")}, and the last-applied annotation.`
            : "Its next apply of this file deletes only the last-applied annotation.";
        return { owners: migrated, notes: [migrationNote(manager, leaving, outlook)] };
      },
    );
  } catch (error) {
    if (!(error instanceof UsageError || error instanceof ClusterError)) throw error;
    return {
      kind: "refused",
      subject: describeIdentity(apply.identity),
      forFinding: false,
      reasons: [error],
      item: checked,
    };
  }
}
