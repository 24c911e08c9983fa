import type { Checked } from "../../check/check";
import { safeLine, safeSpansAt } from "../../check/report/safe-text";
import type { Place } from "../../sources/trace/rendering";
import { colors, terminalSafe } from "../terminal";

const MAX_WIDTH = 140;

/** The finding's line, underlined, between its neighbours. Text that is not known to be safe is left out. */
export function codeFrame(checked: Checked, place: Place, paint: (text: string) => string): string[] {
  const { lines, span } = place;
  const { line, column } = lines.at(span.start);
  const spans = safeSpansAt(checked, place);
  const own = safeLine(lines, line, spans);
  if (own === "" || own.length < column - 1) return [];
  const from = column > MAX_WIDTH - 20 ? column - 20 : 0;
  const gutter = (label: string): string => colors.dim(`${label.padStart(String(line + 1).length + 3)} |`);
  const row = (number: number): string[] => {
    const text = safeLine(lines, number, spans).slice(from, from + MAX_WIDTH);
    return text.trim() === "" ? [] : [`${gutter(String(number))} ${terminalSafe(text)}`];
  };
  const indent = terminalSafe(own.slice(from, column - 1)).length;
  const length = Math.min(span.end - span.start, own.length - column + 1, MAX_WIDTH - indent);
  return [
    ...row(line - 1),
    ...row(line),
    `${gutter("")} ${" ".repeat(indent)}${paint("^".repeat(Math.max(length, 1)))}`,
    ...row(line + 1),
  ];
}
