import type { JsonObject } from "../base/json";
import { readDocument, unparsed, type Entry, type ManifestObject, type Unreadable } from "./document";
import { LIMITS, ReadError } from "./limits";
import { Lines } from "./lines";
import { splitDocuments, type Chunk } from "./split";

/** An entry, and where the text of its document starts in the file. */
export interface Placed {
  readonly entry: ManifestObject | Unreadable;
  readonly offset: number;
}

export interface ManifestFile {
  readonly text: string;
  readonly lines: Lines;
  /** Only a manifest gets findings. `broken` is unreadable YAML that shows no sign of being one. */
  readonly role: "manifest" | "broken" | "template" | "kustomization" | "other" | "empty";
  readonly entries: readonly Placed[];
  /** What each document's text read as, so that the next version of the file parses only what changed. */
  readonly parsed: readonly Parsed[];
}

interface Parsed {
  readonly chunk: Chunk;
  readonly entries: readonly Entry[];
}

export function objectsOf({ entries }: Pick<ManifestFile, "entries">): ManifestObject[] {
  return entries.map(({ entry }) => entry).filter((entry) => entry.type === "object");
}

export function objectValuesOf(manifest: ManifestFile): JsonObject[] {
  return objectsOf(manifest).map(({ value }) => value);
}

export function readManifest(text: string, previous?: ManifestFile): ManifestFile {
  const lines = new Lines(text);
  const refuse = (excess: string): ManifestFile => {
    const entry = unparsed({ text, dialect: "yaml" }, new ReadError(`The file ${excess}. Split it into several.`, 0));
    const role = entry.meantAsObject ? "manifest" : "broken";
    return { text, lines, parsed: [], role, entries: [{ entry, offset: 0 }] };
  };
  if (text.length > LIMITS.fileBytes) return refuse("is larger than 16 MiB");
  const chunks = splitDocuments(text);
  if (chunks.length > LIMITS.documentsPerFile) return refuse("has more than 50,000 documents");
  const entries: Placed[] = [];
  let hasKustomization = false;
  const parsed = parseChanged(chunks, previous?.parsed ?? []);
  for (const [index, chunk] of chunks.entries()) {
    for (const entry of parsed[index]?.entries ?? []) {
      if (entry.type === "kustomization") hasKustomization = true;
      else entries.push({ entry, offset: chunk.offset });
    }
  }
  const role =
    roleOf(entries.map(({ entry }) => entry)) ??
    (hasKustomization ? "kustomization" : entries.length > 0 ? "other" : "empty");
  return { text, lines, parsed, role, entries: role === "manifest" || role === "broken" ? entries : [] };
}

/** Keeps the documents before and after an edit. Comparing them in place is several times faster than hashing each. */
function parseChanged(chunks: readonly Chunk[], previous: readonly Parsed[]): Parsed[] {
  const isSame = (a: Chunk | undefined, b: Chunk | undefined): boolean =>
    a?.text === b?.text && a?.dialect === b?.dialect && a?.badSeparator === b?.badSeparator;
  const shared = Math.min(chunks.length, previous.length);
  let [head, tail] = [0, 0];
  while (head < shared && isSame(chunks[head], previous[head]?.chunk)) head++;
  while (head + tail < shared && isSame(chunks.at(-1 - tail), previous.at(-1 - tail)?.chunk)) tail++;
  // Between several edits, documents are found by their text. Each serves once, so that all entries stay distinct.
  const between = new Map(previous.slice(head, previous.length - tail).map((old) => [old.chunk.text, old]));
  const changed = chunks.slice(head, chunks.length - tail).map((written): Parsed => {
    const old = between.size > 0 ? between.get(written.text) : undefined;
    if (old && isSame(written, old.chunk) && between.delete(written.text)) return old;
    const { offset, text, dialect, badSeparator } = written;
    const chunk = { offset, text: detached(text), dialect, badSeparator };
    return { chunk, entries: readDocument(chunk) };
  });
  return [...previous.slice(0, head), ...changed, ...previous.slice(previous.length - tail)];
}

/** A slice keeps its whole parent string alive, which would retain one copy of the file for each edit. */
function detached(text: string): string {
  return structuredClone(text);
}

function roleOf(entries: readonly (ManifestObject | Unreadable)[]): ManifestFile["role"] | undefined {
  const hasObject = entries.some((entry) => entry.type === "object");
  const unreadable = entries.filter((entry) => entry.type === "unreadable");
  // Among real objects, a stray {{ is an error in a manifest: skipping the file would hide those objects.
  if (!hasObject && unreadable.some(({ cause }) => cause === "template")) return "template";
  if (hasObject || unreadable.some(({ meantAsObject }) => meantAsObject)) return "manifest";
  return unreadable.some(({ cause }) => cause === "syntax") ? "broken" : undefined;
}
