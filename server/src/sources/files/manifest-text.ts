import { closeSync, fstatSync, openSync, readFileSync, readSync } from "node:fs";
import { decodeText } from "../../manifest/decode";
import { LIMITS } from "../../manifest/limits";
import type { ManifestFile } from "../../manifest/manifest-file";

export function hasManifestExtension(file: string): boolean {
  return /\.(ya?ml|json)$/i.test(file);
}

/** A file's text. Of one that is over the limit, only enough is read for the reader to refuse it. */
export function readFileText(path: string): string {
  const descriptor = openSync(path, "r");
  try {
    const most = 4 * LIMITS.fileBytes + 8;
    if (fstatSync(descriptor).size <= most) return decodeText(readFileSync(descriptor));
    const start = Buffer.alloc(most);
    readSync(descriptor, start, 0, most, 0);
    return decodeText(start);
  } finally {
    closeSync(descriptor);
  }
}

export const WHY_SKIPPED: Readonly<Partial<Record<ManifestFile["role"], string>>> = {
  template: "it is a template; render it first, or check its chart with --helm",
  kustomization: "it configures Kustomize; check its overlay with -k",
  other: "it holds no Kubernetes object (one needs apiVersion, kind and metadata)",
  empty: "it is empty",
};
