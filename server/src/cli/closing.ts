import { findingsOfResult, judgementOf, uncheckedOf, type ObjectResult } from "../check/result";
import type { Origin } from "../cluster/reader";
import { severityOf } from "../findings/registry";
import { NO_OBJECTS, type Inputs } from "./inputs";
import { complain, print, terminalSafe } from "./terminal";
import { generalFailures, ignoredText, skippedText, summaryText, uncheckedText } from "./text-report";

export function exitCodeOf(results: readonly ObjectResult[], strict = false): number {
  const verdicts = new Set(results.map((result) => judgementOf(result).verdict));
  const hasWarning = results.flatMap(findingsOfResult).some((found) => severityOf(found) === "warning");
  if (verdicts.has("conflict") || verdicts.has("overwrite") || verdicts.has("invalid") || (strict && hasWarning))
    return 1;
  const isIncomplete = verdicts.has("unknown") || results.length === 0 || (strict && uncheckedOf(results).length > 0);
  return isIncomplete ? 2 : 0;
}

/** What closes a report on the terminal: what was left out, what stopped everything, and the summary. */
export function printClosing(
  results: readonly ObjectResult[],
  { skipped, notes: deployNotes = [] }: Inputs,
  origin: Origin,
  toStdout: boolean,
): void {
  const notes = [...skippedText(skipped), ...ignoredText(results), ...uncheckedText(uncheckedOf(results))];
  if (toStdout) print(notes);
  else notes.forEach(complain);
  generalFailures(results).forEach(complain);
  if (results.length === 0) complain(NO_OBJECTS);
  else if (toStdout) print([[summaryText(results, origin), ...deployNotes.map(terminalSafe)].join(" ")]);
}
