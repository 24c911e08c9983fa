import { availableParallelism } from "node:os";
import { basename } from "node:path";
import pLimit from "p-limit";
import { runToEnd, type RunOutcome } from "./child-process";
import { logStep } from "./log";
import { atProcessEnd } from "./process-end";

export const PROGRAM_TIMEOUT_MS = 60_000;
const MAX_ERROR_LENGTH = 2 ** 20;
const limit = pLimit(Math.min(availableParallelism(), 4));

export interface ProgramRun {
  readonly program: string;
  /** The rest of a sentence that starts with "Cannot", such as "render the chart". */
  readonly purpose: string;
  readonly outcome: RunOutcome;
  /** It may quote a Secret. */
  readonly errorOutput: string;
}

/** Runs a renderer or git, a few at a time. */
export async function runProgram(
  program: string,
  args: readonly string[],
  { env, signal }: { readonly env: NodeJS.ProcessEnv; readonly signal?: AbortSignal },
  purpose: string,
  subcommand = args[0] ?? "",
  encoding?: BufferEncoding,
): Promise<ProgramRun> {
  let errorOutput = "";
  const onErrorOutput = (text: string): void => void (errorOutput = (errorOutput + text).slice(-MAX_ERROR_LENGTH));
  // A program that outlived this process could write into a temporary copy that was just removed.
  const stop = new AbortController();
  const withdraw = atProcessEnd(() => stop.abort());
  const abort = (): void => stop.abort();
  signal?.addEventListener("abort", abort);
  const options = { env, timeoutMs: PROGRAM_TIMEOUT_MS, onErrorOutput, signal: stop.signal, encoding };
  const outcome = await limit(async (): Promise<RunOutcome> => {
    if (signal?.aborted) return { kind: "failed", reason: "was not needed any more" };
    // The other arguments may hold a Secret's value.
    const done = logStep(`Ran ${basename(program)} ${subcommand} to ${purpose}`);
    const ended = await runToEnd(program, args, options);
    done(ended.kind === "failed" ? ended.reason : ended.kind.replace("-", " "));
    return ended;
  }).finally(() => {
    withdraw();
    signal?.removeEventListener("abort", abort);
  });
  return { program, purpose, outcome, errorOutput };
}
