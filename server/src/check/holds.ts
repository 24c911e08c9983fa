// When the changes of a source happen, those that it holds back, and the objects that its deployer never sends.
import { ClusterError, isOptionalFailure } from "../cluster/failure";
import { notApplied } from "../findings/codes/not-applied";
import type { Build, Hold } from "../sources/source";
import { hasApply, hookOf, soleFailureOf } from "./analysis";
import { findingsOfItem, withFinding, type Checked, type FactsFor } from "./check";
import { doomedBy } from "./deletions/prune";
import type { LiveObjectResult } from "./report/result";

export function holdsOf(build: Build, factsFor: FactsFor): Hold[] {
  const { holds = [], pruning } = build;
  const waiting = pruning?.waitsFor ? doomedBy(build, factsFor) : [];
  return [
    ...holds,
    ...waiting.flatMap(({ live }) => (live instanceof ClusterError ? [] : (pruning?.waitsFor?.(live) ?? []))),
  ];
}

export function timeOfChanges(
  { when, whenUnnoticed }: Build,
  holds: readonly Hold[],
  checked: readonly Checked[],
  pruned: readonly LiveObjectResult[],
): string | undefined {
  const isNoticed = ({ analysis }: Checked): boolean =>
    !hasApply(analysis) ||
    (analysis.verdict !== "unchanged" && !hookOf(analysis.request) && !analysis.apply.isUnnoticed?.());
  const isStarted = whenUnnoticed === undefined || pruned.some((one) => one.when === when) || checked.some(isNoticed);
  return holds.find(({ until }) => until)?.until ?? (isStarted ? when : whenUnnoticed);
}

export function withHolds(checked: readonly Checked[], holds: readonly Hold[]): Checked[] {
  const held = (item: Checked): Checked => {
    const hold = holds.find((one) => isHeldBy(one, item));
    return hold ? withFinding(item, notApplied(hold.because)) : item;
  };
  return (holds.length > 0 ? checked.map(held) : checked).filter(isWorthReporting);
}

function isHeldBy({ concerns }: Hold, { entry, analysis }: Checked): boolean {
  if (entry.type !== "object" || !hasApply(analysis)) return false;
  return concerns ? concerns(entry.value) : analysis.verdict !== "unchanged" && !hookOf(analysis.request);
}

/** An object that the deployer does not send is told of only if it differs. To read it is an optional permission. */
function isWorthReporting(item: Checked): boolean {
  if (!item.input.isWithheld) return true;
  const failure = soleFailureOf(item.analysis);
  return failure
    ? !isOptionalFailure(failure)
    : hasApply(item.analysis) && (item.analysis.verdict !== "unchanged" || findingsOfItem(item).length > 0);
}
