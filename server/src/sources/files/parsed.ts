import { LRUCache } from "lru-cache";
import { tried } from "../../base/errors";
import { objectsOf, readManifest, type ManifestFile } from "../../manifest/manifest-file";
import type { Files } from "../../system/files";
import { describesApi, readUnlessDescription } from "./api-descriptions";
import { isForOtherTool } from "./other-tools";

/** By path. Telling whether a file is a manifest parses it, and so do its check and its editor. */
const parsed = new LRUCache<string, ManifestFile>({
  maxSize: 8 * 2 ** 20,
  sizeCalculation: ({ text }) => text.length + 1,
});

/** Parses only the documents that differ from the last version of the file. */
export function readManifestAt(path: string, text: string, previous = parsed.get(path)): ManifestFile {
  const manifest = previous?.text === text ? previous : readManifest(text, previous);
  parsed.set(path, manifest);
  return manifest;
}

/** About ten milliseconds of parsing. */
const TEXT_PER_TURN = 20_000;
/** By then the first requests have their answers. */
const MAX_TURNS = 24;

/** Reads the start of a long file a few documents at a time, so that requests can go on. `onObject` may start those. */
export async function readInTurns(path: string, text: string, onObject: () => void): Promise<ManifestFile> {
  let start = parsed.get(path);
  for (let turn = 1; !parsed.has(path) && turn <= MAX_TURNS; turn++) {
    const end = text.indexOf("\n---", turn * TEXT_PER_TURN);
    if (end < 0) break;
    start = readManifest(text.slice(0, end + 1), start);
    if (objectsOf(start).length > 0) onObject();
    await new Promise(setImmediate);
  }
  const manifest = readManifestAt(path, text, start);
  if (objectsOf(manifest).length > 0) onObject();
  return manifest;
}

/** Most YAML and JSON in a repository has nothing to do with Kubernetes, and is not worth parsing. */
export function readIfKubernetes(path: string, text: string, previous?: ManifestFile): ManifestFile {
  return mayBeManifest(text) && !isForOtherTool(text) ? readManifestAt(path, text, previous) : readManifest("");
}

/** A manifest may have lost its apiVersion. */
export function mayBeManifest(text: string): boolean {
  return (text.includes("apiVersion") || (/^kind:/m.test(text) && /^metadata:/m.test(text))) && !describesApi(text);
}

export type FileRole = ManifestFile["role"] | "other-tool";

/** What a file of a repository is. One that cannot be read counts as a manifest, so that its check says why. */
export function roleOfFile(disk: Files, path: string): FileRole {
  const text = tried(() => readUnlessDescription(disk, path));
  if (text === undefined) return "manifest";
  return isForOtherTool(text) ? "other-tool" : readIfKubernetes(path, text).role;
}
