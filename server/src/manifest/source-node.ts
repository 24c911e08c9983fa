import type { Json, Pointer } from "../base/json";

export interface Span {
  readonly start: number;
  readonly end: number;
}

/** A value with its place in the text of its document. */
export interface SourceNode {
  readonly value: Json;
  /** The key of a field; for an item or the root, where it starts. */
  readonly head: Span;
  /** The value's own text, without trailing comments. */
  readonly body: Span;
  readonly style: "block" | "flow" | "plain" | "single-quoted" | "double-quoted" | "multiline" | "alias" | "merged";
  /** The `-` before an item of a block list. */
  readonly dash?: number;
  /** Empty for aliases and merged keys: what they bring stands where they are written. */
  readonly children: ReadonlyMap<string | number, SourceNode>;
  /** The keys that a map spells more than once. The last one counts. */
  readonly repeatedKeys?: readonly string[];
}

export const NO_CHILDREN: SourceNode["children"] = new Map();

/** The nodes along `pointer`, from the root to as far as the text goes. */
export function nodesAlong(root: SourceNode, pointer: Pointer): SourceNode[] {
  const nodes = [root];
  for (const key of pointer) {
    const child = nodes.at(-1)?.children.get(key);
    if (!child) break;
    nodes.push(child);
  }
  return nodes;
}

export function nearestNode(root: SourceNode, pointer: Pointer): SourceNode {
  return nodesAlong(root, pointer).at(-1) ?? root;
}

export function exactNode(root: SourceNode, pointer: Pointer): SourceNode | undefined {
  return nodesAlong(root, pointer)[pointer.length];
}

/** The innermost field or item whose text holds `offset`. */
export function pointerAt(node: SourceNode, offset: number): Pointer {
  for (const [key, child] of node.children) {
    const { start, end } = extentOf(child);
    if (offset >= start && offset <= end) return [key, ...pointerAt(child, offset)];
  }
  return [];
}

/** Whether `offset` lies in the text of a string, where a `#` starts no comment. */
export function isInsideString(root: SourceNode, text: string, offset: number): boolean {
  const { value, body, style } = nearestNode(root, pointerAt(root, offset));
  const contentStart = style === "multiline" ? text.indexOf("\n", body.start) : body.start;
  return typeof value === "string" && offset > contentStart && offset < body.end;
}

/** What to underline: the key with its value if they share a line, else the key or first line alone. */
export function markOf({ head, body }: SourceNode, text: string): Span {
  const lineBreak = text.slice(head.start, body.end).search(/[\r\n]/);
  if (lineBreak < 0) return { start: head.start, end: Math.max(body.end, head.end) };
  return { start: head.start, end: head.end > head.start ? head.end : head.start + lineBreak };
}

/** A span of a document as a span of the file in which that document starts at `offset`. */
export function shifted({ start, end }: Span, offset: number): Span {
  return { start: start + offset, end: end + offset };
}

/** All the text of a field or item, from its key or dash. */
export function extentOf({ dash, head, body }: SourceNode): Span {
  return { start: dash ?? head.start, end: Math.max(head.end, body.end) };
}
