import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import { runToEnd } from "../system/child-process";
import { atProcessEnd } from "../system/process-end";
import { safeErrorText } from "./program-error";
import { SourceError } from "./source";

const TIMEOUT_MS = 60_000;
const limit = pLimit(Math.min(availableParallelism(), 4));

export class MissingProgram extends SourceError {}

/** The program ran and failed. Its own words may quote a Secret, so they can be searched but are not part of the error. */
export class ProgramFailure extends SourceError {
  readonly #errorOutput: string;

  constructor(message: string, errorOutput: string) {
    super(message);
    this.#errorOutput = errorOutput;
  }

  find(pattern: RegExp): RegExpMatchArray[] {
    return [...this.#errorOutput.matchAll(pattern)];
  }
}

/**
 * Runs a program and returns its output. `what` names the job for an error message. `safeTexts` gives the names
 * from the source that the program's own error may quote.
 */
export async function runProgram(
  program: string,
  args: readonly string[],
  env: NodeJS.ProcessEnv,
  what: string,
  safeTexts: () => readonly string[],
): Promise<string> {
  let errorOutput = "";
  const onErrorOutput = (text: string): void => {
    errorOutput += text;
  };
  // A program that outlived this process could write into a temporary copy that was just removed.
  const stop = new AbortController();
  const withdraw = atProcessEnd(() => stop.abort());
  const options = { env, timeoutMs: TIMEOUT_MS, onErrorOutput, signal: stop.signal };
  const outcome = await limit(() => runToEnd(program, args, options)).finally(withdraw);
  switch (outcome.kind) {
    case "succeeded":
      return outcome.output;
    case "not-found":
      throw new MissingProgram(
        `Cannot ${what}: "${program}" was not found. Install it and put it on the PATH, or set its path in the settings.`,
      );
    case "timed-out":
      throw new SourceError(
        `Cannot ${what}: "${program}" did not finish in ${TIMEOUT_MS / 1000} s. Run it in a terminal to see why.`,
      );
    case "failed": {
      const said = safeErrorText(errorOutput, safeTexts());
      throw new ProgramFailure(
        said === ""
          ? `Cannot ${what}: "${program}" ${outcome.reason}. Run it in a terminal to see why.`
          : `Cannot ${what}. ${program} says: ${said}`,
        errorOutput,
      );
    }
  }
}
