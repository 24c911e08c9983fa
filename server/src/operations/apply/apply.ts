import { sortedBy } from "../../base/groups";
import { stringifyJson } from "../../base/json";
import { listOf, quoted } from "../../base/wording";
import { applyOf, hasApply, outcomeOf, soleFailureOf, type Analysis } from "../../check/analysis";
import { findingsOfItem, type Checked, type Item } from "../../check/check";
import { writeRankOf } from "../../check/prerequisites";
import { checkItems } from "../../check/run";
import type { Cluster } from "../../cluster/cluster";
import type { ClusterError } from "../../cluster/failure";
import { describeIdentity } from "../../fields/identity";
import { withOwners } from "../../fields/managed-fields";
import { liveAt, type ApplyContext } from "../../findings/apply-context";
import { ownersWhoLose } from "../../findings/clash";
import { isClash, type Finding } from "../../findings/finding";
import { refusalFindings } from "../../findings/refusal";
import { obstacleToWriting } from "../../findings/write-obstacle";
import type { ApplyOptions } from "../../managers/applier";
import { writeBackNote } from "../../managers/wording";
import { inTurns, UNATTENDED } from "../../system/jobs";
import { dryRunAll, isForLackOfObject, type Previewed } from "../dry-run/server-check";
import { refusalFor, type WriteDraft, type Refusal } from "../write-draft";
import { deliveryOf } from "./delivery";
import { acceptedConflicts, type Force } from "./force";
import { optionsForWriting, withoutHooks } from "./write-policy";

/** Dry-runs every item as its deployer would send it. Nothing is written until the drafts are committed. */
export async function draftApply(
  cluster: Cluster,
  items: readonly Item[],
  options: ApplyOptions,
  force: Force,
  job = UNATTENDED,
): Promise<(WriteDraft | Refusal)[]> {
  const forWrite = optionsForWriting(items, options, cluster.origin);
  const ordered = sortedBy(withoutHooks(items), ({ entry }) =>
    entry.type === "object" ? writeRankOf(entry) : Number.MAX_VALUE,
  );
  const all = await dryRunAll(cluster, await checkItems(cluster, ordered, forWrite), job);
  // What the deployer passes over stands in the way of no other object. Alone, it is refused with that reason.
  const sent = all.filter(({ checked }) => !applyOf(checked.analysis)?.target.isLeftAlone);
  const previews = sent.length > 0 ? sent : all;
  const accepted = acceptedConflicts(previews, force);
  return inTurns({ ...UNATTENDED, signal: job.signal }, { message: "" }, previews, (previewed) =>
    toDraft(cluster, previewed, (found) => accepted.has(found)),
  );
}

export function refusalOf(checked: Checked, blocking: readonly Finding[], failure?: ClusterError): Refusal {
  const subject = checked.analysis ? describeIdentity(checked.analysis.identity) : "An unreadable document";
  const reasons =
    blocking.length > 0 ? blocking : [{ message: failure?.message ?? "The server did not complete a dry run." }];
  const forFinding = blocking.some(({ code }) => code !== "unknown");
  return { kind: "refused", subject, forFinding, reasons, item: checked, checked };
}

async function toDraft(
  cluster: Cluster,
  { checked, answer, failure }: Previewed,
  isAccepted: (found: Finding) => boolean,
): Promise<WriteDraft | Refusal> {
  const { analysis } = checked;
  const obstacle = hasApply(analysis) ? obstacleToWriting(analysis.apply) : undefined;
  if (analysis && obstacle) return refusalFor(analysis.identity, obstacle, checked);
  const findings = findingsOfItem(checked);
  const blocking = findings.filter(
    (found) => found.code === "invalid" || found.code === "unknown" || (isClash(found) && !isAccepted(found)),
  );
  if (!hasApply(analysis) || blocking.length > 0 || failure) return refusalOf(checked, blocking, failure);
  const { apply } = analysis;
  const outcome = outcomeOf(analysis);
  if (answer?.refusal) {
    // Only with its conflicts forced does the apply get as far as this refusal.
    const hidden = refusalFindings(apply, outcome?.result ?? apply.manifest, answer.refusal);
    return refusalOf({ ...checked, analysis: { ...analysis, findings: hidden, verdict: "invalid" } }, hidden);
  }
  const after = answer?.result ?? (outcome && withOwners(outcome.result, outcome.owners));
  if (!after) return refusalOf(checked, []);
  const delivery = answer ? await deliveryOf(cluster, apply, after, findings) : { after, send: sendWithoutDryRun };
  if ("message" in delivery) return refusalFor(analysis.identity, delivery, checked);
  const forced = findings.filter(isClash);
  const consequences = findings
    .filter((found) => isClash(found) || found.code === "removal")
    .map(
      ({ code, path, steps, managers }) =>
        `${code} ${path} ${managers.toSorted().join()} ${isClash({ code }) && steps ? stringifyJson(liveAt(apply, steps) ?? null) : ""}`,
    );
  return {
    kind: "ready",
    ref: apply.ref,
    manager: apply.applier.manager,
    before: apply.target.live,
    ...delivery,
    source: answer ? "server" : "local",
    notes: [
      ...forced.map((found) => takeOverNote(apply, found)),
      ...(answer ? [] : ["This is the local prediction; the dry run follows once the objects before it exist."]),
    ],
    consequences,
    checked,
    renew: async () => {
      const isShown = ({ path, managers }: Finding): boolean =>
        forced.some((found) => found.path === path && managers.every((name) => found.managers.includes(name)));
      return toDraft(cluster, await awaitDependencies(cluster, checked, analysis), isShown);
    },
  };
}

function sendWithoutDryRun(): never {
  throw new Error("A local preview has to be renewed with a dry run before it is sent.");
}

function takeOverNote(apply: ApplyContext, found: Finding): string {
  const losers = listOf(found.managers.map(quoted));
  return `${quoted(apply.applier.manager)} takes ${found.path} from ${losers}. ${writeBackNote(ownersWhoLose(apply, found))}`;
}

/** Dry-runs one item again. What was just written takes a moment to be served, or to be seen by admission. */
async function awaitDependencies(cluster: Cluster, item: Checked, { request }: Analysis): Promise<Previewed> {
  for (let attempts = 1; ; attempts++) {
    const checked = await checkItems(cluster, [item], request.options);
    const [previewed = { checked: item, local: item }] = await dryRunAll(cluster, checked);
    const { analysis } = previewed.checked;
    const mayBeOutdated = applyOf(analysis)?.target.schema.custom === true || isForLackOfObject(previewed.answer);
    const mayCatchUp =
      soleFailureOf(analysis)?.kind === "unknown-kind" ||
      (analysis?.verdict === "invalid" && mayBeOutdated && attempts < 8);
    if (!request.dependsOnInput || !mayCatchUp || attempts === 40) return previewed;
    await cluster.clock.sleep(250);
    await cluster.refreshKinds(true);
  }
}
