import { createHash } from "node:crypto";
import type { Files } from "../../system/files";
import { runProgram } from "../../system/program";
import { inScratchCopy } from "../../system/scratch-copy";
import { asSourceError, MissingProgram, outputOf } from "../program";
import { SourceError, type Tools } from "../source";
import { safeTextsOfOverlay } from "./kustomization";

const WHAT = "build the overlay";

/** The output of kustomize, or of the one in kubectl if there is no other. */
export function runKustomize(
  disk: Files,
  folder: string,
  { paths, env }: Tools,
  flags: readonly string[] = [],
): Promise<string> {
  const run = async (program: string, command: string): Promise<string> =>
    outputOf(await runProgram(program, [command, ...flags, folder], env, WHAT), () => safeTextsOfOverlay(disk, folder));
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

/** One build in a temporary copy. */
export interface CopyBuild {
  readonly folder: string;
  readonly contents: ReadonlyMap<string, string | Buffer>;
  readonly flags: readonly string[];
}

const MAX_KEPT_CHARACTERS = 32 * 2 ** 20;
/** By a digest of everything that went in, the oldest first. Finding a source builds it, and so does checking it. */
const outputs = new Map<string, string>();

export async function buildInCopy(disk: Files, build: CopyBuild, tools: Tools): Promise<string> {
  const { folder, contents, flags } = build;
  const key = digestOf(build, tools);
  const output =
    outputs.get(key) ??
    (await inScratchCopy(contents, (copyOf) =>
      runKustomize(disk, copyOf(folder), tools, flags).catch((error: unknown) => {
        // The user knows the files by their own paths.
        const root = copyOf(folder).slice(0, -folder.replace(":", "").length);
        if (error instanceof SourceError) error.message = error.message.replaceAll(root, "");
        throw error;
      }),
    ).catch(asSourceError));
  keep(key, output);
  return output;
}

function digestOf({ folder, contents, flags }: CopyBuild, { paths }: Tools): string {
  const hash = createHash("sha256").update(JSON.stringify([folder, [...contents.keys()], flags, paths.kustomize]));
  for (const content of contents.values()) hash.update("\0").update(content);
  return hash.digest("hex");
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
