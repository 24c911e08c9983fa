import { structuredPatch } from "diff";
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

/** The hunks of a unified diff. */
export function lineDiff(before: string, after: string, context: number): string[] {
  // A diff of two long and very different texts takes minutes, so beyond a limit both are shown whole.
  const patch = structuredPatch("", "", before, after, undefined, undefined, { context, maxEditLength: 5000 });
  const marked = (sign: string, text: string): string[] =>
    text === ""
      ? []
      : text
          .replace(/\n$/, "")
          .split("\n")
          .map((line) => sign + line);
  if (!patch) return [...marked("-", before), ...marked("+", after)];
  return patch.hunks.flatMap((hunk) => [
    `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
    ...hunk.lines,
  ]);
}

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
