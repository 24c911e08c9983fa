import { count } from "../base/wording";
import type { Prediction } from "../predict/prediction";
import type { ApplyContext } from "./apply-context";
import { AUTOSCALED } from "./codes/autoscaled";
import { CLIENT_SIDE } from "./codes/client-side";
import { CONFLICT } from "./codes/conflict";
import { CONTESTED } from "./codes/contested";
import { DATA_LOSS } from "./codes/data-loss";
import { DRIFT } from "./codes/drift";
import { DUPLICATE } from "./codes/duplicate";
import { HAND_EDIT } from "./codes/hand-edit";
import { INVALID } from "./codes/invalid";
import { MIGRATION } from "./codes/migration";
import { NOT_APPLIED } from "./codes/not-applied";
import { OVERWRITE } from "./codes/overwrite";
import { PRUNE } from "./codes/prune";
import { REGENERATED } from "./codes/regenerated";
import { REMOVAL } from "./codes/removal";
import { REPLACE } from "./codes/replace";
import { SECRET_OVERWRITE } from "./codes/secret-overwrite";
import { SERVER_WARNING } from "./codes/server-warning";
import { STALE_MANAGER } from "./codes/stale-manager";
import { SURVIVES } from "./codes/survives";
import { UNKNOWN } from "./codes/unknown";
import { CODES, consolidate, type Code, type Finding, type Severity, type Verdict } from "./finding";
import type { DryRunReview, FailingVerdict, FindingRule, PreviewedWrite } from "./rule";

export const RULES: Readonly<Record<Code, FindingRule>> = {
  conflict: CONFLICT,
  overwrite: OVERWRITE,
  invalid: INVALID,
  "data-loss": DATA_LOSS,
  removal: REMOVAL,
  prune: PRUNE,
  replace: REPLACE,
  duplicate: DUPLICATE,
  "not-applied": NOT_APPLIED,
  regenerated: REGENERATED,
  "secret-overwrite": SECRET_OVERWRITE,
  drift: DRIFT,
  autoscaled: AUTOSCALED,
  migration: MIGRATION,
  survives: SURVIVES,
  "server-warning": SERVER_WARNING,
  contested: CONTESTED,
  "hand-edit": HAND_EDIT,
  "stale-manager": STALE_MANAGER,
  "client-side": CLIENT_SIDE,
  unknown: UNKNOWN,
};

const GRAVEST_FIRST: readonly FailingVerdict[] = ["invalid", "conflict", "overwrite", "unknown"];

export function severityOf({ code }: Pick<Finding, "code">): Severity {
  return RULES[code].severity;
}

/** The gravest finding decides. With none that fails the object, the verdict is what the write would do. */
export function verdictOf(findings: readonly Finding[], otherwise: Verdict): Verdict {
  const failing = GRAVEST_FIRST.find((verdict) => findings.some(({ code }) => RULES[code].verdict === verdict));
  return failing ?? (findings.some(({ code }) => code === "replace") ? "replace" : otherwise);
}

/** Such as "2 conflicts", for each code that a short summary counts. */
export function countsOf(findings: readonly Finding[]): string[] {
  return CODES.flatMap((code) => {
    const [noun, amount] = [RULES[code].countedAs, withCode(findings, code).length];
    return noun !== undefined && amount > 0 ? count(amount, noun) : [];
  });
}

export function predictedFindings(apply: ApplyContext, prediction: Prediction): Finding[] {
  return consolidate(CODES.flatMap((code) => RULES[code].predict(apply, prediction)));
}

export function findingsAfterDryRun(review: DryRunReview): Finding[] {
  return consolidate(CODES.flatMap((code) => RULES[code].afterDryRun(withCode(review.local.findings, code), review)));
}

export function reasonsToAskAbout(findings: readonly Finding[], write: PreviewedWrite): string[] {
  return CODES.flatMap((code) => {
    const found = withCode(findings, code);
    return found.length > 0 ? RULES[code].reasonsToAsk(found, write) : [];
  });
}

function withCode(findings: readonly Finding[], code: Code): Finding[] {
  return findings.filter((found) => found.code === code);
}
