import { quoted } from "../../base/wording";
import type { ClusterError } from "../../cluster/failure";
import { spellPointer } from "../../fields/differences";
import type { Hint } from "../../managers/hint";
import type { Doubt } from "../../predict/prediction";
import type { Uncertainty } from "../../sources/trace/rendering";
import { findingAt, redactAnswer, type ApplyContext } from "../apply-context";
import { finding, NAME_POINTER, orName, type Finding } from "../finding";
import { explainUnstableOrder } from "../problem-text";
import { acceptedMerge, type FindingRule } from "../rule";
import { moveAdvice } from "../stuck-entries";
import { lastingDoubts, pathOfPointer, uncertaintiesOf } from "../uncertainties";
import { problemFinding } from "./invalid";

export const UNKNOWN: FindingRule = {
  severity: "information",
  meaning: "No prediction could be made",
  verdict: "unknown",
  standsOn: "field",
  countedAs: undefined,
  predict: (apply, prediction) => [
    ...(prediction.kind === "unknown" ? [doubtFinding(apply, prediction.doubt)] : []),
    ...(acceptedMerge(apply, prediction)?.possibleProblems ?? []).map((problem) => problemFinding(apply, problem)),
    ...staleFindings(apply),
    ...uncertaintiesOf(apply, prediction).map((uncertainty) => uncertaintyFinding(apply, uncertainty)),
  ],
  afterDryRun: (_predicted, review) => lastingDoubts(review),
  remedies: ({ advice }) => [{ verb: "confirm" }, ...(advice?.remedy.verb === "retire" ? [advice.remedy] : [])],
  // Nothing that is unknown is ever written.
  reasonsToAsk: () => [],
};

export const STILL_LOOKING_UP: Finding = finding("unknown", "", NAME_POINTER, "Looking up this object on the cluster…");

export function lookupFailed(failure: ClusterError): Finding {
  return finding("unknown", "", failure.kind === "unknown-kind" ? ["kind"] : NAME_POINTER, failure.message);
}

export function dryRunFailed(apply: ApplyContext, failure: ClusterError): Finding {
  const message = `${redactAnswer(apply, failure.message)} The server did not complete a dry run, so this is only the local prediction.`;
  return finding("unknown", "", NAME_POINTER, message);
}

function staleFindings({ surroundings: { age } }: ApplyContext): Finding[] {
  if (age?.problem === undefined) return [];
  const time = new Date(age.readAt).toISOString().replace("T", " ").slice(0, 19);
  const message = `This shows the object as of ${time} UTC; it may have changed since. ${age.problem}`;
  return [finding("unknown", "", NAME_POINTER, message)];
}

function uncertaintyFinding(apply: ApplyContext, { pointer, why }: Uncertainty): Finding {
  const path = pathOfPointer(apply, pointer) ?? [];
  return finding("unknown", path.length > 0 ? path : spellPointer(pointer), orName(pointer), why);
}

const CONFIRM: Hint = [{ action: "confirm" }, "."];

const WHY_NOT_CONVERTED = {
  converted: "only the server can convert between the two",
  "not-served": "the cluster no longer serves that version",
  unreadable: "you are not allowed to read the CRD, which defines the conversion between the two",
};

function doubtFinding(apply: ApplyContext, doubt: Doubt): Finding {
  if (doubt.kind !== "other-version")
    return findingAt(apply, "unknown", doubt.path, explainUnstableOrder(doubt.path, apply.target));
  const { manager, apiVersion } = doubt.owner;
  const message = `No prediction: ${quoted(manager)} is recorded in ${apiVersion}, this file is in ${apply.identity.apiVersion}, and ${WHY_NOT_CONVERTED[doubt.why]}.`;
  const advice = doubt.why === "not-served" ? moveAdvice(apply, manager) : undefined;
  return finding("unknown", "", ["apiVersion"], { message, hint: CONFIRM, advice }, [manager]);
}
