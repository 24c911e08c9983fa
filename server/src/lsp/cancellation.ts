import { setImmediate as nextTurn } from "node:timers/promises";
import { LSPErrorCodes, ResponseError, type CancellationToken } from "vscode-languageserver";

export function outdated(): ResponseError {
  return new ResponseError(LSPErrorCodes.ContentModified, "The file or the cluster has changed. Ask again.");
}

export function throwIfCancelled(token: CancellationToken): void {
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
