import { resolve } from "node:path";
import { quoted } from "../base/wording";
import { addressOf, type Repository } from "../sources/gitops/repository";
import { MissingProgram, outputOf } from "../sources/program";
import { SourceError } from "../sources/source";
import { DISK, filesBelow, isFile } from "../system/files";
import { isGitRoot, rootAround, runGit, tryGit } from "../system/git";

export async function openRepository(folder: string, env: NodeJS.ProcessEnv): Promise<Repository> {
  const root = rootAround(folder);
  const listed = isGitRoot(root) ? await tryGit(root, ["remote", "--verbose"], env) : undefined;
  const urls = Array.from((listed ?? "").matchAll(/^\S+\t(.+?) \((?:fetch|push)\)/gm), ([, url = ""]) => url);
  return { root, disk: DISK, remotes: [...new Set(urls.map(addressOf))] };
}

/** The files that git does not ignore, outside hidden folders. */
export async function filesOfRepository({ root }: Repository, env: NodeJS.ProcessEnv): Promise<string[]> {
  const args = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
  const listed = isGitRoot(root) ? await tryGit(root, args, env) : undefined;
  if (listed === undefined) return filesBelow(DISK, root, "search");
  const visible = [...new Set(listed.split("\0"))].filter((path) => !/(^|\/)(\.[^/]*|node_modules)\//.test(path));
  return visible
    .sort()
    .map((path) => resolve(root, path))
    .filter((path) => isFile(DISK, path));
}

/** The files that differ from a commit, deleted and uncommitted ones included. */
export async function filesChangedSince({ root }: Repository, ref: string, env: NodeJS.ProcessEnv): Promise<string[]> {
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
