import pLimit from "p-limit";
import { causeOf } from "../base/errors";
import { log } from "./log";

/** Work that its caller can follow and stop. */
export interface Job {
  readonly signal: AbortSignal;
  report(progress: Progress): void;
}

export interface Progress {
  readonly done: number;
  readonly total: number;
  readonly message: string;
}

/** What a job ends with once it has been stopped. */
export class Cancelled extends Error {
  constructor() {
    super("The command was cancelled.");
  }
}

/** For work that nobody follows or stops. */
export const UNATTENDED: Job = { signal: new AbortController().signal, report: () => undefined };

export function throwIfCancelled({ signal }: Job): void {
  if (signal.aborted) throw new Cancelled();
}

/** Stops waiting as soon as the job is cancelled. The work itself goes on, since others may share it. */
export function unlessCancelled<Result>(job: Job, work: Promise<Result>): Promise<Result> {
  if (job.signal === UNATTENDED.signal) return work;
  return new Promise((resolve, reject) => {
    const stop = (): void => reject(new Cancelled());
    if (job.signal.aborted) stop();
    job.signal.addEventListener("abort", stop);
    void work.then(resolve, reject).finally(() => job.signal.removeEventListener("abort", stop));
  });
}

/** As many as one cluster is sent at a time. More would only wait in a queue, where nothing can stop them. */
const REQUESTS_AT_A_TIME = 16;

/** Works on a few items at a time, and starts no further one after a failure or a cancellation. */
export function inTurns<Item, Result>(
  job: Job,
  { message, atATime = REQUESTS_AT_A_TIME }: { readonly message: string; readonly atATime?: number },
  items: readonly Item[],
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const limit = pLimit(atATime);
  let done = 0;
  const turn = async (item: Item): Promise<Result> => {
    throwIfCancelled(job);
    const result = await work(item);
    job.report({ done: ++done, total: items.length, message });
    return result;
  };
  return Promise.all(items.map((item) => limit(turn, item))).finally(() => limit.clearQueue());
}

/** Runs jobs one after another. */
export class JobQueue {
  private last: Promise<unknown> = Promise.resolve();
  private stop = new AbortController();
  private unfinished = 0;

  /** The job that is running, and those that wait. */
  get size(): number {
    return this.unfinished;
  }

  /** `caller` follows the job, and can stop it too. */
  add<Result>(work: (job: Job) => Promise<Result>, caller: Job = UNATTENDED): Promise<Result> {
    const job =
      caller === UNATTENDED ? { ...caller, signal: this.stop.signal } : stoppedAlsoBy(this.stop.signal, caller);
    this.unfinished++;
    const result = this.last
      .then(() => {
        throwIfCancelled(job);
        return work(job);
      })
      .finally(() => this.unfinished--);
    this.last = result.catch(() => undefined);
    return result;
  }

  /** Adds a job that nobody waits for. */
  start(work: (job: Job) => Promise<unknown>): void {
    this.add(work).catch((error: unknown) => {
      if (!(error instanceof Cancelled)) log(`Work in the background failed: ${causeOf(error)}`);
    });
  }

  /** Stops every job that has been added so far. */
  cancel(): void {
    this.stop.abort();
    this.stop = new AbortController();
  }

  async untilIdle(): Promise<void> {
    while (this.unfinished > 0) await this.last;
  }
}

export function stoppedAlsoBy(signal: AbortSignal, job: Job): Job {
  return { ...job, signal: AbortSignal.any([job.signal, signal]) };
}
