import { count } from "../base/wording";
import type { Prediction } from "../predict/prediction";
import type { ApplyContext } from "./apply-context";
import { AUTOSCALED } from "./codes/autoscaled";
import { CLIENT_SIDE } from "./codes/client-side";
import { CONFLICT } from "./codes/conflict";
import { CONTESTED } from "./codes/contested";
import { DRIFT } from "./codes/drift";
import { HAND_EDIT } from "./codes/hand-edit";
import { INVALID } from "./codes/invalid";
import { MIGRATION } from "./codes/migration";
import { OVERWRITE } from "./codes/overwrite";
import { PRUNE } from "./codes/prune";
import { REMOVAL } from "./codes/removal";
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
  removal: REMOVAL,
  prune: PRUNE,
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
  return GRAVEST_FIRST.find((verdict) => findings.some(({ code }) => RULES[code].verdict === verdict)) ?? otherwise;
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
