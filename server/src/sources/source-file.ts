import { tried } from "../base/errors";
import type { Json } from "../base/json";
import { readTreeIfValid } from "../manifest/edits";
import { LIMITS } from "../manifest/limits";
import { Lines } from "../manifest/lines";
import type { SourceNode } from "../manifest/source-node";
import type { Dialect } from "../manifest/source-tree";
import { splitDocuments } from "../manifest/split";
import { recording, withRealPaths, type Files } from "../system/files";
import { PathMap } from "../system/paths";

export interface SourceFile {
  readonly path: string;
  readonly text: string;
  readonly lines: Lines;
}

/** A YAML document in a file: all of it, a part between dashes, or a patch inside a block of text. */
export interface Region {
  readonly file: SourceFile;
  readonly offset: number;
  readonly text: string;
  readonly dialect: Dialect;
  readonly root: SourceNode;
}

/** A file that cannot be read counts as empty here: the program that needs it reports that in its own words. */
export function readSourceFile(files: Files, path: string): SourceFile {
  const isTooLarge = (files.stat(path)?.size ?? 0) > LIMITS.fileBytes;
  return sourceFileOf(path, isTooLarge ? "" : (tried(() => files.read(path)) ?? ""));
}

export function sourceFileOf(path: string, text: string): SourceFile {
  return { path, text, lines: new Lines(text) };
}

export function regionsOf(file: SourceFile, start = 0, end = file.text.length): Region[] {
  return splitDocuments(file.text.slice(start, end)).flatMap(({ offset, text, dialect }) => {
    const root = readTreeIfValid(text, dialect);
    return root ? [{ file, offset: start + offset, text, dialect, root }] : [];
  });
}

export function hasManifestExtension(file: string): boolean {
  return /\.(ya?ml|json)$/i.test(file);
}

/** The inputs of a source: the files that `find` reads, those that it names for a renderer, and where their links lead. */
export function inputsOf(disk: Files, find: (disk: Files) => readonly string[]): string[] {
  const { files, wasRead } = recording(disk);
  return withRealPaths(disk, [...find(files), ...wasRead]);
}

/** Other text for some of the user's files, by their paths. A trial render sees this in place of what is on disk. */
export type Changes = ReadonlyMap<string, string>;

export const NO_CHANGES: Changes = new Map();

export function readChanged(disk: Files, path: string, changed: Changes): SourceFile {
  const text = new PathMap(changed).get(path);
  return text === undefined ? readSourceFile(disk, path) : sourceFileOf(path, text);
}

/** The documents of a file. */
export function regionsAt(disk: Files, path: string): Region[] {
  return regionsOf(readSourceFile(disk, path));
}

/** The first document of a file. */
export function valueOfFile(disk: Files, path: string): Json | undefined {
  return regionsOf(readSourceFile(disk, path))[0]?.root.value;
}
