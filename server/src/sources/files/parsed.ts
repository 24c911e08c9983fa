import { LRUCache } from "lru-cache";
import { tried } from "../../base/errors";
import { readManifest, type ManifestFile } from "../../manifest/manifest-file";
import type { Files } from "../../system/files";
import { describesApi } from "./api-descriptions";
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
  const text = tried(() => disk.read(path));
  if (text === undefined) return "manifest";
  return isForOtherTool(text) ? "other-tool" : readIfKubernetes(path, text).role;
}
