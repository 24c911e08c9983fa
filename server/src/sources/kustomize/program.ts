import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { DISK, isFile } from "../../system/files";
import { MissingProgram, runProgram } from "../program";
import { SourceError, type Tools } from "../source";
import type { Changes } from "../trace/changes";
import { inScratchCopy } from "../trace/scratch-copy";
import { safeTextsOfOverlay } from "./kustomization";

const WHAT = "build the overlay";

/** The output of kustomize, or of the one in kubectl if there is no other. */
export function runKustomize(folder: string, { paths, env }: Tools, flags: readonly string[] = []): Promise<string> {
  const run = (program: string, command: string): Promise<string> =>
    runProgram(program, [command, ...flags, folder], env, WHAT, () => safeTextsOfOverlay(folder));
  return run(paths.kustomize ?? "kustomize", "build").catch((error: unknown) => {
    if (!(error instanceof MissingProgram) || paths.kustomize !== undefined) throw error;
    return run("kubectl", "kustomize").catch((second: unknown) => {
      throw second instanceof MissingProgram
        ? new SourceError(
            `Cannot ${WHAT}: neither "kustomize" nor "kubectl" was found. Install one and put it on the PATH.`,
          )
        : second;
    });
  });
}

/** One build in a temporary copy of `files`. */
export interface CopyBuild {
  readonly folder: string;
  readonly files: readonly string[];
  readonly changed: Changes;
  readonly flags: readonly string[];
}

const MAX_KEPT_CHARACTERS = 32 * 2 ** 20;
/** By a digest of everything that went in, the oldest first. Finding a source builds it, and so does checking it. */
const outputs = new Map<string, string>();

export async function buildInCopy(build: CopyBuild, tools: Tools): Promise<string> {
  const { folder, files, changed, flags } = build;
  const key = digestOf(build, tools);
  const output =
    outputs.get(key) ??
    (await inScratchCopy(files, changed, (copyOf) =>
      runKustomize(copyOf(folder), tools, flags).catch((error: unknown) => {
        // The user knows the files by their own paths.
        const root = copyOf(folder).slice(0, -folder.replace(":", "").length);
        if (error instanceof SourceError) error.message = error.message.replaceAll(root, "");
        throw error;
      }),
    ));
  keep(key, output);
  return output;
}

function digestOf({ folder, files, changed, flags }: CopyBuild, { paths }: Tools): string {
  const hash = createHash("sha256").update(JSON.stringify([folder, files, flags, paths.kustomize, [...changed]]));
  for (const file of files) hash.update("\0").update(contentOf(file));
  return hash.digest("hex");
}

function contentOf(file: string): Buffer | string {
  try {
    return isFile(DISK, file) ? readFileSync(file) : "";
  } catch {
    // Making the copy reports this.
    return "";
  }
}

function keep(key: string, output: string): void {
  outputs.delete(key);
  outputs.set(key, output);
  let total = [...outputs.values()].reduce((sum, { length }) => sum + length, 0);
  for (const [oldest, { length }] of outputs) {
    if (total <= MAX_KEPT_CHARACTERS) break;
    outputs.delete(oldest);
    total -= length;
  }
}
