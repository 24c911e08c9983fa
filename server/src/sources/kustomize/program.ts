import { LRUCache } from "lru-cache";
import { sha256 } from "../../system/digest";
import type { Files } from "../../system/files";
import { log } from "../../system/log";
import { runProgram } from "../../system/program";
import { inScratchCopy } from "../../system/scratch-copy";
import { asSourceError, MissingProgram, outputOf, requireSaved, SourceError, type Tools } from "../program";
import { safeTextsOfOverlay } from "./kustomization";

const WHAT = "build the overlay";

/** The output of kustomize, or of the one in kubectl if there is no other. */
export function runKustomize(
  disk: Files,
  folder: string,
  tools: Tools,
  flags: readonly string[] = [],
): Promise<string> {
  const { paths } = tools;
  const run = async (program: string, command: string): Promise<string> =>
    outputOf(await runProgram(program, [command, ...flags, folder], tools, WHAT), () =>
      safeTextsOfOverlay(disk, folder),
    );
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
  /** What it loads that is not on disk. No digest shows a change in those. */
  readonly remote: readonly string[];
}

/** By a digest of everything that went in. Finding a source builds it, and so does checking it. */
const outputs = new LRUCache<string, string>({ maxSize: 32 * 2 ** 20, sizeCalculation: ({ length }) => length + 1 });

export async function buildInCopy(disk: Files, build: CopyBuild, tools: Tools): Promise<string> {
  const { folder, contents, flags, remote } = build;
  requireSaved(
    tools,
    remote,
    "The unsaved kustomization names something that is not on disk. Correct the path or, if it is an address, save the file to fetch it.",
  );
  const digests = Array.from(contents, ([path, content]) => [path, sha256(content)]);
  const key = sha256(JSON.stringify([folder, digests, flags, tools.paths.kustomize]));
  const known = outputs.get(key);
  if (known !== undefined) {
    log(`Reused the build of ${folder}, since its files have not changed`);
    return known;
  }
  const output = await inScratchCopy(contents, (copyOf) =>
    runKustomize(disk, copyOf(folder), tools, flags).catch((error: unknown) => {
      // The user knows the files by their own paths.
      const root = copyOf(folder).slice(0, -folder.replace(":", "").length);
      if (error instanceof SourceError) error.message = error.message.replaceAll(root, "");
      throw error;
    }),
  ).catch(asSourceError);
  if (remote.length === 0) outputs.set(key, output);
  return output;
}
