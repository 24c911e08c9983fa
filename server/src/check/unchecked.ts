import { fieldPath } from "../fields/path";
import { plainText, quoted } from "../fields/wording";
import { writtenAt } from "../findings/apply-context";
import type { Unchecked } from "../sources/source";
import { hasApply, type ApplyAnalysis } from "./analysis";
import type { Checked } from "./check";
import type { Gap } from "./facts";

/** What was not looked at for these items, each thing once. */
export function uncheckedIn(items: readonly Checked[]): Unchecked[] {
  const all = new Map<string, Unchecked>();
  for (const { analysis, input } of items) {
    for (const unchecked of input.unchecked ?? []) all.set(unchecked.what, unchecked);
    const facts = analysis?.request.facts;
    if (facts?.kind !== "known" || facts.gaps.length === 0 || !hasApply(analysis)) continue;
    for (const gap of facts.gaps) {
      const what = subjectOfGap(gap, analysis);
      if (what !== undefined) all.set(what, { what: plainText(what), reason: plainText(gap.failure.message) });
    }
  }
  return [...all.values()];
}

export function describeUnchecked({ what, reason }: Unchecked): string {
  return `Not checked: ${what}. ${reason}`;
}

/** Undefined where the gap cannot have hidden anything. */
function subjectOfGap({ about }: Gap, { apply, stage }: ApplyAnalysis): string | undefined {
  const { identity, surroundings, target } = apply;
  const namespace = `namespace ${quoted(identity.namespace ?? "")}`;
  if (about === "namespace") return stage === "confirmed" ? undefined : `whether the ${namespace} exists`;
  // A custom resource may keep its replicas anywhere, and the lookup that failed may be the one that says where.
  const maySetReplicas =
    target.schema.custom || writtenAt(apply, fieldPath(...(surroundings.replicas ?? []))) !== undefined;
  return maySetReplicas ? `whether autoscalers scale the workloads in ${namespace}` : undefined;
}
