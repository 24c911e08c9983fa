import type { JsonObject } from "../base/json";
import { showChange } from "../base/wording";
import type { ClusterError } from "../cluster/failure";
import type { Path } from "../fields/path";
import { valueAt } from "../fields/typed-value";
import type { Outcome, Prediction } from "../predict/prediction";
import type { Remedy } from "./advice/remedy";
import { isHidden, type ApplyContext } from "./apply-context";
import type { Finding, Severity, Verdict } from "./finding";

/** Everything about one finding code. Every member is required, so that a new code has to decide each of them. */
export interface FindingRule {
  readonly severity: Severity;
  /** One line for a list of the codes. */
  readonly meaning: string;
  /** The verdict that an object with this finding gets at least, or undefined if it leaves the verdict alone. */
  readonly verdict: FailingVerdict | undefined;
  /** In rendered input: on the line that sets the field, or in the object's own file because no line sets it. */
  readonly standsOn: "field" | "object";
  /** The noun by which a short summary counts these findings, or undefined if it leaves them out. */
  readonly countedAs: string | undefined;
  /** The findings of this code that the local prediction gives. */
  predict(apply: ApplyContext, prediction: Prediction): Finding[];
  /** The findings of this code once the server has answered. `predicted` are those that it had before. */
  afterDryRun(predicted: readonly Finding[], review: DryRunReview): readonly Finding[];
  /** What may help. Those that cannot work on the source at hand are filtered out later. */
  remedies(found: Finding, apply: ApplyContext): Remedy[];
  /** Sentences that a person has to accept before a write with these findings goes ahead. */
  reasonsToAsk(found: readonly Finding[], write: PreviewedWrite): string[];
}

/** For a code that is about a live object and not about an apply, so that no prediction or dry run gives it. */
export const WITHOUT_APPLY: Pick<FindingRule, "verdict" | "predict" | "afterDryRun" | "remedies" | "reasonsToAsk"> = {
  verdict: undefined,
  predict: () => [],
  afterDryRun: () => [],
  remedies: () => [],
  reasonsToAsk: () => [],
};

export type FailingVerdict = Extract<Verdict, "invalid" | "conflict" | "overwrite" | "unknown">;

/** What the server said to a dry run. */
export interface DryRun {
  /** What stopped the unforced apply. */
  readonly conflicts: readonly ServerConflict[];
  /** The object as it would be stored, with those conflicts forced. */
  readonly result?: JsonObject;
  /** Why the server would not store it, conflicts aside. */
  readonly refusal?: ClusterError;
  readonly warnings: readonly string[];
}

export interface ServerConflict {
  readonly path: string;
  readonly manager: string;
}

/** A local prediction beside the server's answer to the same apply. */
export interface DryRunReview {
  readonly apply: ApplyContext;
  readonly answer: DryRun;
  /** The object after the apply: the server's if it gave one, else the predicted one. */
  readonly merged: JsonObject;
  /** The findings of every code, and the verdict, before the dry run. */
  readonly local: { readonly findings: readonly Finding[]; readonly verdict: Verdict };
}

export interface PreviewedWrite {
  readonly apply: ApplyContext;
  /** The object in words, such as "Deployment/web". */
  readonly subject: string;
  readonly before: JsonObject | undefined;
  readonly after: JsonObject;
}

/** Whether conflicts end the apply before the server looks at anything else. */
export function stopsAtConflicts({ applier }: ApplyContext, { clashes }: Outcome): boolean {
  return applier.mode === "server-side" && clashes.length > 0;
}

/** The predicted merge, unless the server refuses the object for a reason that makes its effects moot. */
export function acceptedMerge(apply: ApplyContext, prediction: Prediction): Outcome | undefined {
  if (prediction.kind !== "merged") return undefined;
  return prediction.lateProblems.length === 0 || stopsAtConflicts(apply, prediction) ? prediction : undefined;
}

/** Whether the deployer deletes the object and creates it again, given the server's answer to the change. */
export function isRecreatedAfter({ target: { live, recreation } }: ApplyContext, { refusal }: DryRun): boolean {
  if (!live || !recreation) return false;
  return (
    recreation.isCertain === true || refusal?.status?.reason === "Invalid" || refusal?.status?.reason === "Conflict"
  );
}

/** Such as `10 → 2`. */
export function oldAndNew({ apply, before, after }: PreviewedWrite, path: Path): string {
  const [old, now] = [before, after].map((object) => valueAt(object, apply.target.schema.type, path));
  return showChange(old, now, isHidden(apply, path));
}
