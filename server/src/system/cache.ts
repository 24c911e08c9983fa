// Fieldwise's folder in the user's cache. A cache that cannot be read or written costs only time, so nothing here fails.
import { randomUUID } from "node:crypto";
import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { causeOf } from "../base/errors";
import { nonEmpty } from "../base/json";
import { log } from "./log";
import { homeFolder } from "./paths";

export const MONTH_MS = 30 * 24 * 3600 * 1000;

export function cachePath(env: NodeJS.ProcessEnv, ...names: readonly string[]): string {
  const base = nonEmpty(env.XDG_CACHE_HOME) ?? nonEmpty(env.LOCALAPPDATA) ?? join(homeFolder(env), ".cache");
  return join(base, "fieldwise", ...names);
}

export function readCached(path: string): Promise<Buffer | undefined> {
  return readFile(path).catch(() => undefined);
}

/** No reader meets half a file. With `maxAgeMs`, the older files of the same folder are deleted. */
export async function writeCached(path: string, content: string | Buffer, maxAgeMs = Infinity): Promise<void> {
  const [folder, draft] = [dirname(path), `${path}.${randomUUID()}`];
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await writeFile(draft, content, { mode: 0o600 });
    await rename(draft, path);
    for (const file of (await readdir(folder)).map((name) => join(folder, name)))
      if (Date.now() - (await stat(file)).mtimeMs > maxAgeMs) await rm(file);
  } catch (error) {
    log(`Cannot keep the cache in ${folder}: ${causeOf(error)}`);
  }
}
