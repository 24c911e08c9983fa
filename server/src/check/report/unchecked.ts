import { distinctBy, groupBy } from "../../base/groups";
import { equal } from "../../base/json";
import { perObject } from "../../base/memo";
import { plainText, quoted, shortListOf } from "../../base/wording";
import { describeIdentity } from "../../fields/identity";
import { fieldPath, shortName, topmost } from "../../fields/path";
import { isHidden, safePath, writtenAt, type ApplyContext } from "../../findings/apply-context";
import { isOpaque } from "../../findings/uncertainties";
import { unreproducedFields } from "../../predict/reproduction";
import { generatesDefinitions } from "../../sources/registry";
import type { Build } from "../../sources/source";
import type { Unchecked } from "../../sources/unchecked";
import { hasApply, hookOf, outcomeOf, soleFailureOf, type Analysis, type ApplyAnalysis } from "../analysis";
import type { Checked } from "../check";
import type { Gap } from "../facts";

/** What was not looked at for these items, each thing once. */
export function uncheckedIn(items: readonly Checked[], others: readonly Unchecked[] = []): Unchecked[] {
  const byInput = [
    ...groupBy(
      items.filter(({ input }) => input.unchecked?.length),
      ({ input }) => input,
    ),
  ].flatMap(([{ source, unchecked = [] }, own]) =>
    unchecked
      .filter(({ needsChange }) => !needsChange || own.some(isChanged))
      .map((one): Unchecked => ({ ...one, of: source })),
  );
  // What stops every object is said once, by the objects.
  const special = items.filter(({ analysis }) => analysis && mayLeaveGap(analysis));
  const general = new Set(special.flatMap(({ analysis }) => generalFailureOf(analysis) ?? []));
  const all = [...others, ...byInput, ...unfollowed(special), ...doubtfulValues(items), ...lookupGapsIn(special)];
  return distinctBy(
    all.filter(({ reason }) => !general.has(reason)),
    ({ what, of }) => `${what} ${of?.path ?? ""} ${of?.label("/") ?? ""}`,
  );
}

/** A keystroke keeps the analyses of the other objects, and so does not look at those again. */
const mayLeaveGap = perObject(
  ({ stage, identity, request: { facts } }: Analysis): boolean =>
    stage !== "predicted" || generatesDefinitions(identity) || (facts?.kind === "known" && facts.gaps.length > 0),
);

/** What a build had to leave out altogether. */
export function uncheckedOfBuild({ source, unchecked = [] }: Build): Unchecked[] {
  return unchecked.map((one) => ({ of: source, ...one }));
}

function isChanged({ analysis }: Checked): boolean {
  return analysis?.verdict !== "unchanged" && !(analysis && hookOf(analysis.request));
}

function generalFailureOf(analysis: Analysis | undefined): string | undefined {
  const failure = soleFailureOf(analysis);
  return failure?.affectsEverything ? failure.message : undefined;
}

/** A change to an object from which a controller makes definitions, in a way that Fieldwise does not follow. */
function unfollowed(items: readonly Checked[]): Unchecked[] {
  return items.flatMap(({ analysis, input }): Unchecked[] => {
    if (!hasApply(analysis) || !generatesDefinitions(analysis.identity)) return [];
    const { manifest, target } = analysis.apply;
    const spec = outcomeOf(analysis)?.result.spec ?? manifest.spec;
    if (equal(spec, target.live?.spec)) return [];
    const what = plainText(`what the change to ${describeIdentity(analysis.identity)} deploys and deletes`);
    const reason =
      "Fieldwise does not expand this kind, and checks only what it has generated so far. Review the change by hand.";
    return [{ cause: "setting", what, reason, of: input.source }];
  });
}

/** What was not looked at because a lookup beside an object's own failed. */
export function lookupGapsIn(items: readonly Checked[]): Unchecked[] {
  const all = new Map<string, Unchecked>();
  for (const { analysis } of items) {
    const facts = analysis?.request.facts;
    if (facts?.kind !== "known" || facts.gaps.length === 0 || !hasApply(analysis)) continue;
    for (const gap of facts.gaps) {
      const what = subjectOfGap(gap, analysis);
      if (what !== undefined)
        all.set(what, { cause: "request", what: plainText(what), reason: plainText(gap.failure.message) });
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
  return [{ cause: "helm-record", what: "whether these are the release's values", reason: plainText(reason) }];
}

function describeUnreproduced(apply: ApplyContext): string[] {
  const { manifest, target, applier, identity, origin } = apply;
  const paths = unreproducedFields(manifest, target, applier.manager).filter(
    // A snapshot holds no Secret values to compare with.
    (path) => !isOpaque(apply, path) && !(origin.recordedAt !== undefined && isHidden(apply, path)),
  );
  return topmost(paths).map((path) => `${shortName(safePath(apply, path))} of ${identity.kind}/${identity.name}`);
}

export function describeUnchecked({ what, reason }: Pick<Unchecked, "what" | "reason">): string {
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
