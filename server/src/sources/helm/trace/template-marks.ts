import type { Pointer } from "../../../base/json";
import type { ManifestObject } from "../../../manifest/document";
import { nodesAlong } from "../../../manifest/source-node";

const MARK = / #fieldwise-line-(\d+)-(\d+)\s*$/;

/**
 * The template with its line number in a comment on each line where that is harmless. The comments survive rendering.
 * `id` tells its marks from those of another template that it includes.
 */
export function markLines(template: string, id: number): string {
  let blockIndent: number | undefined;
  let insideAction = false;
  const lines = template.split(/\r?\n/).map((line, index, all) => {
    const indent = line.search(/\S/);
    if (blockIndent !== undefined && (indent < 0 || indent > blockIndent || /^\s*\{\{/.test(line))) return line;
    blockIndent = indentOfLongText(line, all[index + 1] ?? "");
    const [opened, closed] = [line.lastIndexOf("{{"), line.lastIndexOf("}}")];
    if (opened !== closed) insideAction = opened > closed;
    const holdsField = /^\s*(- |[^\s{#][^{]*:(\s|$))/.test(line);
    // Output that spans lines would carry the comment to its last line, or into a block of text.
    const mayOverflow = /-\}\}\s*$|\b(n?indent|toYaml)\b/.test(line);
    return holdsField && blockIndent === undefined && !insideAction && !mayOverflow
      ? `${line} #fieldwise-line-${id}-${index + 1}`
      : line;
  });
  return lines.join("\n");
}

/** If the line starts a text that goes on in the next ones, the column of its key or dash. Those lines are further in. */
function indentOfLongText(line: string, next: string): number | undefined {
  const [, lead = "", key, value = ""] = /^(\s*(?:-\s+)*)(.*?:(?:\s+|$))?(.*)$/.exec(line) ?? [];
  const column = key === undefined ? lead.lastIndexOf("-") : lead.length;
  const isBlock = /(:|-)\s+[|>][-+\d]*\s*(#.*)?$/.test(line);
  const isWrapped = column >= 0 && /^["'\w]/.test(value) && next.search(/\S/) > column && !/^\s*(\{\{|#)/.test(next);
  return isBlock || isWrapped ? Math.max(column, 0) : undefined;
}

/** The template line of each field along the pointer, the object's own first; undefined where a line has no mark. */
export function linesAlong(
  { node, document: { text } }: ManifestObject,
  pointer: Pointer,
  id: number,
): (number | undefined)[] {
  return nodesAlong(node, pointer).map(({ head }) => {
    const end = text.indexOf("\n", head.start);
    const [, markId, line] = MARK.exec(text.slice(head.start, end < 0 ? undefined : end)) ?? [];
    return markId === String(id) ? Number(line) : undefined;
  });
}
