import { posix, win32 } from "node:path";

/**
 * A form of an absolute path that is the same for all spellings of one file, for use as a key. Windows and macOS
 * ignore case, and macOS also how an accent is encoded. Links are not followed. Never open or show the result.
 */
export function pathKey(path: string, platform: NodeJS.Platform = process.platform): string {
  if (platform === "win32") return withoutLongPathPrefix(win32.resolve(path)).toLowerCase();
  const resolved = posix.resolve(path);
  return platform === "darwin" ? resolved.normalize("NFC").toLowerCase() : resolved;
}

export function samePath(a: string, b: string, platform: NodeJS.Platform = process.platform): boolean {
  return pathKey(a, platform) === pathKey(b, platform);
}

/** Whether `path` is the folder itself or lies below it. */
export function isInside(folder: string, path: string, platform: NodeJS.Platform = process.platform): boolean {
  const { sep } = platform === "win32" ? win32 : posix;
  const folderKey = pathKey(folder, platform);
  // Only a root ends in a separator.
  return (pathKey(path, platform) + sep).startsWith(folderKey.endsWith(sep) ? folderKey : folderKey + sep);
}

/** Windows also writes C:\a as \\?\C:\a, and \\host\share as \\?\UNC\host\share. */
function withoutLongPathPrefix(path: string): string {
  return win32.resolve(path.replace(/^\\\\\?\\UNC\\/i, "\\\\").replace(/^\\\\\?\\/, ""));
}
