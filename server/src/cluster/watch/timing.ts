export interface Timing {
  /** How long the server keeps one watch open. A stream that outlasts this by `graceMs` is dead. */
  readonly watchSeconds: number;
  readonly graceMs: number;
  readonly pollMs: number;
  readonly firstRetryMs: number;
  readonly maxRetryMs: number;
}

export const TIMING: Timing = {
  watchSeconds: 55,
  graceMs: 5000,
  pollMs: 10_000,
  firstRetryMs: 500,
  maxRetryMs: 30_000,
};

export function backOff(failures: number, { firstRetryMs, maxRetryMs }: Timing): number {
  return Math.min(firstRetryMs * 2 ** failures, maxRetryMs) * (0.75 + Math.random() / 4);
}
