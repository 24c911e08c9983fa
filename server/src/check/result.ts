import type { Finding, Verdict } from "../findings/finding";
import type { Identity } from "../findings/identity";
import type { Applier } from "../managers/applier";
import type { Unchecked } from "../sources/source";
import type { LocatedItem } from "./locate";
import { uncheckedIn } from "./unchecked";

/** What a report says about one object: one in the user's files, or one that exists only on the cluster. */
export type ObjectResult = LocatedItem | LiveObjectResult;

/** Findings on a live object that no file holds. */
export interface LiveObjectResult extends Judgement {
  readonly identity: Identity;
  readonly findings: readonly Finding[];
}

export interface Judgement {
  /** Undefined for a document that could not be read. */
  readonly identity: Identity | undefined;
  readonly applier: Applier | undefined;
  readonly verdict: Verdict;
}

const UNREADABLE: Judgement = { identity: undefined, applier: undefined, verdict: "invalid" };

export function isOfFile(result: ObjectResult): result is LocatedItem {
  return "checked" in result;
}

export function judgementOf(result: ObjectResult): Judgement {
  return isOfFile(result) ? (result.checked.analysis ?? UNREADABLE) : result;
}

export function findingsOfResult(result: ObjectResult): readonly Finding[] {
  return isOfFile(result) ? result.findings.map(({ finding: found }) => found) : result.findings;
}

export function uncheckedOf(results: readonly ObjectResult[]): Unchecked[] {
  return uncheckedIn(results.filter(isOfFile).map(({ checked }) => checked));
}
