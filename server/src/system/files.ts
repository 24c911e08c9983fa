import {
  closeSync,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  readSync,
  realpathSync,
  statSync,
} from "node:fs";
import { readFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { tried } from "../base/errors";
import { decodeText } from "../manifest/decode";
import { LIMITS } from "../manifest/limits";
import { sha256 } from "./digest";
import { ancestorsOf } from "./paths";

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
  /** Where a link leads in one step. Undefined for anything else. */
  linkTarget(path: string): string | undefined;
  /** Whether `bytes` gives something else than a program would find at that path. */
  isAltered?(path: string): boolean;
  /** Where an editor's text lies over the files: the same without it. */
  readonly saved?: Files;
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
    const stats = tried(() => statSync(path, { throwIfNoEntry: false }));
    if (!stats) return undefined;
    const { ino, size, mtimeMs } = stats;
    return { kind: kindOf(stats), size, modifiedMs: mtimeMs, stamp: `${ino} ${size} ${mtimeMs}` };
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
  linkTarget(path) {
    const isLink = tried(() => lstatSync(path, { throwIfNoEntry: false }))?.isSymbolicLink();
    return isLink ? tried(() => resolve(dirname(path), readlinkSync(path))) : undefined;
  },
};

function kindOf(entry: { isFile(): boolean; isDirectory(): boolean }): FileStats["kind"] {
  return entry.isFile() ? "file" : entry.isDirectory() ? "folder" : "other";
}

/** Lays the texts of an editor's open documents over the saved files. */
export function withUnsaved(saved: Files, textOf: (path: string) => string | undefined): Files {
  return {
    ...saved,
    saved,
    isAltered: (path) => textOf(path) !== undefined,
    read: (path) => textOf(path) ?? saved.read(path),
    bytes(path) {
      const text = textOf(path);
      return text === undefined ? saved.bytes(path) : Buffer.from(text);
    },
    stat(path) {
      const [stats, text] = [saved.stat(path), textOf(path)];
      return stats && text !== undefined ? { ...stats, size: Buffer.byteLength(text), stamp: sha256(text) } : stats;
    },
  };
}

/** Standard input for `-`, or a pipe such as `<(sops -d secrets.yaml)`. It gives its content only once. */
export function readPipe(path: string): Promise<Buffer> {
  return path === "-" ? buffer(process.stdin) : readFile(path);
}

/** The same files, with the paths of those that were read. A read that failed counts, since that file may appear. */
export function recording(files: Files): { files: Files; wasRead: ReadonlySet<string> } {
  const wasRead = new Set<string>();
  const noting =
    <Content>(read: (path: string) => Content) =>
    (path: string): Content => {
      wasRead.add(path);
      return read(path);
    };
  const [read, bytes] = [noting((path) => files.read(path)), noting((path) => files.bytes(path))];
  return { files: { ...files, read, bytes }, wasRead };
}

/** As many as Linux follows, so that a loop of links ends. */
const MAX_LINKS = 40;

/** Each path, then its spelling after each link that it leads through. Git reports a change under one of those. */
export function withRealPaths(files: Files, paths: readonly string[]): string[] {
  const known = new Map<string, string | undefined>();
  const afterFirstLink = (path: string): string | undefined => {
    if (!known.has(path) && dirname(path) !== path) {
      const folder = afterFirstLink(dirname(path));
      known.set(path, folder === undefined ? files.linkTarget(path) : join(folder, basename(path)));
    }
    return known.get(path);
  };
  const spellings = (path: string | undefined, left: number): string[] =>
    path === undefined || left < 0 ? [] : [path, ...spellings(afterFirstLink(path), left - 1)];
  return [...new Set(paths.flatMap((path) => spellings(path, MAX_LINKS)))];
}

export function isFile(files: Files, path: string): boolean {
  return files.stat(path)?.kind === "file";
}

export function isFolder(files: Files, path: string): boolean {
  return files.stat(path)?.kind === "folder";
}

/** Whether something is at the path that cannot be looked at: a link that leads nowhere, or a file in a closed folder. */
export function isUnreachable(files: Files, path: string): boolean {
  if (files.stat(path)) return false;
  const isClosed = (folder: string): boolean => isFolder(files, folder) && !tried(() => files.list(folder));
  return files.linkTarget(path) !== undefined || ancestorsOf(path).some(isClosed);
}

const MAX_SEARCHED_FOLDERS = 20_000;

/**
 * The files in a folder and below it, in order, leaving out node_modules and the hidden folders that `hiddenToo` does
 * not match. Links to folders are not followed. A search passes over what it may not read, and gives up on a huge tree.
 * A listing of input never does, and it keeps a link that leads nowhere.
 */
export function filesBelow(
  files: Files,
  root: string,
  purpose: "input" | "search" = "input",
  hiddenToo?: RegExp,
): string[] {
  const list = purpose === "search" ? searching(files) : (folder: string) => files.list(folder);
  const below = (folder: string): string[] =>
    list(folder).flatMap(({ name, kind }) => {
      const path = join(folder, name);
      if (kind === "folder")
        return (name.startsWith(".") ? hiddenToo?.test(name) : name !== "node_modules") ? below(path) : [];
      const isBroken = purpose === "input" && kind === "link" && !files.stat(path);
      return kind === "file" || isBroken || isFile(files, path) ? path : [];
    });
  return below(root);
}

/**
 * The files in a folder and below it, through links to folders too, except for one that leads back up the same path.
 * A link that leads nowhere counts as a file. A folder that cannot be listed counts as empty.
 */
export function filesThroughLinks(files: Files, root: string, isSkipped: (folderName: string) => boolean): string[] {
  const list = searching(files);
  const below = (folder: string, above: readonly string[]): string[] => {
    const real = tried(() => files.realPath(folder));
    if (real === undefined || above.includes(real)) return [];
    return list(folder).flatMap((entry) => {
      const path = join(folder, entry.name);
      const kind = entry.kind === "link" ? (files.stat(path)?.kind ?? "file") : entry.kind;
      if (kind === "folder") return isSkipped(entry.name) ? [] : below(path, [...above, real]);
      return kind === "file" ? path : [];
    });
  };
  return below(root, []);
}

function searching(files: Files): Files["list"] {
  let folders = 0;
  return (folder) => (++folders > MAX_SEARCHED_FOLDERS ? undefined : tried(() => files.list(folder))) ?? [];
}
