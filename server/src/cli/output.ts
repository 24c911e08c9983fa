import { causeOf } from "../base/errors";
import { complain } from "./terminal";

let failure: NodeJS.ErrnoException | undefined;

/** Keeps a closed pipe or a full disk from crashing the process, and remembers that output was lost. */
export function watchOutput(): void {
  process.stdout.on("error", (error: Error) => (failure ??= error));
  process.stderr.on("error", () => undefined);
}

/** Waits until all output so far has been written, and gives the reason if some of it could not be. */
export async function outputFailure(): Promise<NodeJS.ErrnoException | undefined> {
  const error = await flushed(process.stdout);
  // A stream reports the error of an earlier write in a later turn.
  await new Promise(setImmediate);
  return failure ?? error;
}

/** Open connections would keep the process alive, so it ends itself once its output is out. */
export function exitAfterOutput(exitCode: number): void {
  void outputFailure().then(async (lost) => {
    // A reader that has seen enough, such as `head`, is no failure.
    const isLost = lost !== undefined && lost.code !== "EPIPE";
    if (isLost) complain(`The output could not be written (${causeOf(lost)}). Send it somewhere else.`);
    await flushed(process.stderr);
    process.exit(isLost && exitCode === 0 ? 2 : exitCode);
  });
}

function flushed(stream: NodeJS.WriteStream): Promise<Error | undefined> {
  return new Promise((resolve) => stream.write("", (error) => resolve(error ?? undefined)));
}
