import pLimit from "p-limit";
import { UsageError } from "./errors";

/** How the caller follows work on many objects, and stops it. */
export interface Supervision {
  /** Called once for each object that is done. */
  readonly onProgress?: (done: number, total: number) => void;
  readonly isCancelled?: () => boolean;
}

/** As many as one cluster is sent at a time. More would only wait in a queue, where nothing can stop them. */
const AT_A_TIME = 16;

/** Works on a few items at a time, and starts no further one after a failure or a cancellation. */
export function inTurns<Item, Result>(
  items: readonly Item[],
  { onProgress, isCancelled }: Supervision,
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const limit = pLimit(AT_A_TIME);
  let done = 0;
  const turn = async (item: Item): Promise<Result> => {
    if (isCancelled?.()) throw new UsageError("The preview was cancelled.");
    const result = await work(item);
    onProgress?.(++done, items.length);
    return result;
  };
  return Promise.all(items.map((item) => limit(turn, item))).finally(() => limit.clearQueue());
}
