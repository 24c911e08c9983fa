import { soleFailureOf } from "../../check/analysis";
import { standingOf, type Standing } from "../../check/report/gate";
import { uncheckedOf, type ObjectResult } from "../../check/report/result";
import type { Origin } from "../../cluster/reader";
import { UsageError } from "../../operations/errors";
import { NO_OBJECTS, NO_SOURCES, type Inputs } from "../inputs";
import { complain, print, terminalSafe } from "../terminal";
import { generalFailures, ignoredText, skippedText, summaryText, uncheckedText } from "./text-report";

const EXIT_CODES: Readonly<Record<Standing, number>> = { passes: 0, fails: 1, incomplete: 2 };

export function exitCodeOf(results: readonly ObjectResult[], inputs: Inputs): number {
  const unchecked = uncheckedOf(results, inputs.unchecked);
  const isEmpty = results.length + unchecked.length === 0 && !inputs.isUntouched;
  return EXIT_CODES[isEmpty ? "incomplete" : standingOf(results, unchecked, inputs.gate)];
}

/** What closes a report on the terminal: what was left out, what stopped everything, and the summary. */
export function printClosing(
  results: readonly ObjectResult[],
  { results: deploys, skipped, unchecked: leftOut, notes: deployNotes, discovery, isUntouched, gate }: Inputs,
  origin: Origin,
  toStdout: boolean,
): void {
  const unchecked = uncheckedOf(results, leftOut);
  const notes = [...skippedText(skipped), ...ignoredText(results), ...uncheckedText(unchecked, gate.accept)];
  if (toStdout) print(notes);
  else notes.forEach(complain);
  generalFailures(results).forEach(complain);
  if (isUntouched)
    return toStdout ? print(["No source reads a file that has changed, so there is nothing to check."]) : undefined;
  if (results.length === 0)
    return complain(!discovery ? NO_OBJECTS : unchecked.length > 0 ? "No object could be checked." : NO_SOURCES);
  if (!toStdout) return;
  const summary = summaryText(results, origin, unchecked.length, deploys.length);
  const said = deployNotes.map(terminalSafe);
  print(deploys.length > 1 ? [...said, summary] : [[summary, ...said].join(" ")]);
}

/** For a command without a report: says what failed, and throws if there is no object or no cluster. */
export function requireAnswers({ checked, hasFailure, unchecked, discovery }: Inputs): void {
  if (hasFailure) uncheckedText(unchecked).forEach(complain);
  if (checked.length === 0) throw new UsageError(discovery ? NO_SOURCES : NO_OBJECTS);
  const general = checked.map(({ analysis }) => soleFailureOf(analysis)).find((failure) => failure?.affectsEverything);
  if (general) throw general;
}
