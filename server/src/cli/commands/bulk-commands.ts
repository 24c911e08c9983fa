import { count, shortListOf } from "../../base/wording";
import { describeIdentity } from "../../fields/identity";
import { describeOwnershipChange } from "../../operations/effects";
import { UsageError } from "../../operations/errors";
import { planBulk, type BulkPlan, type OwnerChange } from "../../operations/ownership/bulk";
import { namedScopes } from "../../operations/ownership/live-selection";
import { ownershipChangesOf, subjectOf, type Plan } from "../../operations/plan";
import { connect } from "../connection";
import { choiceOf, type Flags } from "../flags";
import { headline, print, terminalSafe, withProgress, wrap } from "../terminal";
import { runWrite } from "../write-flow";

const MAX_SPARED = 3;

/** `migrate --live`, and `retire` of a selection. */
export async function bulkCommand(names: readonly string[], change: OwnerChange, flags: Flags): Promise<number> {
  if (names.length === 0)
    throw new UsageError("Name the live objects as TYPE or TYPE/NAME, such as configmaps or deployment/web.");
  const cluster = connect(flags);
  const scopes = await namedScopes(cluster, choiceOf(names, flags));
  const preview = async (): Promise<BulkPlan["plans"]> => {
    const bulk = await withProgress((job) => planBulk(cluster, scopes, change, job));
    print(leftAloneText(bulk, change));
    return bulk.plans;
  };
  return runWrite(cluster, flags, preview, { summarize: previewText, toFinish: "Run the command again to finish." });
}

function leftAloneText({ plans, passedOver, spared }: BulkPlan, change: OwnerChange): string[] {
  if (plans.length + passedOver + spared.length === 0) return ["No object matches."];
  const why =
    change.verb === "migrate-live"
      ? "with no client-side owner"
      : change.into === change.manager
        ? "with no entry to move or to merge"
        : `without the manager "${change.manager}"`;
  const others = spared.map(({ identity, deployer }) => `${describeIdentity(identity)} (${deployer})`);
  return [
    ...(passedOver > 0 ? [`Skipped ${count(passedOver, "object")} ${why}.`] : []),
    ...(others.length > 0
      ? [`Skipped ${count(others.length, "object")} with another deployer: ${shortListOf(others, MAX_SPARED)}.`]
      : []),
  ].map(terminalSafe);
}

/** One line for each object, and each note once. */
function previewText(plans: readonly Plan[]): string[] {
  const lineOf = (plan: Plan): string => {
    const changes = ownershipChangesOf(plan).map(
      (change) => `${describeOwnershipChange(change)} (${count(change.paths.length, "field")})`,
    );
    return `${headline(subjectOf(plan))}: ${terminalSafe(changes.join("; ") || "every field keeps its owner")}`;
  };
  const notes = new Set(plans.flatMap((plan) => plan.notes));
  return [...plans.map(lineOf), "", ...[...notes].flatMap((note) => wrap(terminalSafe(note), "")), ""];
}
