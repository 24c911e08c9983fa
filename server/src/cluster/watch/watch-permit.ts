import type { Clock } from "../../system/clock";
import type { Timing } from "./timing";

/** After this many refusals in a row, the right to watch counts as withdrawn. */
const MAX_QUICK_RETRIES = 10;
/** For a user who may not watch, the pause between attempts grows to this many times the usual longest one. */
const SLOWDOWN = 10;

/**
 * Decides when to ask for a watch again after a 403. An API server that is restarting answers 403 until it has
 * loaded its roles, so no refusal is final. A user who may only read should still cause few of them.
 */
export class WatchPermit {
  private refusals = 0;
  private wasGranted = false;
  private askAgainAt = 0;

  constructor(
    private readonly clock: Clock,
    private readonly timing: Timing,
  ) {}

  get isWorthAsking(): boolean {
    return this.clock.now() >= this.askAgainAt;
  }

  granted(): void {
    this.wasGranted = true;
    this.refusals = 0;
  }

  refused(): void {
    const { pollMs, maxRetryMs } = this.timing;
    const looksTemporary = this.wasGranted && this.refusals < MAX_QUICK_RETRIES;
    const longestMs = looksTemporary ? maxRetryMs : SLOWDOWN * maxRetryMs;
    this.askAgainAt = this.clock.now() + Math.min(pollMs * 2 ** this.refusals++, longestMs);
  }

  /** A refusal during an outage says nothing about the user's rights. */
  outageEnded(): void {
    this.askAgainAt = 0;
  }
}
