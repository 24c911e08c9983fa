import type { Clock } from "./clock";

/** Runs an action once for a burst of reasons to run it. */
export class Debouncer {
  private stopTimer: (() => void) | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly delayMs: number,
    private readonly action: () => void,
  ) {}

  get isPending(): boolean {
    return this.stopTimer !== undefined;
  }

  /** Runs the action once there has been no call for the delay. */
  afterPause(delayMs = this.delayMs): void {
    this.cancel();
    this.soon(delayMs);
  }

  /** Runs the action after the delay, which further calls do not lengthen. */
  soon(delayMs = this.delayMs): void {
    this.stopTimer ??= this.clock.after(delayMs, () => this.flush());
  }

  /** Runs a pending action now. */
  flush(): void {
    if (!this.isPending) return;
    this.cancel();
    this.action();
  }

  cancel(): void {
    this.stopTimer?.();
    this.stopTimer = undefined;
  }
}

/** Gathers items, and hands each over once when no more have come for the delay. */
export class Batcher<Item> extends Debouncer {
  private readonly items: Set<Item>;

  constructor(clock: Clock, delayMs: number, action: (items: readonly Item[]) => void) {
    const items = new Set<Item>();
    super(clock, delayMs, () => {
      const batch = [...items];
      items.clear();
      action(batch);
    });
    this.items = items;
  }

  add(items: readonly Item[]): void {
    for (const item of items) this.items.add(item);
    if (items.length > 0) this.afterPause();
  }
}
