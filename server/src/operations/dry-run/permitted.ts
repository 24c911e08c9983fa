// A plan asks the server about the objects that change, where the user may. Read access alone is no failure.
import { cached } from "../../base/memo";
import { count } from "../../base/wording";
import { hasApply } from "../../check/analysis";
import type { Checked } from "../../check/check";
import { collectionPath } from "../../cluster/api-paths";
import { isCluster, type Cluster } from "../../cluster/cluster";
import { attempt, ClusterError } from "../../cluster/failure";
import type { Permission } from "../../cluster/live/access-review";
import type { ClusterReader } from "../../cluster/reader";
import type { Job } from "../../system/jobs";
import { dryRunAll } from "./server-check";

/** Whether the deploy sends something that the server has not seen. */
export function awaitsServer({ analysis }: Checked): boolean {
  return analysis !== undefined && analysis.stage !== "confirmed" && analysis.verdict !== "unchanged";
}

/** The same items, with the server's answer for each that changes and that the user may dry-run. */
export async function confirmWherePermitted(
  reader: ClusterReader,
  checked: readonly Checked[],
  job: Job,
): Promise<readonly Checked[]> {
  if (!isCluster(reader)) return checked;
  const changing = checked.filter(awaitsServer);
  const mayDryRun = await Promise.all(changing.map(permissionLookup(reader)));
  const asked = changing.filter((_, index) => mayDryRun[index]);
  const answers = await dryRunAll(reader, asked, job);
  const confirmed = new Map(asked.map((item, index) => [item, answers[index]]));
  return checked.map((item) => {
    const answer = confirmed.get(item);
    return !answer || answer.failure?.kind === "forbidden" ? item : answer.checked;
  });
}

/** Asking first keeps a reader's manifests off the wire, and a refused write for each out of the audit log. */
function permissionLookup(cluster: Cluster): (item: Checked) => Promise<boolean> {
  const reviews = new Map<string, Promise<Permission | ClusterError>>();
  return async ({ analysis }) => {
    const facts = analysis?.request.facts;
    if (!facts?.ref) return false;
    const { ref } = facts;
    const verb = facts.kind === "known" && !facts.live ? "create" : "patch";
    const review = (): Promise<Permission | ClusterError> => attempt(cluster.permissionFor(verb, ref));
    const permission = await cached(reviews, `${verb} ${collectionPath(ref)}`, review);
    // If the review fails, the dry run itself tells.
    return permission instanceof ClusterError || permission === "all" || permission.names.includes(ref.name);
  };
}

export function describeUnasked(checked: readonly Checked[]): string[] {
  const unasked = checked.filter(awaitsServer).flatMap(({ analysis }) => (hasApply(analysis) ? analysis.request : []));
  if (unasked.length === 0) return [];
  const because = unasked.some(({ origin }) => origin.recordedAt !== undefined)
    ? "a snapshot cannot answer a dry run"
    : unasked.every(({ dependsOnInput }) => dependsOnInput)
      ? "a dry run has to wait for an earlier step of the deploy"
      : "no dry run was permitted or possible";
  return [`Webhooks, policies and quotas were not asked about ${count(unasked.length, "object")}, because ${because}.`];
}
