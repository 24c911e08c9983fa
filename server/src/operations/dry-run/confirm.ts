import { equal, type JsonObject } from "../../base/json";
import { hasApply, outcomeOf, soleFailureOf, type Analysis, type ApplyAnalysis } from "../../check/analysis";
import { prepareApply } from "../../check/analyze";
import type { Cluster } from "../../cluster/cluster";
import { attempt, ClusterError } from "../../cluster/failure";
import { recordedOwners } from "../../fields/managed-fields";
import { FREE_FORM } from "../../fields/merge-type";
import { liveAt, writtenAt, type ApplyContext, type Surroundings } from "../../findings/apply-context";
import { dryRunFailed } from "../../findings/codes/unknown";
import { consolidate, isClash, type Finding, type Verdict } from "../../findings/finding";
import { findingsAfterDryRun, verdictOf } from "../../findings/registry";
import type { DryRun } from "../../findings/rule";
import { changesAnything } from "../effects";
import { dryRun } from "./dry-run";

export interface Confirmed {
  readonly analysis: Analysis;
  /** Absent if the server could not be asked. */
  readonly answer?: DryRun;
  readonly failure?: ClusterError;
}

const NO_SURROUNDINGS: Surroundings = {
  namespaceState: undefined,
  autoscalers: [],
  replicas: undefined,
  age: undefined,
};

/**
 * Adds what only the server knows. Where the two differ, the server wins. If the object had to be read and predicted again,
 * `first` is the prediction that the user may have seen, and the one that the answer is compared with.
 */
export async function confirm(cluster: Cluster, predicted: Analysis, first = predicted): Promise<Confirmed> {
  const local = hasApply(predicted) ? predicted : await withoutSchema(cluster, predicted);
  if (!local || local.request.dependsOnInput) return { analysis: predicted };
  const { apply } = local;
  if (apply.target.isLeftAlone) return { analysis: predicted };
  if (apply.applier.mode === "client-side" && !isPatchKnown(local)) return { analysis: predicted };
  const answer = await attempt(dryRun(cluster, apply, outcomeOf(local)));
  if (answer instanceof ClusterError) return { analysis: withFailure(local, answer), failure: answer };
  // The server may refuse the stand-in for an opaque value, and that says nothing about the real one.
  if (answer.refusal && sendsStandIn(apply)) return { analysis: predicted };
  return { analysis: withAnswer(local, answer, first), answer };
}

function sendsStandIn(apply: ApplyContext): boolean {
  return apply.secretFields.some(
    (path) => writtenAt(apply, path) !== undefined && !equal(writtenAt(apply, path), liveAt(apply, path)),
  );
}

/** A client-side patch is built from the schema, and it cannot always be told what kubectl puts in it. */
function isPatchKnown({ apply, prediction }: ApplyAnalysis): boolean {
  if (!prediction) return apply.target.live === undefined;
  return prediction.kind !== "unknown" || prediction.doubt.kind !== "unstable-order";
}

/** A dry run needs no schema, so an object that lacks only that is taken as free-form in order to send it. */
async function withoutSchema(cluster: Cluster, analysis: Analysis): Promise<ApplyAnalysis | undefined> {
  const { request, identity, verdict, findings } = analysis;
  const ref = request.facts?.ref;
  if (!ref || soleFailureOf(analysis)?.kind !== "no-schema") return undefined;
  const live = await attempt(cluster.getOne(ref));
  if (live instanceof ClusterError) return undefined;
  const target = {
    schema: { type: FREE_FORM, custom: false },
    live,
    owners: live ? recordedOwners(live) : [],
    otherVersions: new Map(),
    hasStatusSubresource: false,
  };
  const apply = prepareApply(request, ref, target, NO_SURROUNDINGS);
  const { applier } = apply;
  return { stage: "predicted", request, identity, applier, apply, prediction: undefined, verdict, findings };
}

/** The local prediction, marked as one that the server did not confirm. */
export function withFailure(local: ApplyAnalysis, failure: ClusterError): Analysis {
  const findings = consolidate([...local.findings, dryRunFailed(local.apply, failure)]);
  const hasLocalFindings = local.findings.length > 0;
  const verdict = verdictOf(findings, "unknown");
  return { ...local, stage: "dry-run-failed", failure, hasLocalFindings, findings, verdict };
}

function withAnswer(local: ApplyAnalysis, answer: DryRun, first: Analysis): Analysis {
  const { apply } = local;
  const merged = answer.result ?? outcomeOf(local)?.result ?? apply.manifest;
  const findings = findingsAfterDryRun({ apply, answer, merged, local });
  const verdict = verdictOf(findings, answeredVerdict(apply.target.live, answer));
  const confirmation = { predicted: first.verdict, agrees: agrees(first, findings, verdict) };
  return { ...local, stage: "confirmed", findings, verdict, confirmation, result: answer.result };
}

function answeredVerdict(live: JsonObject | undefined, { result }: DryRun): Verdict {
  if (!live) return "create";
  return result && !changesAnything(live, result) ? "unchanged" : "update";
}

/** The prediction is about ownership, so a refusal that only the server's validation finds is no disagreement. */
function agrees(local: Analysis, findings: readonly Finding[], verdict: Verdict): boolean {
  if (local.verdict === "unknown") return true;
  if (local.verdict === "invalid" && verdict !== "invalid") return false;
  const clashesOf = (all: readonly Finding[]): string[] =>
    all
      .filter(isClash)
      .map(({ path, managers }) => `${path} ${managers.toSorted().join()}`)
      .sort();
  return equal(clashesOf(local.findings), clashesOf(findings));
}
