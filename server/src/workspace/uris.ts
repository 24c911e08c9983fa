import { fileURLToPath, pathToFileURL } from "node:url";
import { tried } from "../base/errors";

export function uriOf(path: string): string {
  return pathToFileURL(path).href;
}

/** Undefined for a document that is not on disk. */
export function pathOf(uri: string): string | undefined {
  return uri.startsWith("file:") ? tried(() => fileURLToPath(uri)) : undefined;
}
