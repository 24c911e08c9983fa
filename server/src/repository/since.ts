import { basename, dirname, join, resolve } from "node:path";
import { quoted } from "../base/wording";
import { CONFIG_NAME } from "../sources/declaration";
import { MissingProgram, outputOf, SourceError } from "../sources/program";
import { MARKER_NAMES } from "../sources/registry";
import type { Source } from "../sources/source";
import { withRealPaths, type Files } from "../system/files";
import { runGit } from "../system/git";
import { coveredBy, includesPath } from "../system/paths";
import type { Discovery, RepositoryIndex } from "./repository-index";

/** The part of what a repository deploys that the files which differ from a commit bear on. Only that part is built. */
export async function changedSince(
  index: RepositoryIndex,
  ref: string,
  disk: Files,
  env: NodeJS.ProcessEnv,
): Promise<Discovery> {
  const changed = (await Promise.all(index.roots.map((root) => filesChangedSince(root, ref, env)))).flat();
  const isChanged = coveredBy(changed);
  const deleted = changed.filter((path) => !disk.stat(path));
  const restates = index.roots.some((root) => includesPath(changed, join(root, CONFIG_NAME)));
  const isTouched = (source: Source): boolean => {
    const inputs = source.files();
    // No build names a file that is gone, so any from its folders counts.
    const layers = inputs.filter((file) => MARKER_NAMES.includes(basename(file))).map((file) => dirname(file));
    const hasLost = deleted.length > 0 && deleted.some(coveredBy(withRealPaths(disk, [source.path, ...layers])));
    return inputs.some(isChanged) || hasLost || (restates && source.stated !== undefined);
  };
  const { sources, leftOut, skipped } = await index.all(isTouched);
  return {
    sources: sources.filter(({ source }) => isTouched(source)),
    leftOut: leftOut.filter(({ paths, concernsAll }) => concernsAll ?? changed.some(coveredBy(paths))),
    skipped: skipped.filter(({ path }) => isChanged(path)),
  };
}

/** The files that differ from a commit, deleted and uncommitted ones included. */
async function filesChangedSince(root: string, ref: string, env: NodeJS.ProcessEnv): Promise<string[]> {
  const git = async (...args: string[]): Promise<string> =>
    outputOf(await runGit(root, args, env, "find out what has changed"));
  const commit = await git("rev-parse", "--verify", "--end-of-options", `${ref}^{commit}`).catch((error: unknown) => {
    if (error instanceof MissingProgram || !(error instanceof SourceError)) throw error;
    throw new SourceError(
      `Git cannot find the commit ${quoted(ref)} in this repository. Check the name, or fetch the commit first: a shallow clone in CI often does not include it.`,
    );
  });
  const lists = await Promise.all([
    git("diff", "--name-only", "--no-renames", "-z", commit.trim(), "--"),
    git("ls-files", "-z", "--others", "--exclude-standard"),
  ]);
  return lists.flatMap((list) => list.split("\0").filter((path) => path !== "")).map((path) => resolve(root, path));
}
