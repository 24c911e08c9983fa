import { lineDiff } from "../../base/line-diff";
import { count } from "../../base/wording";
import type { ObjectDiff } from "../../operations/dry-run/diff";
import { describeOwnershipChange } from "../../operations/effects";
import { colors, terminalSafe } from "../terminal";

const MAX_PATHS = 12;
const PAINTS = new Map([
  ["+", colors.green],
  ["-", colors.red],
  ["@", colors.cyan],
]);

/** A unified diff of the values, then the changes of ownership. */
export function diffText({ before, after, ownership }: ObjectDiff, afterLabel: string): string[] {
  const lines = lineDiff(before, after, 3);
  const paint = (line: string): string => PAINTS.get(line.charAt(0))?.(line) ?? line;
  return [
    ...(lines.length > 0
      ? [colors.dim("--- live"), colors.dim(`+++ ${afterLabel}`), ...lines.map((line) => paint(terminalSafe(line)))]
      : []),
    ...ownership.flatMap((change) => [
      terminalSafe(`Ownership: ${describeOwnershipChange(change)}`),
      ...change.paths.slice(0, MAX_PATHS).map((path) => `  ${terminalSafe(path)}`),
      ...(change.paths.length > MAX_PATHS ? [`  and ${count(change.paths.length - MAX_PATHS, "more field")}`] : []),
    ]),
  ];
}
