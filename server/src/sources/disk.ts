import {
  closeSync,
  fstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  statSync,
  type Dirent,
  type Stats,
} from "node:fs";
import { dirname, isAbsolute, join, relative, sep } from "node:path";
import { decodeText } from "../manifest/decode";
import { readTreeIfValid } from "../manifest/edits";
import { LIMITS } from "../manifest/limits";
import { Lines } from "../manifest/lines";
import type { SourceNode } from "../manifest/source-node";
import type { Dialect } from "../manifest/source-tree";
import { splitDocuments } from "../manifest/split";
import { pathKey } from "./paths";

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

export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

export function isFile(path: string): boolean {
  return statOf(path)?.isFile() ?? false;
}

/** A file that cannot be read counts as empty here: the program that needs it reports that in its own words. */
export function readSourceFile(path: string): SourceFile {
  let text = "";
  try {
    if (statSync(path).size <= LIMITS.fileBytes) text = decodeText(readFileSync(path));
  } catch {
    // The text stays empty.
  }
  return { path, text, lines: new Lines(text) };
}

export function regionsOf(file: SourceFile, start = 0, end = file.text.length): Region[] {
  return splitDocuments(file.text.slice(start, end)).flatMap(({ offset, text, dialect }) => {
    const root = readTreeIfValid(text, dialect);
    return root ? [{ file, offset: start + offset, text, dialect, root }] : [];
  });
}

const MAX_SEARCHED_FOLDERS = 20_000;

/**
 * The files in a folder and below it, in order, leaving out node_modules and the hidden folders that `hiddenToo` does
 * not match. Links to folders are not followed.
 * A search passes over what it may not read, and gives up on a huge tree; a listing of input never does.
 */
export function filesBelow(root: string, purpose: "input" | "search" = "input", hiddenToo?: RegExp): string[] {
  const files: string[] = [];
  let folders = 0;
  const entriesOf = (folder: string): Dirent[] => {
    try {
      return purpose === "search" && ++folders > MAX_SEARCHED_FOLDERS
        ? []
        : readdirSync(folder, { withFileTypes: true });
    } catch (error) {
      if (purpose === "search") return [];
      throw error;
    }
  };
  const visit = (folder: string): void => {
    for (const entry of entriesOf(folder).sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const path = join(folder, entry.name);
      if (!entry.isDirectory()) {
        if (entry.isFile() || isFile(path)) files.push(path);
      } else if (entry.name.startsWith(".") ? hiddenToo?.test(entry.name) : entry.name !== "node_modules") visit(path);
    }
  };
  visit(root);
  return files;
}

/** A path as it is shown: relative to `cwd`, with forward slashes. What is no absolute path, such as a URL, stays. */
export function displayPath(file: string, cwd: string): string {
  return !isAbsolute(file) ? file : relative(cwd, file).split(sep).join("/") || ".";
}

export function ancestorsOf(file: string): string[] {
  const folder = dirname(file);
  return folder === file ? [] : [folder, ...ancestorsOf(folder)];
}

/** Tells whether a file is one of these paths, or lies below one. */
export function coveredBy(paths: readonly string[]): (file: string) => boolean {
  const keys = new Set(paths.map((path) => pathKey(path)));
  return (file) => [file, ...ancestorsOf(file)].some((path) => keys.has(pathKey(path)));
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

export function hasManifestExtension(file: string): boolean {
  return /\.(ya?ml|json)$/i.test(file);
}
