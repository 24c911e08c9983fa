import { homedir } from "node:os";
import { dirname, isAbsolute, posix, relative, sep, win32 } from "node:path";

/**
 * A form of an absolute path that is the same for all spellings of one file, for use as a key. Windows and macOS
 * ignore case, and macOS also how an accent is encoded. Links are not followed. Never open or show the result.
 */
export function pathKey(path: string, platform: NodeJS.Platform = process.platform): string {
  if (platform === "win32") return withoutLongPathPrefix(win32.resolve(path)).toLowerCase();
  const resolved = isResolved(path) ? path : posix.resolve(path);
  return platform === "darwin" ? resolved.normalize("NFC").toLowerCase() : resolved;
}

/** Nearly every path is, and resolving it again would take a tenth of the search of a large repository. */
function isResolved(path: string): boolean {
  return path.startsWith("/") && !/\/\.{0,2}(\/|$)/.test(path);
}

export function samePath(a: string, b: string, platform: NodeJS.Platform = process.platform): boolean {
  return a === b || pathKey(a, platform) === pathKey(b, platform);
}

export function keySetOf(paths: readonly string[]): Set<string> {
  return new Set(paths.map((path) => pathKey(path)));
}

export function includesPath(paths: readonly string[], path: string): boolean {
  const key = pathKey(path);
  return paths.some((other) => pathKey(other) === key);
}

/** Whether `path` is the folder itself or lies below it. */
export function isInside(path: string, folder: string, platform: NodeJS.Platform = process.platform): boolean {
  const { sep } = platform === "win32" ? win32 : posix;
  const folderKey = pathKey(folder, platform);
  // Only a root ends in a separator.
  return (pathKey(path, platform) + sep).startsWith(folderKey.endsWith(sep) ? folderKey : folderKey + sep);
}

/** A map in which all spellings of a path are one key. It gives back the spelling that was set first. */
export class PathMap<Value> implements Iterable<[string, Value]> {
  private readonly entries = new Map<string, [string, Value]>();

  constructor(entries: Iterable<readonly [string, Value]> = []) {
    for (const [path, value] of entries) this.set(path, value);
  }

  get size(): number {
    return this.entries.size;
  }

  has(path: string): boolean {
    return this.entries.has(pathKey(path));
  }

  get(path: string): Value | undefined {
    return this.entries.get(pathKey(path))?.[1];
  }

  set(path: string, value: Value): void {
    const key = pathKey(path);
    this.entries.set(key, [this.entries.get(key)?.[0] ?? path, value]);
  }

  delete(path: string): void {
    this.entries.delete(pathKey(path));
  }

  [Symbol.iterator](): Iterator<[string, Value]> {
    return this.entries.values();
  }
}

/** Windows also writes C:\a as \\?\C:\a, and \\host\share as \\?\UNC\host\share. */
function withoutLongPathPrefix(path: string): string {
  return win32.resolve(path.replace(/^\\\\\?\\UNC\\/i, "\\\\").replace(/^\\\\\?\\/, ""));
}

/** A path as it is shown: relative to `cwd`, with forward slashes. What is no absolute path, such as a URL, stays. */
export function displayPath(file: string, cwd: string): string {
  if (sep === "/" && isResolved(file) && file.startsWith(`${cwd}/`)) return file.slice(cwd.length + 1);
  return !isAbsolute(file) ? file : relative(cwd, file).split(sep).join("/") || ".";
}

export function ancestorsOf(file: string): string[] {
  const folder = dirname(file);
  return folder === file ? [] : [folder, ...ancestorsOf(folder)];
}

/** Tells whether a file is one of these paths, or lies below one. */
export function coveredBy(paths: readonly string[]): (file: string) => boolean {
  const keys = keySetOf(paths);
  const isCovered = (key: string): boolean => keys.has(key) || (dirname(key) !== key && isCovered(dirname(key)));
  return (file) => keys.size > 0 && isCovered(pathKey(file));
}

export function shownPath(path: string): string {
  return displayPath(path, process.cwd());
}

export function homeFolder(env: NodeJS.ProcessEnv): string {
  return env.HOME ?? homedir();
}
