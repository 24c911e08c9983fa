import { Lines } from "../../manifest/lines";
import type { Files } from "../../system/files";
import { PathMap } from "../../system/paths";
import { readSourceFile, type SourceFile } from "../source-file";

/** Other text for some of the user's files, by their paths. A trial render sees this in place of what is on disk. */
export type Changes = ReadonlyMap<string, string>;

export const NO_CHANGES: Changes = new Map();

export function fileWith(path: string, text: string): SourceFile {
  return { path, text, lines: new Lines(text) };
}

export function readChanged(disk: Files, path: string, changed: Changes): SourceFile {
  const text = new PathMap(changed).get(path);
  return text === undefined ? readSourceFile(disk, path) : fileWith(path, text);
}
