// Adds to `.fieldwise.yaml` without changing a character of what is there.
import { Document, isMap, isNode, isSeq, parseDocument } from "yaml";
import type { Json } from "../base/json";
import { plainText } from "../base/wording";

/** One item of `sources` or `exclude`, under a comment. */
export interface Addition {
  readonly key: "sources" | "exclude";
  readonly value: Json;
  readonly comment?: string;
  /** Set where the user has to complete or choose it, so that it is written as a comment too. */
  readonly isOpen?: boolean;
}

export function onOneLine(value: Json): string {
  return new Document(value, { flow: true, version: "1.1" }).toString({ lineWidth: 0, directives: false }).trim();
}

function linesOf({ value, comment, isOpen }: Addition, isFlow = false): string[] {
  const item = isFlow ? `${onOneLine(value)},` : `- ${onOneLine(value)}`;
  return [...(comment === undefined ? [] : [`# ${plainText(comment)}`]), isOpen ? `# ${item}` : item];
}

export function withAdditions(text: string, additions: readonly Addition[]): string {
  const edited = (["sources", "exclude"] as const).reduce(
    (sofar, key) =>
      withItems(
        sofar,
        key,
        additions.filter((one) => one.key === key),
      ),
    text.replaceAll("\r\n", "\n"),
  );
  return text.includes("\r\n") ? edited.replaceAll("\n", "\r\n") : edited;
}

function withItems(text: string, key: string, additions: readonly Addition[]): string {
  if (additions.length === 0) return text;
  const block = (indent: number, isFlow: boolean): string =>
    additions.flatMap((one) => linesOf(one, isFlow).map((line) => `\n${" ".repeat(indent)}${line}`)).join("");
  const put = (start: number, added: string, end = start): string => text.slice(0, start) + added + text.slice(end);
  const columnOf = (offset: number): number => offset - text.slice(0, offset).lastIndexOf("\n") - 1;
  const endOfLine = (offset: number): number => `${text}\n`.indexOf("\n", offset);

  const { contents } = parseDocument(text);
  const top = isMap(contents) ? contents : undefined;
  const margin = top && !top.flow ? columnOf(top.range[0]) : 0;
  const list: unknown = top?.get(key, true);
  const [start = 0, end = 0] = (isNode(list) && list.range) || [];
  if (isSeq(list) && !list.flow)
    return put(endOfLine(text.slice(0, end).trimEnd().length), block(columnOf(start), false));
  const inBrackets = `${block(margin + 2, true)}\n${" ".repeat(margin + 2)}`;
  if (isSeq(list)) return put(start + 1, inBrackets);
  if (top?.flow)
    return isNode(list) ? put(start, `[${inBrackets}]`, end) : put(top.range[0] + 1, ` ${key}: [${inBrackets}],`);
  if (isNode(list)) return put(start, text.slice(end, endOfLine(end)) + block(margin + 2, false), endOfLine(end));
  const before = text.trim() === "" ? "" : `${text.trimEnd()}\n`;
  return `${before}${" ".repeat(margin)}${key}:${block(margin + 2, false)}\n`;
}
