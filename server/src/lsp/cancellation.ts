import { setImmediate as nextTurn } from "node:timers/promises";
import { LSPErrorCodes, ResponseError, type CancellationToken, type Connection } from "vscode-languageserver";
import type { Job, Progress } from "../system/jobs";

export function outdated(): ResponseError {
  return new ResponseError(LSPErrorCodes.ContentModified, "The file or the cluster has changed. Ask again.");
}

export function rejectIfCancelled(token: CancellationToken): void {
  if (token.isCancellationRequested) throw new ResponseError(LSPErrorCodes.RequestCancelled, "Cancelled.");
}

/**
 * A function for long work to await between its steps. Each call gets a turn of the event loop to itself, so that
 * other messages are read meanwhile. It rejects once `check` throws.
 */
export function pausing(check: () => void): () => Promise<void> {
  let last = Promise.resolve();
  return () => (last = last.then(() => nextTurn()).then(check));
}

/** A request as a job, which the editor can cancel and whose progress it is told. */
export function jobOf(connection: Connection, token: CancellationToken): Job {
  const stop = new AbortController();
  if (token.isCancellationRequested) stop.abort();
  token.onCancellationRequested(() => stop.abort());
  let shownAt = 0;
  const report = (progress: Progress): void => {
    // A lookup of thousands of objects would otherwise send a message for each.
    const step = Math.floor((100 * progress.done) / progress.total);
    if (!stop.signal.aborted && (step !== shownAt || progress.total <= 100))
      void connection.sendNotification("fieldwise/progress", progress);
    shownAt = step;
  };
  return { signal: stop.signal, report };
}
