import type { Clock } from "../system/clock";
import { pathOf } from "../workspace/uris";

/** A save reaches the server twice, from the editor and from its file watcher. */
const DELAY_MS = 150;

/** Gathers the files that changed on disk, and hands them over once a burst is over. */
export class DiskChanges {
  private readonly paths = new Set<string>();
  private cancel: (() => void) | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly onChange: (paths: readonly string[]) => void,
  ) {}

  note(uris: readonly string[]): void {
    for (const path of uris.flatMap((uri) => pathOf(uri) ?? [])) this.paths.add(path);
    this.cancel?.();
    this.cancel = this.clock.after(DELAY_MS, () => this.flush());
  }

  flush(): void {
    const changed = [...this.paths];
    this.paths.clear();
    if (changed.length > 0) this.onChange(changed);
  }
}
