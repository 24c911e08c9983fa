import { plainText, quoted, shortListOf } from "../../base/wording";
import { fieldPath, shortName, topmost } from "../../fields/path";
import { isHidden, safePath, writtenAt, type ApplyContext } from "../../findings/apply-context";
import { isOpaque } from "../../findings/uncertainties";
import { unreproducedFields } from "../../predict/reproduction";
import type { Unchecked } from "../../sources/source";
import { hasApply, type ApplyAnalysis } from "../analysis";
import type { Checked } from "../check";
import type { Gap } from "../facts";

/** What was not looked at for these items, each thing once. */
export function uncheckedIn(items: readonly Checked[], others: readonly Unchecked[] = []): Unchecked[] {
  const ofSources = new Map<string, Unchecked>(others.map(({ what, reason }) => [what, { what, reason }]));
  for (const { input } of items)
    for (const unchecked of input.unchecked ?? []) ofSources.set(unchecked.what, unchecked);
  return [...ofSources.values(), ...doubtfulValues(items), ...lookupGapsIn(items)];
}

/** What was not looked at because a lookup beside an object's own failed. */
export function lookupGapsIn(items: readonly Checked[]): Unchecked[] {
  const all = new Map<string, Unchecked>();
  for (const { analysis } of items) {
    const facts = analysis?.request.facts;
    if (facts?.kind !== "known" || facts.gaps.length === 0 || !hasApply(analysis)) continue;
    for (const gap of facts.gaps) {
      const what = subjectOfGap(gap, analysis);
      if (what !== undefined) all.set(what, { what: plainText(what), reason: plainText(gap.failure.message) });
    }
  }
  return [...all.values()];
}

const MAX_NAMED_FIELDS = 3;

/** Where a source cannot vouch for its values, a render that departs from what is deployed suggests wrong ones. */
function doubtfulValues(items: readonly Checked[]): Unchecked[] {
  const doubtful = items.filter(({ input }) => input.valuesAdvice !== undefined);
  const fields = doubtful.flatMap(({ analysis }) => (hasApply(analysis) ? describeUnreproduced(analysis.apply) : []));
  if (fields.length === 0) return [];
  const reason = `The rendered chart does not reproduce what the last deploy set in ${shortListOf(fields, MAX_NAMED_FIELDS, "more fields")}. Unless you changed that yourself, these are probably not the values that the release was deployed with. ${doubtful[0]?.input.valuesAdvice ?? ""}`;
  return [{ what: "whether these are the release's values", reason: plainText(reason) }];
}

function describeUnreproduced(apply: ApplyContext): string[] {
  const { manifest, target, applier, identity, origin } = apply;
  const paths = unreproducedFields(manifest, target, applier.manager).filter(
    // A snapshot holds no Secret values to compare with.
    (path) => !isOpaque(apply, path) && !(origin.recordedAt !== undefined && isHidden(apply, path)),
  );
  return topmost(paths).map((path) => `${shortName(safePath(apply, path))} of ${identity.kind}/${identity.name}`);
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
