import {
  equal,
  isEmptyCollection,
  removalRoot,
  stringifyJson,
  withValue,
  type Json,
  type JsonObject,
  type Pointer,
} from "../fields/json";
import { readDocument, type ManifestObject } from "./document";
import { ReadError } from "./limits";
import { exactNode, type SourceNode, type Span } from "./source-node";
import { readTree } from "./source-tree";
import { blockYaml, inlineYaml } from "./write-value";

export interface TextEdit extends Span {
  readonly text: string;
}

/** Sets the value at `pointer`, or removes the field if `value` is undefined. */
export interface FieldChange {
  readonly pointer: Pointer;
  readonly value: Json | undefined;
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

/**
 * The text of a document after the change, or undefined if it cannot be made alone. Every result is read back
 * and compared, which is what rules out shared anchors, merge keys and repeated keys.
 */
export function changeText(text: string, dialect: "yaml" | "json", change: FieldChange): string | undefined {
  const read = (source: string): SourceNode | undefined => readTreeIfValid(source, dialect);
  const root = read(text);
  if (!root) return undefined;
  const node = exactNode(root, change.pointer);
  const parent = exactNode(root, change.pointer.slice(0, -1));
  if (!node || !parent || node.style === "merged") return undefined;
  const wanted = withValue(root.value as JsonObject, change.pointer, change.value);
  const candidates =
    change.value === undefined
      ? [removal(text, node, parent)]
      : replacements(text, node, parent, change.value, dialect);
  return candidates.map((edit) => applyEdit(text, edit)).find((changed) => equal(read(changed)?.value, wanted));
}

/** The object as it reads after the change. A parent that a removal would leave empty goes too. */
export function changeObject(object: ManifestObject, { pointer, value }: FieldChange): ManifestObject | undefined {
  const target = value === undefined ? removalRoot(object.value, pointer) : pointer;
  const { listIndex, document } = object;
  const text = changeText(document.text, document.dialect, {
    pointer: listIndex === undefined ? target : ["items", listIndex, ...target],
    value,
  });
  const entry =
    text === undefined ? undefined : readDocument({ offset: 0, text, dialect: document.dialect })[listIndex ?? 0];
  return entry?.type === "object" ? entry : undefined;
}

export function lineStart(text: string, offset: number): number {
  return offset === 0 ? 0 : text.lastIndexOf("\n", offset - 1) + 1;
}

export function lineEnd(text: string, offset: number): number {
  return offset + text.slice(offset).search(/\r?\n|$/);
}

function removal(text: string, node: SourceNode, parent: SourceNode): TextEdit {
  const start = node.dash ?? node.head.start;
  const end = Math.max(node.body.end, node.head.end);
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
  const earlier = Array.from(parent.children.values()).filter((sibling) => sibling.head.start < node.head.start);
  if (comma || earlier.length === 0) return own;
  // The last member takes the comma before it, which JSON would not allow to trail.
  const previousEnd = Math.max(...earlier.map(({ head, body }) => Math.max(head.end, body.end)));
  const between = text.slice(previousEnd, own.start).replace(/^(\s*),/, "$1");
  return { start: previousEnd, end: own.end, text: between.includes("\n") ? between : "" };
}

/** Ways to write the value, most like the present text first. */
function replacements(
  text: string,
  node: SourceNode,
  parent: SourceNode,
  value: Json,
  dialect: "yaml" | "json",
): TextEdit[] {
  const { head, body, style } = node;
  if (dialect === "json") return [{ ...body, text: stringifyJson(value) }];
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const indented = (lines: readonly string[], column: number): string =>
    lines.map((line, i) => (i === 0 || line === "" ? line : " ".repeat(column) + line)).join(newline);
  const columnOf = (offset: number): number => offset - lineStart(text, offset);
  const inline = inlineYaml(value, style);
  const edits: TextEdit[] = [];
  const blockLines = blockYaml(value).replace(/\n$/, "").split("\n");
  if (style === "block" && typeof value === "object" && value !== null && !isEmptyCollection(value)) {
    edits.push({ start: body.start, end: lineEnd(text, body.end), text: indented(blockLines, columnOf(body.start)) });
  }
  if (style === "multiline" && parent.style === "block" && blockLines[0]?.startsWith("|")) {
    const comment = /\s+#.*$/.exec(text.slice(body.start, lineEnd(text, body.start)))?.[0] ?? "";
    const column = /\n( *)\S/.exec(text.slice(body.start, body.end))?.[1]?.length ?? columnOf(head.start) + 2;
    edits.push({ ...body, text: indented([blockLines[0] + comment, ...blockLines.slice(1)], column) });
  }
  if (style === "block" || style === "multiline") {
    // The value moves up beside its key, and the key's own comment stays after it.
    const colon = head.end > head.start ? text.indexOf(":", head.end) + 1 : body.start - 1;
    const comment = /\s+#.*$/.exec(text.slice(colon, lineEnd(text, colon)))?.[0] ?? "";
    return [...edits, { start: colon, end: lineEnd(text, body.end), text: ` ${inline}${comment}` }];
  }
  if (body.end > body.start) return [{ ...body, text: inline }];
  const colon = text.indexOf(":", head.end) + 1;
  return [{ start: colon, end: colon, text: ` ${inline}` }];
}
