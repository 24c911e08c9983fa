import type { Clock } from "../system/clock";
import { Debouncer } from "../system/debouncer";
import { DISK } from "../system/files";
import { PathMap } from "../system/paths";

export const POLL_MS = 1000;

/**
 * Notices changes to some files or folders, also if one is created later or replaced by a rename. An editor reports
 * only the kinds of file that it was asked to watch, and some editors report none.
 */
export class FilePoller {
  private stamps = new PathMap<string | undefined>();
  private readonly next: Debouncer;

  constructor(
    clock: Clock,
    private readonly onChange: (paths: readonly string[]) => void,
  ) {
    this.next = new Debouncer(clock, POLL_MS, () => this.poll());
  }

  /** From now on, reports changes to these paths from their present state. */
  watch(paths: readonly string[]): void {
    this.stamps = new PathMap(paths.map((path) => [path, DISK.stat(path)?.stamp]));
    this.next.afterPause();
  }

  covers(path: string): boolean {
    return this.stamps.has(path);
  }

  stop(): void {
    this.next.cancel();
  }

  private poll(): void {
    const before = this.stamps;
    const paths = Array.from(before, ([path]) => path);
    this.watch(paths);
    const changed = paths.filter((path) => before.get(path) !== this.stamps.get(path));
    if (changed.length > 0) this.onChange(changed);
  }
}
