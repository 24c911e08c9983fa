import { hasApply } from "../check/analysis";
import { checkItems, type Checked, type Item } from "../check/check";
import type { Cluster } from "../cluster/cluster";
import { attempt, ClusterError } from "../cluster/failure";
import { stringAt, type JsonObject } from "../fields/json";
import type { ApplyContext } from "../findings/apply-context";
import type { ApplyOptions } from "../managers/applier";
import { confirm, withFailure, type Confirmed } from "./confirm";
import { sameButForStatus } from "./effects";
import { hasStatus } from "./plan";

/** An object with the server's answer, taken from one and the same state of it. */
export interface Previewed extends Omit<Confirmed, "analysis"> {
  readonly checked: Checked;
  /** The prediction before the dry run. */
  readonly local: Checked;
}

const MAX_ATTEMPTS = 10;

/** Reads, predicts and dry-runs every item. `check --server`, Confirm with Server, diffs and writes all start here. */
export async function dryRunAll(
  cluster: Cluster,
  items: readonly Item[],
  options: ApplyOptions,
  onProgress?: () => void,
): Promise<Previewed[]> {
  const checked = await checkItems(cluster, items, options);
  return Promise.all(checked.map((item) => dryRunOne(cluster, item).finally(onProgress)));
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
    local = (await checkItems(cluster, [local], analysis.request.options))[0] ?? local;
  }
  return { checked: local, local };
}

/** If someone wrote between the read and the dry run, their change would be shown as part of this apply. */
async function isFromSameState(
  cluster: Cluster,
  { ref, target: { live } }: ApplyContext,
  result: JsonObject,
): Promise<boolean> {
  const versionOf = (object: JsonObject | undefined): string => stringAt(object, "metadata", "resourceVersion") ?? "";
  if (versionOf(result) === versionOf(live)) return true;
  const now = await attempt(cluster.getOne(ref));
  return (
    live !== undefined &&
    now !== undefined &&
    !(now instanceof ClusterError) &&
    sameButForStatus(live, now, hasStatus(ref))
  );
}
