import { groupBy } from "../base/groups";
import { perObject } from "../base/memo";
import { ago, shortListOf } from "../base/wording";
import { hasApply, outcomeOf, type Analysis } from "../check/analysis";
import { findingsOfItem, verdictOfItem, type Checked } from "../check/check";
import type { Facts } from "../check/facts";
import { changesTo } from "../check/plan/object-plan";
import type { LiveObjectResult } from "../check/report/result";
import { uncheckedIn } from "../check/report/unchecked";
import type { Origin } from "../cluster/reader";
import { describeIdentity, kindAndName, type Identity } from "../fields/identity";
import type { Finding, Verdict } from "../findings/finding";
import { countsOf, severityOf } from "../findings/registry";
import { describeApplier } from "../managers/applier";
import type { Unchecked } from "../sources/unchecked";
import { checkedInAll, isLookingUp, type RenderState } from "../workspace/open-file";
import type { WorkspaceState } from "../workspace/state";
import type { Status } from "./answers";

function judgementsOf(
  items: readonly Checked[],
  pruned: readonly LiveObjectResult[],
): { findings: Finding[]; verdicts: Set<Verdict> } {
  const findings = [...items.flatMap(findingsOfItem), ...pruned.flatMap((result) => result.findings)];
  return { findings, verdicts: new Set([...items.map(shownVerdictOf), ...pruned.map(({ verdict }) => verdict)]) };
}

const changesOnlyOwners = perObject((analysis: Analysis): boolean => {
  const stored = outcomeOf(analysis)?.stored;
  return hasApply(analysis) && stored !== undefined && changesTo(analysis, stored).length === 0;
});

/** An object whose values are those of the file is in sync, even if an apply would record another owner. */
export function shownVerdictOf(item: Checked): Verdict {
  const { analysis } = item;
  return analysis?.verdict === "update" && changesOnlyOwners(analysis) ? "unchanged" : verdictOfItem(item);
}

/** Names an object by its kind and name, and by its namespace only where one of the others would read the same. */
export function namerAmong(items: readonly Checked[]): (identity: Identity) => string {
  const namesakes = groupBy(
    items.flatMap(({ analysis }) => analysis?.identity ?? []),
    kindAndName,
  );
  return (identity) =>
    namesakes.get(kindAndName(identity))?.some(({ namespace }) => namespace !== identity.namespace)
      ? describeIdentity(identity)
      : kindAndName(identity);
}

/** A few words on what an apply of these items would do. */
export function summarize(
  items: readonly Checked[],
  pruned: readonly LiveObjectResult[] = [],
  leftOut: readonly Unchecked[] = [],
): string {
  const { findings, verdicts } = judgementsOf(items, pruned);
  const counts = countsOf(findings);
  if (isLookingUp(items)) return "checking…";
  if (verdicts.has("unknown")) return [...counts, "unknown"].join(", ");
  if (uncheckedIn(items, leftOut).length > 0) return [...counts, "partly unchecked"].join(", ");
  if (counts.length > 0) return counts.join(", ");
  if (verdicts.size === 1 && !verdicts.has("update")) return verdicts.has("create") ? "new" : "unchanged";
  return "no conflicts";
}

/** The gravest thing to say about these items. */
export function outlookOf(
  items: readonly Checked[],
  pruned: readonly LiveObjectResult[] = [],
  isPartlyUnchecked = uncheckedIn(items).length > 0,
): Status["state"] {
  if (isLookingUp(items)) return "loading";
  const { findings, verdicts } = judgementsOf(items, pruned);
  const severities = new Set(findings.map(severityOf));
  if (severities.has("error")) return "problems";
  if (verdicts.size === 0 || verdicts.has("unknown") || isPartlyUnchecked) return "unknown";
  return severities.has("warning") ? "warnings" : "clean";
}

/** When the newest of the data that shows its age was read. Undefined if watches keep all of it current. */
export function latestAgedRead({ files }: WorkspaceState): number | undefined {
  let latest: number | undefined;
  for (const { analysis } of [...files.values()].flatMap(checkedInAll)) {
    const { origin, facts } = analysis?.request ?? {};
    const polled = facts?.kind === "known" ? facts.age?.readAt : undefined;
    const readAt = origin?.recordedAt === undefined ? polled : Date.parse(origin.recordedAt);
    if (readAt !== undefined && readAt > (latest ?? 0)) latest = readAt;
  }
  return latest;
}

/** How old the data is, wherever no watch keeps it current. */
export function ageNote({ request: { origin, facts } }: Analysis, now: number): string | undefined {
  return ageOfFacts(facts, origin, now);
}

export function ageOfFacts(facts: Facts | undefined, origin: Origin, now: number): string | undefined {
  if (origin.recordedAt !== undefined) return `snapshot from ${ago(Date.parse(origin.recordedAt), now)}`;
  const age = facts?.kind === "known" ? facts.age : undefined;
  return age && `${age.problem === undefined ? "read" : "connection lost, last read"} ${ago(age.readAt, now)}`;
}

/** Such as "1 conflict as ci". */
export function summarizeRender(render: RenderState): string {
  if (render.kind !== "rendered") return render.kind === "failed" ? "unknown" : "checking…";
  const isEmpty = render.located.length + render.pruned.length === 0;
  if (isEmpty && render.build.unchecked?.length) return "not checked";
  const appliers = new Set(
    render.checked.flatMap(({ analysis }) => (analysis ? describeApplier(analysis.applier) : [])),
  );
  const summary = summarize(render.checked, render.pruned, render.build.unchecked);
  return `${summary}${appliers.size > 0 ? ` as ${shortListOf([...appliers], 1, "others")}` : ""}`;
}
