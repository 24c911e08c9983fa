import { rmSync, statSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf } from "../base/errors";

export interface LockOptions {
  readonly waitMs: number;
  /** A lock that is older than this was left by a process that died, and is taken over. */
  readonly abandonedAfterMs?: number;
}

export class FileLocked extends Error {
  constructor(readonly lock: string) {
    super(`${lock} is held by another program`);
  }
}

const POLL_MS = 50;

/** Runs `work` while no other process holds the lock. Whoever creates the file `lock` holds it. */
export async function withFileLock<T>(lock: string, options: LockOptions, work: () => T | Promise<T>): Promise<T> {
  const { waitMs, abandonedAfterMs = Infinity } = options;
  const release = (): void => rmSync(lock, { force: true });
  const deadline = Date.now() + waitMs;
  while (!tryToCreate(lock)) {
    const createdAt = statSync(lock, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Date.now() - createdAt > abandonedAfterMs) release();
    else if (Date.now() < deadline) await sleep(POLL_MS);
    else throw new FileLocked(lock);
  }
  process.once("exit", release);
  try {
    return await work();
  } finally {
    process.off("exit", release);
    release();
  }
}

function tryToCreate(file: string): boolean {
  try {
    writeFileSync(file, "", { flag: "wx", mode: 0o600 });
    return true;
  } catch (error) {
    if (codeOf(error) === "EEXIST") return false;
    throw error;
  }
}
