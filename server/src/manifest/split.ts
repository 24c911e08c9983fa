import { isJson } from "../base/json";
import { LIMITS } from "./limits";
import type { Dialect } from "./source-tree";
import { endOfFlow } from "./syntax";

/** The text of one document, and where it starts in its file. */
export interface Chunk {
  readonly offset: number;
  readonly text: string;
  readonly dialect: Dialect;
  /** Set when the line of dashes before it carries more than a comment. */
  readonly badSeparator?: boolean;
}

/** Cuts a file into documents before any is parsed, as kubectl does, so that a broken one spoils no other. */
export function splitDocuments(text: string): Chunk[] {
  const start = text.startsWith("\ufeff") ? 1 : 0;
  const json = leadingJson(text, start);
  const last = json.at(-1);
  const rest = last ? last.offset + last.text.length : start;
  // After two JSON objects kubectl no longer falls back to YAML.
  if (json.length < 2) return [...json, ...yamlChunks(text, rest)];
  return text.slice(rest).trim() === "" ? json : [...json, { offset: rest, text: text.slice(rest), dialect: "json" }];
}

function leadingJson(text: string, from: number): Chunk[] {
  const chunks: Chunk[] = [];
  const opening = /\s*\{/y;
  opening.lastIndex = from;
  while (chunks.length <= LIMITS.documentsPerFile && opening.test(text)) {
    const offset = opening.lastIndex - 1;
    const length = endOfFlow(text.slice(offset), 0);
    const candidate = length === undefined ? "" : text.slice(offset, offset + length);
    if (!isJson(candidate)) break;
    chunks.push({ offset, text: candidate, dialect: "json" });
    opening.lastIndex = offset + candidate.length;
  }
  return chunks;
}

function yamlChunks(text: string, from: number): Chunk[] {
  const chunks: Chunk[] = [];
  let offset = from;
  let badSeparator = false;
  const cut = (end: number): void => {
    chunks.push({ offset, text: text.slice(offset, end), dialect: "yaml", badSeparator });
  };
  for (
    let dashes = nextDashes(text, from, true);
    dashes >= 0 && chunks.length <= LIMITS.documentsPerFile;
    dashes = nextDashes(text, dashes + 3, false)
  ) {
    cut(dashes);
    const lineEnd = text.indexOf("\n", dashes);
    badSeparator = !/^\s*(#|$)/.test(text.slice(dashes + 3, lineEnd < 0 ? undefined : lineEnd));
    offset = dashes + 3;
  }
  cut(text.length);
  return chunks;
}

function nextDashes(text: string, from: number, atLineStart: boolean): number {
  if (atLineStart && text.startsWith("---", from)) return from;
  const lineBreak = text.indexOf("\n---", from);
  return lineBreak < 0 ? -1 : lineBreak + 1;
}
