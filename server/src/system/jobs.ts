import pLimit from "p-limit";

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
  return new Promise((resolve, reject) => {
    const stop = (): void => reject(new Cancelled());
    if (job.signal.aborted) stop();
    job.signal.addEventListener("abort", stop);
    work.then(resolve, reject).finally(() => job.signal.removeEventListener("abort", stop));
  });
}

/** Works on a few items at a time, and starts no further one after a failure or a cancellation. */
export function inTurns<Item, Result>(
  job: Job,
  { message, atATime }: { readonly message: string; readonly atATime: number },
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
