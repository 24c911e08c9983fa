import { readDocument, unparsed, type Entry, type ManifestObject, type Unreadable } from "./document";
import { LIMITS, ReadError } from "./limits";
import { Lines } from "./lines";
import { splitDocuments } from "./split";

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
  readonly parsed: ReadonlyMap<string, readonly Entry[]>;
}

export function readManifest(text: string, previous?: ManifestFile): ManifestFile {
  const lines = new Lines(text);
  const parsed = new Map<string, readonly Entry[]>();
  const refuse = (excess: string): ManifestFile => {
    const entry = unparsed({ text, dialect: "yaml" }, new ReadError(`The file ${excess}. Split it into several.`, 0));
    return { text, lines, parsed, role: entry.meantAsObject ? "manifest" : "broken", entries: [{ entry, offset: 0 }] };
  };
  if (text.length > LIMITS.fileBytes) return refuse("is larger than 16 MiB");
  const chunks = splitDocuments(text);
  if (chunks.length > LIMITS.documentsPerFile) return refuse("has more than 50,000 documents");
  const entries: Placed[] = [];
  let hasKustomization = false;
  for (const chunk of chunks) {
    const key = chunk.dialect === "yaml" && !chunk.badSeparator ? chunk.text : `\0${chunk.dialect}${chunk.text}`;
    // A repeated document is read again, so that every entry of a file is a distinct object.
    const known = parsed.has(key) ? undefined : previous?.parsed.get(key);
    const read = known ?? readDocument({ ...chunk, text: detached(chunk.text) });
    parsed.set(key, read);
    for (const entry of read) {
      if (entry.type === "kustomization") hasKustomization = true;
      else entries.push({ entry, offset: chunk.offset });
    }
  }
  const role =
    roleOf(entries.map(({ entry }) => entry)) ??
    (hasKustomization ? "kustomization" : entries.length > 0 ? "other" : "empty");
  return { text, lines, parsed, role, entries: role === "manifest" || role === "broken" ? entries : [] };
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
