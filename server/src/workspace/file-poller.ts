import { dirname } from "node:path";
import type { Clock } from "../system/clock";
import { DISK } from "../system/files";
import { includesPath } from "../system/paths";

const INTERVAL_MS = 1000;

/**
 * Notices changes to some files, and files that appear beside them. An editor reports only the kinds of file that it
 * was asked to watch, and some editors report none.
 */
export class FilePoller {
  private stamps: ReadonlyMap<string, string> = new Map();
  private cancel: (() => void) | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly onChange: (paths: readonly string[]) => void,
  ) {}

  /** From now on, reports changes to these files from their present state. */
  watch(files: readonly string[]): void {
    const paths = new Set([...files, ...files.map((file) => dirname(file))]);
    this.stamps = new Map(Array.from(paths, (path) => [path, stampOf(path)]));
    this.schedule();
  }

  covers(path: string): boolean {
    return includesPath([...this.stamps.keys()], path);
  }

  stop(): void {
    this.cancel?.();
  }

  private schedule(): void {
    this.cancel?.();
    this.cancel = this.clock.after(INTERVAL_MS, () => this.poll());
  }

  private poll(): void {
    const before = this.stamps;
    this.stamps = new Map(Array.from(before.keys(), (path) => [path, stampOf(path)]));
    this.schedule();
    const changed = [...before.keys()].filter((path) => before.get(path) !== this.stamps.get(path));
    if (changed.length > 0) this.onChange(changed);
  }
}

function stampOf(path: string): string {
  return DISK.stat(path)?.stamp ?? "";
}
