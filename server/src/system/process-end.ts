import { constants } from "node:os";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const tasks = new Set<() => void>();
let isListening = false;

/**
 * Runs a synchronous task when the process ends by an exit, an uncaught error or a signal. The newest task runs first.
 * Returns a function that withdraws it.
 */
export function atProcessEnd(task: () => void): () => void {
  // The listeners stay for good, because removing one can lose a signal that has just arrived.
  if (!isListening) listen();
  tasks.add(task);
  return () => void tasks.delete(task);
}

function runTasks(): void {
  for (const task of [...tasks].reverse()) task();
  tasks.clear();
}

function listen(): void {
  isListening = true;
  process.on("exit", runTasks);
  for (const signal of SIGNALS) {
    const end = (): void => {
      // Another listener, such as that of a write under way, decides when the process ends.
      if (process.listenerCount(signal) > 1) return;
      runTasks();
      process.off(signal, end);
      // Ending by the signal itself tells a shell to stop its script too. Windows has no such ending.
      if (process.platform !== "win32") process.kill(process.pid, signal);
      process.exit(128 + constants.signals[signal]);
    };
    // It goes first, so that it still counts a listener that was added with `once`.
    process.prependListener(signal, end);
  }
}
