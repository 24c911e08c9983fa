import { setTimeout as sleep } from "node:timers/promises";

/** Time as a parameter, so that a test of timers and retries need not wait for them. */
export interface Clock {
  /** Milliseconds since 1970. */
  now(): number;
  /** Runs `action` once after a delay, without keeping the process alive. Returns a function that cancels it. */
  after(delayMs: number, action: () => void): () => void;
  /** Resolves after a delay, or as soon as `signal` aborts. */
  sleep(delayMs: number, signal?: AbortSignal): Promise<void>;
}

export const SYSTEM_CLOCK: Clock = {
  now: () => Date.now(),
  after(delayMs: number, action: () => void): () => void {
    const timer = setTimeout(action, delayMs).unref();
    return () => clearTimeout(timer);
  },
  sleep: (delayMs, signal) => sleep(delayMs, undefined, { signal }).catch(() => undefined),
};
