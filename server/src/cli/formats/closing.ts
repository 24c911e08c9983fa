import { soleFailureOf } from "../../check/analysis";
import { isAcceptedGap, standingOf, type Standing } from "../../check/report/gate";
import { uncheckedOf, type ObjectResult } from "../../check/report/result";
import type { Origin } from "../../cluster/reader";
import { UsageError } from "../../operations/errors";
import { asksToDeclare, CONFIG_NAME } from "../../sources/declaration";
import { NO_OBJECTS, NO_SOURCES, type Inputs } from "../inputs";
import { complain, terminalSafe } from "../terminal";
import { generalFailures, ignoredText, skippedText, summaryText, uncheckedText } from "./text-report";

const EXIT_CODES: Readonly<Record<Standing, number>> = { passes: 0, fails: 1, incomplete: 2 };

export function exitCodeOf(results: readonly ObjectResult[], inputs: Inputs): number {
  const unchecked = uncheckedOf(results, inputs.unchecked);
  const isEmpty = results.length + unchecked.length === 0 && !inputs.isUntouched;
  return EXIT_CODES[isEmpty ? "incomplete" : standingOf(results, unchecked, inputs.gate)];
}

export function leftOutText(results: readonly ObjectResult[], { skipped, unchecked, gate }: Inputs): string[] {
  const gaps = uncheckedOf(results, unchecked);
  const lacksEntry = gaps.some((gap) => asksToDeclare(gap.reason) && !isAcceptedGap(gap, gate.accept));
  const hint = lacksEntry ? [`"fieldwise init" proposes entries for ${CONFIG_NAME} from what the cluster shows.`] : [];
  return [...skippedText(skipped), ...ignoredText(results), ...uncheckedText(gaps, gate.accept), ...hint];
}

/** What closes a report on the terminal: what was left out, the notes, and the summary or an `ending` in its place. */
export function closingText(
  results: readonly ObjectResult[],
  inputs: Inputs,
  origin: Origin,
  ending?: readonly string[],
): string[] {
  const { results: deploys, unchecked, notes, remarks, isUntouched } = inputs;
  const leftOut = leftOutText(results, inputs);
  if (isUntouched) return [...leftOut, "No source reads a file that has changed, so there is nothing to check."];
  if (results.length === 0) return leftOut;
  const said = [...notes, ...remarks].map(terminalSafe);
  if (ending) return [...leftOut, ...said, ...ending];
  const summary = summaryText(results, origin, uncheckedOf(results, unchecked).length, deploys.length);
  return [...leftOut, ...(deploys.length > 1 ? [...said, summary] : [[summary, ...said].join(" ")])];
}

/** For standard error: what stopped everything. */
export function complaintsOf(
  results: readonly ObjectResult[],
  { discovery, unchecked, isUntouched }: Inputs,
): string[] {
  if (results.length > 0 || isUntouched) return generalFailures(results);
  return [!discovery ? NO_OBJECTS : unchecked.length > 0 ? "No object could be checked." : NO_SOURCES];
}

/** For a command without a report: says what failed, and throws if there is no object or no cluster. */
export function requireAnswers({ checked, hasFailure, unchecked, discovery }: Inputs): void {
  if (hasFailure) uncheckedText(unchecked).forEach(complain);
  if (checked.length === 0) throw new UsageError(discovery ? NO_SOURCES : NO_OBJECTS);
  const general = checked.map(({ analysis }) => soleFailureOf(analysis)).find((failure) => failure?.affectsEverything);
  if (general) throw general;
}
