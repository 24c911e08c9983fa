import { equal, stringifyJson, type Json } from "../base/json";
import { isEmptyCollection } from "../base/zero-values";
import { withFieldChanges, type FieldChange } from "./field-changes";
import { ReadError } from "./limits";
import { exactNode, extentOf, type SourceNode, type Span } from "./source-node";
import { readTree, type Dialect } from "./source-tree";
import { blockYaml, inlineYaml } from "./write-value";

export interface TextEdit extends Span {
  readonly text: string;
}

export function applyEdit(text: string, edit: TextEdit): string {
  return text.slice(0, edit.start) + edit.text + text.slice(edit.end);
}

/** The one smallest edit that turns `before` into `after`. */
export function editBetween(before: string, after: string): TextEdit {
  const shortest = Math.min(before.length, after.length);
  let [start, tail] = [0, 0];
  while (start < shortest && before[start] === after[start]) start++;
  // An editor cannot place an edit inside a CRLF or a surrogate pair.
  if (/[\r\ud800-\udbff]/.test(before[start - 1] ?? "")) start--;
  while (tail < shortest - start && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  if (tail > 0 && /[\r\ud800-\udbff]/.test(before.at(-1 - tail) ?? "")) tail--;
  return { start, end: before.length - tail, text: after.slice(start, after.length - tail) };
}

export function readTreeIfValid(text: string, dialect: "yaml" | "json"): SourceNode | undefined {
  try {
    return readTree(text, dialect);
  } catch (error) {
    if (error instanceof ReadError) return undefined;
    throw error;
  }
}

/** A change with its place in the text. */
interface PlacedChange {
  readonly node: SourceNode;
  readonly parent: SourceNode;
  readonly value: Json | undefined;
}

/**
 * The text of a document after the changes, or undefined if they cannot be made alone. Every result is read back and
 * compared, which is what rules out shared anchors, merge keys and repeated keys.
 */
export function changeFields(text: string, dialect: Dialect, changes: readonly FieldChange[]): string | undefined {
  const root = readTreeIfValid(text, dialect);
  if (!root) return undefined;
  const placed = changes.flatMap(({ pointer, value }): PlacedChange[] => {
    const [node, parent] = [exactNode(root, pointer), exactNode(root, pointer.slice(0, -1))];
    return node && parent && node.style !== "merged" ? [{ node, parent, value }] : [];
  });
  if (placed.length < changes.length) return undefined;
  const wanted = withFieldChanges(root.value, changes);
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const candidates = [true, false].map((keepsStyle) =>
    editFromTheEnd(text, placed, (current, { node, parent, value }) => {
      if (value === undefined) return removal(current, node, parent);
      if (dialect === "json") return { ...node.body, text: stringifyJson(value) };
      const inStyle = keepsStyle ? blockReplacement(current, node, parent, value, newline) : undefined;
      return inStyle ?? inlineReplacement(current, node, value);
    }),
  );
  return [...new Set(candidates)].find((changed) => equal(readTreeIfValid(changed, dialect)?.value, wanted));
}

/** Going backwards keeps the places of the changes that are still to be made. */
function editFromTheEnd(
  text: string,
  changes: readonly PlacedChange[],
  editOf: (text: string, change: PlacedChange) => TextEdit,
): string {
  let [current, untouchedEnd] = [text, text.length];
  let laterPieces: string[] = [];
  const joined = (): string => current.slice(0, untouchedEnd) + laterPieces.toReversed().join("");
  for (const change of changes.toSorted((a, b) => b.node.head.start - a.node.head.start)) {
    let edit = editOf(current, change);
    // Neighbours can share a comma, a dash or a line break. Only then must an edit see the result of the others.
    if (edit.end > untouchedEnd) {
      current = joined();
      [untouchedEnd, laterPieces] = [current.length, []];
      edit = editOf(current, change);
    }
    laterPieces.push(edit.text + current.slice(edit.end, untouchedEnd));
    untouchedEnd = edit.start;
  }
  return joined();
}

export function lineStart(text: string, offset: number): number {
  return offset === 0 ? 0 : text.lastIndexOf("\n", offset - 1) + 1;
}

export function lineEnd(text: string, offset: number): number {
  return offset + text.slice(offset).search(/\r?\n|$/);
}

function removal(text: string, node: SourceNode, parent: SourceNode): TextEdit {
  const { start, end } = extentOf(node);
  if (parent.style === "flow") return flowRemoval(text, { start, end }, node, parent);
  const first = lineStart(text, start);
  if (text.slice(first, start).trim() === "") return wholeLines(text, first, end);
  // The first key of a list item shares its line with the dash.
  const rest = /\r?\n[ ]*(?=[^\s#])/y;
  rest.lastIndex = lineEnd(text, end);
  if (rest.test(text)) return { start, end: rest.lastIndex, text: "" };
  return { start: first + text.slice(first, start).trimEnd().length, end: lineEnd(text, end), text: "" };
}

function wholeLines(text: string, start: number, lastOffset: number): TextEdit {
  const lineBreak = text.indexOf("\n", lastOffset);
  if (lineBreak >= 0) return { start, end: lineBreak + 1, text: "" };
  return { start: start - (/\r?\n$/.exec(text.slice(0, start))?.[0].length ?? 0), end: text.length, text: "" };
}

function flowRemoval(text: string, { start, end }: Span, node: SourceNode, parent: SourceNode): TextEdit {
  const comma = /^\s*,[ \t]*/.exec(text.slice(end, parent.body.end));
  const after = end + (comma?.[0].length ?? 0);
  const first = lineStart(text, start);
  const alone = text.slice(first, start).trim() === "" && /^\s*(#.*)?$/.test(text.slice(after, lineEnd(text, after)));
  const own = alone ? wholeLines(text, first, after) : { start, end: after, text: "" };
  if (comma) return own;
  const earlier = Array.from(parent.children.values()).filter((sibling) => sibling.head.start < node.head.start);
  if (earlier.length === 0) return own;
  // The last member takes the comma before it, which JSON would not allow to trail.
  const previousEnd = Math.max(...earlier.map(({ head, body }) => Math.max(head.end, body.end)));
  const between = text.slice(previousEnd, own.start).replace(/^(\s*),/, "$1");
  return { start: previousEnd, end: own.end, text: between.includes("\n") ? between : "" };
}

/** The value written over several lines, if the present one is and the new one can be. */
function blockReplacement(
  text: string,
  { head, body, style }: SourceNode,
  parent: SourceNode,
  value: Json,
  newline: string,
): TextEdit | undefined {
  if (style !== "block" && style !== "multiline") return undefined;
  const indented = (lines: readonly string[], column: number): string =>
    lines.map((line, i) => (i === 0 || line === "" ? line : " ".repeat(column) + line)).join(newline);
  const columnOf = (offset: number): number => offset - lineStart(text, offset);
  const blockLines = blockYaml(value).replace(/\n$/, "").split("\n");
  if (style === "block" && typeof value === "object" && value !== null && !isEmptyCollection(value))
    return { start: body.start, end: lineEnd(text, body.end), text: indented(blockLines, columnOf(body.start)) };
  if (style !== "multiline" || parent.style !== "block" || !blockLines[0]?.startsWith("|")) return undefined;
  const comment = /\s+#.*$/.exec(text.slice(body.start, lineEnd(text, body.start)))?.[0] ?? "";
  const column = /\n( *)\S/.exec(text.slice(body.start, body.end))?.[1]?.length ?? columnOf(head.start) + 2;
  return { ...body, text: indented([blockLines[0] + comment, ...blockLines.slice(1)], column) };
}

function inlineReplacement(text: string, { head, body, style }: SourceNode, value: Json): TextEdit {
  const inline = inlineYaml(value, style);
  if (style === "block" || style === "multiline") {
    // The value moves up beside its key, and the key's own comment stays after it.
    const colon = head.end > head.start ? text.indexOf(":", head.end) + 1 : body.start - 1;
    const comment = /\s+#.*$/.exec(text.slice(colon, lineEnd(text, colon)))?.[0] ?? "";
    return { start: colon, end: lineEnd(text, body.end), text: ` ${inline}${comment}` };
  }
  if (body.end > body.start) return { ...body, text: inline };
  const colon = text.indexOf(":", head.end) + 1;
  return { start: colon, end: colon, text: ` ${inline}` };
}
