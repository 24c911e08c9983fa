import { closeSync, fstatSync, openSync, readdirSync, readFileSync, readSync, realpathSync, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { decodeText } from "../manifest/decode";
import { LIMITS } from "../manifest/limits";

/** The one way to read the file system. Paths are absolute, and links are followed. */
export interface Files {
  /** Undefined if nothing is there, or if that cannot be told. */
  stat(path: string): FileStats | undefined;
  /** Of a file that is over the limit for manifests, only enough is read for a parser to refuse it. */
  read(path: string): string;
  bytes(path: string): Buffer;
  /** In the order of their names. */
  list(folder: string): readonly FolderEntry[];
  realPath(path: string): string;
}

export interface FileStats {
  readonly kind: "file" | "folder" | "other";
  readonly size: number;
  readonly modifiedMs: number;
  /** Differs once the content may have changed. */
  readonly stamp: string;
}

export interface FolderEntry {
  readonly name: string;
  readonly kind: FileStats["kind"] | "link";
}

export const DISK: Files = {
  stat(path) {
    try {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (!stats) return undefined;
      const { ino, size, mtimeMs } = stats;
      return { kind: kindOf(stats), size, modifiedMs: mtimeMs, stamp: `${ino} ${size} ${mtimeMs}` };
    } catch {
      return undefined;
    }
  },
  read(path) {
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
  },
  bytes: (path) => readFileSync(path),
  list: (folder) =>
    readdirSync(folder, { withFileTypes: true })
      .map((entry): FolderEntry => ({ name: entry.name, kind: entry.isSymbolicLink() ? "link" : kindOf(entry) }))
      .sort((a, b) => (a.name < b.name ? -1 : 1)),
  realPath: (path) => realpathSync(path),
};

function kindOf(entry: { isFile(): boolean; isDirectory(): boolean }): FileStats["kind"] {
  return entry.isFile() ? "file" : entry.isDirectory() ? "folder" : "other";
}

/** Lays the texts of an editor's open documents over the saved files. */
export function withUnsaved(saved: Files, textOf: (path: string) => string | undefined): Files {
  return { ...saved, read: (path) => textOf(path) ?? saved.read(path) };
}

/** Standard input for `-`, or a pipe such as `<(sops -d secrets.yaml)`. It gives its content only once. */
export function readPipe(path: string): Promise<Buffer> {
  return path === "-" ? buffer(process.stdin) : readFile(path);
}

/** The paths, and for each that leads through a link, the file that it means. Git reports a change by the latter. */
export function withRealPaths(files: Files, paths: readonly string[]): string[] {
  return [...new Set([...paths, ...paths.filter((path) => isFile(files, path)).map((path) => files.realPath(path))])];
}

export function isFile(files: Files, path: string): boolean {
  return files.stat(path)?.kind === "file";
}

export function isFolder(files: Files, path: string): boolean {
  return files.stat(path)?.kind === "folder";
}

const MAX_SEARCHED_FOLDERS = 20_000;

/**
 * The files in a folder and below it, in order, leaving out node_modules and the hidden folders that `hiddenToo` does
 * not match. Links to folders are not followed.
 * A search passes over what it may not read, and gives up on a huge tree; a listing of input never does.
 */
export function filesBelow(
  files: Files,
  root: string,
  purpose: "input" | "search" = "input",
  hiddenToo?: RegExp,
): string[] {
  const found: string[] = [];
  let folders = 0;
  const entriesOf = (folder: string): readonly FolderEntry[] => {
    try {
      return purpose === "search" && ++folders > MAX_SEARCHED_FOLDERS ? [] : files.list(folder);
    } catch (error) {
      if (purpose === "search") return [];
      throw error;
    }
  };
  const visit = (folder: string): void => {
    for (const { name, kind } of entriesOf(folder)) {
      const path = join(folder, name);
      if (kind !== "folder") {
        if (kind === "file" || isFile(files, path)) found.push(path);
      } else if (name.startsWith(".") ? hiddenToo?.test(name) : name !== "node_modules") visit(path);
    }
  };
  visit(root);
  return found;
}
