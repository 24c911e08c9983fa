import { setImmediate as nextTurn } from "node:timers/promises";
import type { Clock } from "../../server/src/system/clock";

/** Each batched lookup takes one turn of the event loop, and no chain of lookups is nearly this long. */
const TURNS_TO_SETTLE = 25;

/** Lets promises and `setImmediate` callbacks run. It does not wait for files, sockets or programs. */
export async function settle(): Promise<void> {
  for (let turn = 0; turn < TURNS_TO_SETTLE; turn++) await nextTurn();
}

interface Timer {
  readonly dueAt: number;
  readonly action: () => void;
}

/** A clock that moves only when the test advances it. */
export class FakeClock implements Clock {
  private readonly timers = new Set<Timer>();

  constructor(private time = Date.parse("2025-01-01T12:00:00Z")) {}

  /** How many timers have neither run nor been cancelled. */
  get pendingTimers(): number {
    return this.timers.size;
  }

  now(): number {
    return this.time;
  }

  after(delayMs: number, action: () => void): () => void {
    const timer = { dueAt: this.time + Math.max(delayMs, 0), action };
    this.timers.add(timer);
    return () => void this.timers.delete(timer);
  }

  sleep(delayMs: number, signal?: AbortSignal): Promise<void> {
    if (signal?.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      const wake = () => {
        cancel();
        signal?.removeEventListener("abort", wake);
        resolve();
      };
      const cancel = this.after(delayMs, wake);
      signal?.addEventListener("abort", wake);
    });
  }

  /** Runs every timer that falls due, in order. What one timer starts settles before the next runs. */
  async advance(durationMs: number): Promise<void> {
    const end = this.time + durationMs;
    await settle();
    for (let timer = this.firstDueBy(end); timer; timer = this.firstDueBy(end)) {
      this.timers.delete(timer);
      this.time = timer.dueAt;
      timer.action();
      await settle();
    }
    this.time = end;
  }

  private firstDueBy(end: number): Timer | undefined {
    return [...this.timers].filter(({ dueAt }) => dueAt <= end).sort((a, b) => a.dueAt - b.dueAt)[0];
  }
}
