import { LRUCache } from "lru-cache";
import { readManifest, type ManifestFile } from "../../manifest/manifest-file";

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
  return text.includes("apiVersion") ? readManifestAt(path, text, previous) : readManifest("");
}
