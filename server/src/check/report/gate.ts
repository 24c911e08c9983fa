// What a check's results mean for a pipeline: which of them are accepted, and whether the rest let the deploy pass.

import { quoted } from "../../base/wording";
import type { Code, Finding } from "../../findings/finding";
import { RULES } from "../../findings/registry";
import { acceptsFinding, acceptsUnchecked, type Acceptance } from "../../repository/acceptance";
import { CONFIG_NAME } from "../../sources/declaration";
import { subjectAt, type Unchecked } from "../../sources/unchecked";
import { slotOf } from "./novelty";
import { isOfFile, judgementOf, type ObjectResult } from "./result";

export interface Gate {
  readonly accept: readonly Acceptance[];
  /** The codes that fail beside those that always do. */
  readonly failOn: readonly Code[];
}

export type Standing = "passes" | "fails" | "incomplete";

export function acceptancesOf(result: ObjectResult, found: Finding, accept: readonly Acceptance[]): Acceptance[] {
  if (accept.length === 0) return [];
  const subjects = isOfFile(result)
    ? [result.checked.input.source, subjectAt(result.checked.input.path)]
    : [result.source];
  // To accept the deletion of an object is to accept it for what goes with that object.
  const { identity, causes = [] } = judgementOf(result);
  return accept.filter((entry) => [identity, ...causes].some((one) => acceptsFinding(entry, found, one, subjects)));
}

/** Undefined unless the check was compared with that of an earlier commit. */
export function isNewIn(result: ObjectResult, found: Finding): boolean | undefined {
  const { oldSlots } = isOfFile(result) ? result.checked : result;
  return oldSlots && !oldSlots.has(slotOf(found));
}

export function isAcceptedGap(unchecked: Unchecked, accept: readonly Acceptance[]): boolean {
  return accept.some((entry) => acceptsUnchecked(entry, unchecked));
}

/** A comment hides a finding, but not the verdict that it gives its object. */
function countedIn(result: ObjectResult): Finding[] {
  const hidden = isOfFile(result) ? result.ignored.filter(({ finding }) => RULES[finding.code].verdict) : [];
  return [...judgementOf(result).findings, ...hidden].map(({ finding }) => finding);
}

/** A check passes only if nothing fails, and everything that is unknown or unchecked is accepted. */
export function standingOf(
  results: readonly ObjectResult[],
  unchecked: readonly Unchecked[],
  { accept, failOn }: Gate,
): Standing {
  const standing = results.flatMap((result) =>
    countedIn(result)
      .filter((found) => acceptancesOf(result, found, accept).length === 0)
      .map((found) => ({ code: found.code, isOld: isNewIn(result, found) === false })),
  );
  const fails = (code: Code): boolean =>
    failOn.includes(code) || RULES[code].severity === "error" || (RULES[code].verdict ?? "unknown") !== "unknown";
  if (standing.some(({ code, isOld }) => !isOld && fails(code))) return "fails";
  // What could not be known before the change still hides what the change does.
  return standing.some(({ code }) => code === "unknown") || unchecked.some((one) => !isAcceptedGap(one, accept))
    ? "incomplete"
    : "passes";
}

/** A sentence for each entry of the file that matches nothing. Only a check of everything can tell. */
export function describeUnused(
  results: readonly ObjectResult[],
  unchecked: readonly Unchecked[],
  accept: readonly Acceptance[],
): string[] {
  const used = new Set(
    results.flatMap((result) => countedIn(result).flatMap((found) => acceptancesOf(result, found, accept))),
  );
  return accept.flatMap((entry) =>
    entry.line === undefined || used.has(entry) || unchecked.some((one) => acceptsUnchecked(entry, one))
      ? []
      : `${CONFIG_NAME}:${entry.line}: this entry accepts ${quoted(entry.code)}, but matches nothing in this check. Remove it if no other context needs it.`,
  );
}
