import type { JsonObject } from "../../base/json";
import { hasApply } from "../../check/analysis";
import type { Checked } from "../../check/check";
import { refersToNew } from "../../check/prerequisites";
import { checkItems } from "../../check/run";
import type { Cluster } from "../../cluster/cluster";
import { attempt, ClusterError, unlessFailed } from "../../cluster/failure";
import { hasStatus } from "../../cluster/reader";
import { resourceVersionOf } from "../../fields/identity";
import type { ApplyContext } from "../../findings/apply-context";
import type { DryRun } from "../../findings/rule";
import { inTurns, UNATTENDED } from "../../system/jobs";
import { sameButForStatus } from "../effects";
import { confirm, withFailure, type Confirmed } from "./confirm";

/** An object with the server's answer, taken from one and the same state of it. */
export interface Previewed extends Omit<Confirmed, "analysis"> {
  readonly checked: Checked;
  /** The prediction before the dry run. */
  readonly local: Checked;
}

const MAX_ATTEMPTS = 10;

/** Dry-runs every item that was just checked. `check --server`, Confirm with Server, diffs and writes all do this. */
export async function dryRunAll(cluster: Cluster, checked: readonly Checked[], job = UNATTENDED): Promise<Previewed[]> {
  const previews = await inTurns(job, { message: "Dry-running" }, checked, (item) => dryRunOne(cluster, item));
  return previews.map((previewed, index) => postponed(previewed, checked, index) ?? previewed);
}

/** An object that is refused for lack of an earlier one of the input keeps its local prediction until that one exists. */
function postponed({ local, answer }: Previewed, all: readonly Checked[], index: number): Previewed | undefined {
  const { analysis } = local;
  if (!analysis || !isForLackOfObject(answer)) return undefined;
  const isLacking = ({ analysis: earlier }: Checked): boolean =>
    earlier !== undefined && refersToNew(analysis, earlier) && answer.refusal.message.includes(earlier.identity.name);
  if (!all.slice(0, index).some(isLacking)) return undefined;
  const waiting = { ...local, analysis: { ...analysis, request: { ...analysis.request, dependsOnInput: true } } };
  return { checked: waiting, local: waiting };
}

/** Admission has no reason code for an object that it cannot find, only these words. */
export function isForLackOfObject(answer: DryRun | undefined): answer is DryRun & { readonly refusal: ClusterError } {
  return /\b(not|was) found\b/.test(answer?.refusal?.message ?? "");
}

async function dryRunOne(cluster: Cluster, first: Checked): Promise<Previewed> {
  let local = first;
  for (let attempts = 1; local.analysis; attempts++) {
    const { analysis, answer, failure } = await confirm(cluster, local.analysis, first.analysis);
    if (!answer?.result || !hasApply(analysis) || (await isFromSameState(cluster, analysis.apply, answer.result)))
      return { checked: { ...local, analysis }, local, answer, failure };
    if (attempts === MAX_ATTEMPTS) {
      const restless = new ClusterError("server-error", "The object keeps changing on the cluster. Try again.");
      const unconfirmed = hasApply(local.analysis) ? withFailure(local.analysis, restless) : local.analysis;
      return { checked: { ...local, analysis: unconfirmed }, local, failure: restless };
    }
    local = { ...local, ...(await checkItems(cluster, [local], analysis.request.options))[0] };
  }
  return { checked: local, local };
}

/** If someone wrote between the read and the dry run, their change would be shown as part of this apply. */
async function isFromSameState(
  cluster: Cluster,
  { ref, target: { live } }: ApplyContext,
  result: JsonObject,
): Promise<boolean> {
  if (resourceVersionOf(result) === resourceVersionOf(live)) return true;
  const now = unlessFailed(await attempt(cluster.getOne(ref)));
  return live !== undefined && now !== undefined && sameButForStatus(live, now, hasStatus(ref));
}
