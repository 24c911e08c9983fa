import { execFile } from "node:child_process";
import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import { SourceError } from "./source";

const TIMEOUT_MS = 60_000;
const limit = pLimit(Math.min(availableParallelism(), 4));

export class MissingProgram extends SourceError {}

/** Runs a program without a shell and returns its output. `what` names the job for an error message. */
export function runProgram(
  program: string,
  args: readonly string[],
  env: NodeJS.ProcessEnv,
  what: string,
): Promise<string> {
  return limit(
    () =>
      new Promise<string>((succeed, fail) => {
        const options = { env, timeout: TIMEOUT_MS, killSignal: "SIGKILL" as const, maxBuffer: 64 * 1024 * 1024 };
        const child = execFile(program, args, options, (error, stdout, stderr) => {
          if (!error) succeed(stdout);
          else if (error.code === "ENOENT")
            fail(
              new MissingProgram(
                `Cannot ${what}: "${program}" was not found. Install it and put it on the PATH, or set its path in the settings.`,
              ),
            );
          else if (error.killed)
            fail(
              new SourceError(
                `Cannot ${what}: "${program}" did not finish in ${TIMEOUT_MS / 1000} s. Run it in a terminal to see why.`,
              ),
            );
          else
            fail(
              new SourceError(
                `Cannot ${what}. ${program} says: ${(stderr.trim() || error.message).replace(/\s*\n\s*/g, " ")}`,
              ),
            );
        });
        child.stdin?.end();
      }),
  );
}
