// The one log, for `--verbose` and the editor's output channel. A line names things, and never holds a value or a body.
import { plainText } from "../base/wording";

let write: ((line: string) => void) | undefined;

export function sendLogTo(sink: (line: string) => void): void {
  write = sink;
}

export function log(line: string): void {
  write?.(plainText(line));
}

/** Starts a stopwatch. The function that it returns logs the step with its outcome and its duration. */
export function logStep(step: string): (outcome: string) => void {
  const start = Date.now();
  return (outcome) => log(`${step}: ${outcome} (${Date.now() - start} ms)`);
}
