import { fileURLToPath, pathToFileURL } from "node:url";
import { diffLines } from "diff";
import { tried } from "../base/errors";
import type { LineColumn, Lines } from "../manifest/lines";
import type { Span } from "../manifest/source-node";
import type { Place } from "../sources/trace/rendering";

export interface TextRange {
  readonly start: LineColumn;
  readonly end: LineColumn;
}

export interface FileRange {
  readonly uri: string;
  readonly range: TextRange;
}

export interface TextChange extends FileRange {
  readonly text: string;
}

export function rangeOf({ lines, span }: Pick<Place, "lines" | "span">): TextRange {
  return { start: lines.at(span.start), end: lines.at(span.end) };
}

/** Where a place in an older text stands after the edits since. */
export function rangeNow({ span, lines }: Place, edited: Lines): TextRange {
  return rangeOf({ lines: edited, span: edited === lines ? span : followEdit(span, lines.text, edited.text) });
}

export function fileRangeOf(place: Place): FileRange {
  return { uri: uriOf(place.file), range: rangeOf(place) };
}

/** Follows a span from one version of a text to another. */
export function followEdit(span: Span, from: string, to: string): Span {
  const changes = from === to ? [] : (diffLines(from, to, { maxEditLength: 1000 }) ?? []);
  const move = (offset: number): number => {
    let [old, now] = [0, 0];
    for (const [index, { value, added, removed }] of changes.entries()) {
      if (!added && offset < old + value.length) {
        const next = changes[index + 1];
        const replacement = next?.added ? next.value : "";
        return now + Math.min(offset - old, (removed ? replacement : value).trimEnd().length);
      }
      if (!added) old += value.length;
      if (!removed) now += value.length;
    }
    return offset - old + now;
  };
  return { start: move(span.start), end: move(span.end) };
}

export function uriOf(path: string): string {
  return path.startsWith("untitled:") ? path : pathToFileURL(path).href;
}

/** Undefined for a document that is not on disk. */
export function pathOf(uri: string): string | undefined {
  return uri.startsWith("file:") ? tried(() => fileURLToPath(uri)) : undefined;
}
