import { applyOf, hasApply, outcomeOf, soleFailureOf, type Analysis } from "../check/analysis";
import { findingsOfItem, type Checked, type Item } from "../check/check";
import { isCrd, isNamespace } from "../check/dependencies";
import type { Cluster } from "../cluster/cluster";
import type { ClusterError } from "../cluster/failure";
import { has } from "../fields/field-set";
import { stringifyJson } from "../fields/json";
import { withOwners } from "../fields/managed-fields";
import { listOf, quoted } from "../fields/wording";
import { liveAt, type ApplyContext } from "../findings/apply-context";
import { isClash, type Finding } from "../findings/finding";
import { describeIdentity } from "../findings/identity";
import { refusalFindings } from "../findings/refusal";
import type { Message } from "../findings/remedy";
import { obstacleToWriting } from "../findings/write-obstacle";
import type { ApplyOptions } from "../managers/applier";
import { writeBackNote } from "../managers/wording";
import { deliveryOf } from "./delivery";
import { acceptedConflicts, type Force } from "./force";
import type { Plan, Refusal } from "./plan";
import { dryRunAll, type Previewed } from "./server-check";
import { optionsForWriting } from "./write-policy";

/** Namespaces and CRDs go first, since other objects need them. */
export function inWriteOrder(items: readonly Item[]): Item[] {
  const isFoundation = ({ entry }: Item): boolean => entry.type === "object" && (isNamespace(entry) || isCrd(entry));
  return [...items.filter(isFoundation), ...items.filter((item) => !isFoundation(item))];
}

/** Dry-runs every item as its deployer would send it. Nothing is written until the plans are committed. */
export async function planApply(
  cluster: Cluster,
  items: readonly Item[],
  options: ApplyOptions,
  force: Force,
  onProgress?: () => void,
): Promise<(Plan | Refusal)[]> {
  const forWrite = optionsForWriting(items, options, cluster.origin);
  const all = await dryRunAll(cluster, inWriteOrder(items), forWrite, onProgress);
  // What the deployer passes over stands in the way of no other object. Alone, it is refused with that reason.
  const sent = all.filter(({ checked }) => !applyOf(checked.analysis)?.target.isLeftAlone);
  const previews = sent.length > 0 ? sent : all;
  const accepted = acceptedConflicts(
    previews.map(({ checked }) => checked),
    force,
  );
  return Promise.all(previews.map((previewed) => toPlan(cluster, previewed, (found) => accepted.has(found))));
}

export function refusalOf(checked: Checked, blocking: readonly Finding[], failure?: ClusterError): Refusal {
  const subject = checked.analysis ? describeIdentity(checked.analysis.identity) : "An unreadable document";
  const reasons = blocking.length > 0 ? blocking : [{ message: failure?.message ?? "The server gave no dry run." }];
  return { kind: "refused", subject, forFinding: blocking.some(({ code }) => code !== "unknown"), reasons, checked };
}

/** A refusal that no finding explains. */
function refusalFor({ identity }: Analysis, reason: Message): Refusal {
  return { kind: "refused", subject: describeIdentity(identity), forFinding: false, reasons: [reason] };
}

async function toPlan(
  cluster: Cluster,
  { checked, answer, failure }: Previewed,
  isAccepted: (found: Finding) => boolean,
): Promise<Plan | Refusal> {
  const { analysis } = checked;
  const obstacle = hasApply(analysis) ? obstacleToWriting(analysis.apply) : undefined;
  if (analysis && obstacle) return refusalFor(analysis, obstacle);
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
  if ("message" in delivery) return refusalFor(analysis, delivery);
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
      return toPlan(cluster, await awaitDependencies(cluster, checked, analysis), isShown);
    },
  };
}

function sendWithoutDryRun(): never {
  throw new Error("A local preview has to be renewed with a dry run before it is sent.");
}

function takeOverNote({ applier, target }: ApplyContext, { path, steps, managers }: Finding): string {
  const owners = target.owners.filter(
    (owner) => managers.includes(owner.manager) && (!steps || has(owner.fields, steps)),
  );
  return `${quoted(applier.manager)} takes ${path} from ${listOf(managers.map(quoted))}. ${writeBackNote(owners)}`;
}

/** Dry-runs one item again. A CRD that was just written takes a moment to be served with its new schema. */
async function awaitDependencies(cluster: Cluster, item: Checked, { request }: Analysis): Promise<Previewed> {
  for (let attempts = 1; ; attempts++) {
    const [previewed = { checked: item, local: item }] = await dryRunAll(cluster, [item], request.options);
    const { analysis } = previewed.checked;
    const mayCatchUp =
      soleFailureOf(analysis)?.kind === "unknown-kind" ||
      (analysis?.verdict === "invalid" && applyOf(analysis)?.target.schema.custom === true && attempts < 8);
    if (!request.dependsOnInput || !mayCatchUp || attempts === 40) return previewed;
    await cluster.clock.sleep(250);
    await cluster.refreshKinds(true);
  }
}
