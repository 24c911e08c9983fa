import { causeOf } from "../base/errors";
import type { Files } from "../system/files";
import { PathMap, shownPath } from "../system/paths";
import { PROGRAM_TIMEOUT_MS, type ProgramRun } from "../system/program";
import { NoScratchFolder } from "../system/scratch-copy";
import { safeErrorText } from "./program-error";
import { NO_CHANGES } from "./source-file";

/** The user's own programs. */
export interface Tools {
  /** Paths by the name of the program. One that has none here is looked for on the PATH. */
  readonly paths: Readonly<Record<string, string | undefined>>;
  readonly env: NodeJS.ProcessEnv;
  /** Whether the charts that HelmReleases and Applications name may be downloaded. */
  readonly fetchCharts?: boolean;
  /** A sentence that says how to allow that, in the front end's own words. */
  readonly howToFetch?: string;
  /** The branch or commit that the work tree will be merged into, if the user has named it. */
  readonly since?: string;
  /** Stops a render whose result is no longer wanted. */
  readonly signal?: AbortSignal;
  /** Whether a word stands only in an editor's unsaved text. */
  readonly isOnlyTyped?: (word: string) => boolean;
}

/** A half-typed address may be that of someone else's server, so nothing is fetched by it. */
export function requireSaved({ isOnlyTyped }: Tools, words: readonly string[], problem: string): void {
  if (isOnlyTyped && words.some(isOnlyTyped)) throw new NotAtHand(problem);
}

/** A source cannot be found, read or rendered. The message names the cause and the remedy. */
export class SourceError extends Error {}

/** A part of a source is not at hand, which is no fault of the repository. The rest is still checked. */
export class NotAtHand extends SourceError {}

/** The cluster's records show that this is deployed nowhere on it. */
export class NotDeployed extends SourceError {}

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

/** The output of a run that succeeded. `safeTexts` gives the names from the source that the program's error may quote. */
export function outputOf(
  { program, purpose, outcome, errorOutput }: ProgramRun,
  safeTexts: () => readonly string[] = () => [],
): string {
  switch (outcome.kind) {
    case "succeeded":
      return outcome.output;
    case "not-found":
      throw new MissingProgram(
        `Cannot ${purpose}: "${program}" was not found. Install it and put it on the PATH, or set its path in the settings.`,
      );
    case "timed-out":
      throw new SourceError(
        `Cannot ${purpose}: "${program}" did not finish in ${PROGRAM_TIMEOUT_MS / 1000} s. Run it in a terminal to see why.`,
      );
    case "failed": {
      // What a program had printed before it was stopped does not say why.
      const said = outcome.reason.startsWith("failed") ? safeErrorText(errorOutput, safeTexts()) : "";
      throw new ProgramFailure(
        said === ""
          ? `Cannot ${purpose}: "${program}" ${outcome.reason}. Run it in a terminal to see why.`
          : `Cannot ${purpose}. ${program} says: ${said}`,
        errorOutput,
      );
    }
  }
}

export class NoScratchCopy extends SourceError {}

export function asSourceError(error: unknown): never {
  throw error instanceof NoScratchFolder ? new NoScratchCopy(error.message) : error;
}

/** What a renderer is given in a copy: these files, some with other text. */
export function filesToCopy(
  disk: Files,
  paths: readonly string[],
  changed: ReadonlyMap<string, string | Buffer> = NO_CHANGES,
): Map<string, string | Buffer> {
  const given = new PathMap(changed);
  const read = (path: string): Buffer => {
    try {
      return disk.bytes(path);
    } catch (error) {
      throw unreadable(path, error);
    }
  };
  return new Map(paths.map((path) => [path, given.get(path) ?? read(path)]));
}

export function unreadable(path: string, error: unknown): SourceError {
  return new SourceError(
    `Cannot read ${shownPath(path)}: ${causeOf(error)}. Check its permissions, and where it leads if it is a link.`,
  );
}
