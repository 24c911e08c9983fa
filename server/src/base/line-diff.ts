import { structuredPatch } from "diff";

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
