import type { Json, JsonObject } from "../base/json";
import type { ClusterError } from "../cluster/failure";
import type { Origin } from "../cluster/reader";
import type { Identity } from "../fields/identity";
import { liveAt, type ApplyContext, type CommittedObject } from "../findings/apply-context";
import type { Finding, Verdict } from "../findings/finding";
import type { Applier, ApplyOptions } from "../managers/applier";
import type { ManifestObject } from "../manifest/document";
import type { Outcome, Prediction } from "../predict/prediction";
import type { Hook, Source } from "../sources/source";
import type { Uncertainty } from "../sources/trace/rendering";
import type { Facts } from "./facts";

/** Everything that one object's analysis is made from. */
export interface AnalysisRequest {
  readonly object: ManifestObject;
  readonly identity: Identity;
  /** Undefined while they are being looked up. */
  readonly facts: Facts | undefined;
  readonly options: ApplyOptions;
  readonly origin: Origin;
  readonly source: Source;
  readonly uncertainties: readonly Uncertainty[];
  /** The facts are those that earlier objects of the input will bring about, so the server cannot be asked yet. */
  readonly dependsOnInput: boolean;
  /** Set for the trial of a fix, which needs only the codes and paths of the findings. */
  readonly isTrial?: boolean;
  /** The object in git's history, if that was asked for. */
  readonly committed?: CommittedObject;
}

interface Judged {
  readonly request: AnalysisRequest;
  readonly identity: Identity;
  readonly applier: Applier;
  readonly verdict: Verdict;
  readonly findings: readonly Finding[];
}

/** An analysis that got as far as knowing who sends what to which live object. */
interface WithApply extends Judged {
  readonly apply: ApplyContext;
  /** Undefined for a kind without a published schema, about which only a dry run can tell. */
  readonly prediction: Prediction | undefined;
}

/** How far the analysis of one object got, and what it found. */
export type Analysis =
  | (Judged & { readonly stage: "refused" | "looking-up" })
  | (Judged & { readonly stage: "lookup-failed"; readonly failure: ClusterError })
  | ApplyAnalysis;

export type ApplyAnalysis =
  | (WithApply & { readonly stage: "predicted" })
  | (WithApply & {
      readonly stage: "dry-run-failed";
      readonly failure: ClusterError;
      readonly hasLocalFindings: boolean;
    })
  | (WithApply & {
      readonly stage: "confirmed";
      readonly confirmation: Confirmation;
      /** The object as the server would store it, unless it refuses to. */
      readonly result: JsonObject | undefined;
    });

/** The verdict before a dry run, and whether the server agrees with the prediction of ownership. */
export interface Confirmation {
  readonly predicted: Verdict;
  readonly agrees: boolean;
}

export function hookOf({ source, object }: AnalysisRequest): Hook | undefined {
  return source.deployer.hookOf?.(object.value);
}

export function hasApply(analysis: Analysis | undefined): analysis is ApplyAnalysis {
  return analysis !== undefined && "apply" in analysis;
}

export function applyOf(analysis: Analysis | undefined): ApplyContext | undefined {
  return hasApply(analysis) ? analysis.apply : undefined;
}

/** The predicted merge, if the prediction got that far. */
export function outcomeOf(analysis: Analysis | undefined): Outcome | undefined {
  return hasApply(analysis) && analysis.prediction?.kind === "merged" ? analysis.prediction : undefined;
}

/** The failure to ask the cluster, where that is all there is to report about the object. */
export function soleFailureOf(analysis: Analysis | undefined): ClusterError | undefined {
  if (analysis?.stage === "lookup-failed") return analysis.failure;
  return analysis?.stage === "dry-run-failed" && !analysis.hasLocalFindings ? analysis.failure : undefined;
}

export function confirmationOf(analysis: Analysis | undefined): Confirmation | undefined {
  return analysis?.stage === "confirmed" ? analysis.confirmation : undefined;
}

export function liveValueOf(analysis: Analysis | undefined, { steps }: Finding): Json | undefined {
  return hasApply(analysis) && steps ? liveAt(analysis.apply, steps) : undefined;
}
