import { lstatSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { causeOf, tried } from "../base/errors";
import { atProcessEnd } from "./process-end";

/** The name of a copy goes on with the id of its process, by which a later run tells that it was abandoned. */
const PREFIX = "fieldwise-copy-";
const REMOVAL = { recursive: true, force: true, maxRetries: 3 };

/** The temporary folder is missing, read-only or full. */
export class NoScratchFolder extends Error {
  constructor(cause: unknown) {
    super(`Cannot make a temporary copy in ${tmpdir()} (${causeOf(cause)}). Set TMPDIR to a writable folder.`);
  }
}

/** Runs `work` on a private copy of some files, given by their paths, and deletes it. The user's files are never touched. */
export async function inScratchCopy<T>(
  contents: ReadonlyMap<string, string | Buffer>,
  work: (copyOf: (path: string) => string) => Promise<T>,
): Promise<T> {
  let root: string | undefined;
  // This comes before the folder is made, so that there is no moment at which a signal would leave it behind.
  const withdraw = atProcessEnd(() => root !== undefined && removeNow(root));
  try {
    const folder = makeRoot();
    root = folder;
    // The whole path is mirrored, so that relative references between the files still hold.
    const copyOf = (path: string): string => join(folder, path.replace(":", ""));
    await writeAll(Array.from(contents, ([path, content]) => [copyOf(path), content]));
    return await work(copyOf);
  } finally {
    // A folder that cannot be removed now is tried again when the process ends.
    if (root === undefined) withdraw();
    else await rm(root, REMOVAL).then(withdraw, () => undefined);
  }
}

/** The one file that `work` writes into a private folder. */
export function fileWrittenBy(work: (folder: string) => Promise<unknown>): Promise<Buffer | undefined> {
  return inScratchCopy(new Map(), async (copyOf) => {
    await work(copyOf(""));
    // A signature, where one was asked for, sorts after the file that it signs.
    const [name] = readdirSync(copyOf("")).sort();
    return name === undefined ? undefined : readFileSync(copyOf(name));
  });
}

function makeRoot(): string {
  try {
    return mkdtempSync(join(tmpdir(), `${PREFIX}${process.pid}-`));
  } catch (error) {
    throw new NoScratchFolder(error);
  }
}

async function writeAll(files: readonly (readonly [path: string, content: string | Buffer])[]): Promise<void> {
  try {
    // In the background, this could make the folders again after the process has removed them on its way out.
    for (const folder of new Set(files.map(([path]) => dirname(path)))) mkdirSync(folder, { recursive: true });
  } catch (error) {
    throw new NoScratchFolder(error);
  }
  // Every write has to end before the copy is removed, also when one of them fails.
  const writes = await Promise.allSettled(files.map(([path, content]) => writeFile(path, content)));
  const failed = writes.find((write) => write.status === "rejected");
  if (failed) throw new NoScratchFolder(failed.reason);
}

/** Cleaning up must not fail a run or hide why it ended. What stays is removed by a later run. */
function removeNow(root: string): void {
  // Once the folder has another name, the writes that have yet to start can add nothing to it.
  const moved = `${root}-ended`;
  tried(() => renameSync(root, moved));
  // A write that had already found it may still land. The retries of rmSync miss such a file, so it is run twice.
  for (const folder of [moved, moved, root]) tried(() => rmSync(folder, REMOVAL));
}

/** Removes this user's copies whose process was killed before it could do so itself. */
export function removeAbandonedCopies(): void {
  const removeIfAbandoned = (name: string): void => {
    const path = join(tmpdir(), name);
    const stats = lstatSync(path);
    // Windows has no user ids, but gives each user a temporary folder.
    const isOwn = stats.isDirectory() && stats.uid === (process.getuid?.() ?? stats.uid);
    if (isOwn && isGone(Number.parseInt(name.slice(PREFIX.length), 10))) rmSync(path, REMOVAL);
  };
  for (const name of tried(() => readdirSync(tmpdir())) ?? [])
    if (name.startsWith(PREFIX)) tried(() => removeIfAbandoned(name));
}

function isGone(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}
