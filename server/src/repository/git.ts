import { join, posix, resolve } from "node:path";
import { quoted } from "../base/wording";
import { MissingProgram, runProgram } from "../sources/program";
import { SourceError } from "../sources/source";
import { DISK, filesBelow, isFile } from "../system/files";
import { ancestorsOf } from "../system/paths";

/** The git work tree around a folder, or else that folder. */
export interface Repository {
  readonly root: string;
  /** As `addressOf` spells them. */
  readonly remotes: readonly string[];
}

/** Runs git so that it fetches nothing, which a partial clone otherwise would. */
export function runGit(folder: string, args: readonly string[], env: NodeJS.ProcessEnv, what: string): Promise<string> {
  const offline = { ...env, GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "", GIT_LITERAL_PATHSPECS: "1" };
  return runProgram("git", ["-C", folder, "-c", "core.fsmonitor=false", ...args], offline, what, () => []);
}

/** The output, or undefined without git or outside a repository. */
export function tryGit(folder: string, args: readonly string[], env: NodeJS.ProcessEnv): Promise<string | undefined> {
  return runGit(folder, args, env, "read the repository").catch((error: unknown) =>
    error instanceof SourceError ? undefined : Promise.reject(error as Error),
  );
}

export function isGitRoot(folder: string): boolean {
  return DISK.stat(join(folder, ".git")) !== undefined;
}

/** This runs no program, and keeps the spelling of a path that leads through a link. */
export function rootAround(folder: string): string {
  return [folder, ...ancestorsOf(folder)].find(isGitRoot) ?? folder;
}

export async function openRepository(folder: string, env: NodeJS.ProcessEnv): Promise<Repository> {
  const root = rootAround(folder);
  const listed = isGitRoot(root) ? await tryGit(root, ["remote", "--verbose"], env) : undefined;
  const urls = Array.from((listed ?? "").matchAll(/^\S+\t(.+?) \((?:fetch|push)\)/gm), ([, url = ""]) => url);
  return { root, remotes: [...new Set(urls.map(addressOf))] };
}

/** The host and path of a remote, which are the same over https and ssh. Credentials and the port are left out. */
export function addressOf(url: string): string {
  const [, host = "", path = url] =
    /^[a-z][\w+.-]*:\/\/(?:[^/]*@)?([^/:]*)(?::\d+)?[/:]?(.*)$/i.exec(url.trim()) ??
    /^(?:[^/@]*@)?([^/:]{2,}):(.*)$/.exec(url.trim()) ??
    [];
  // Azure DevOps has other paths over ssh, and several hosts have an ssh. name for it.
  const plainPath = path
    .replace(/^\/*(v3\/)?/, "")
    .replace("/_git/", "/")
    .replace(/(\.git)?\/*$/, "");
  return `${host.replace(/^(alt)?ssh\./, "")}/${plainPath}`.toLowerCase();
}

/** A path in a source counts from the repository's root, and cannot lead out of it. */
export function pathIn({ root }: Repository, path: string): string {
  return join(root, ...posix.resolve("/", path.replaceAll("\\", "/")).split("/"));
}

/** Whether a source with this address and path means this repository. Where that cannot be told, the path has to exist. */
export function isThisRepository(repository: Repository, url: string | undefined, path: string): boolean {
  const { remotes } = repository;
  if (url !== undefined && remotes.length > 0) return remotes.includes(addressOf(url));
  // Every folder has a root, so that path counts only in a git repository.
  const folder = pathIn(repository, path);
  return folder === repository.root ? isGitRoot(folder) : DISK.stat(folder) !== undefined;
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
  const what = "find out what has changed";
  const commit = await runGit(root, ["rev-parse", "--verify", "--end-of-options", `${ref}^{commit}`], env, what).catch(
    (error: unknown) => {
      if (error instanceof MissingProgram || !(error instanceof SourceError)) throw error;
      throw new SourceError(
        `Git cannot find the commit ${quoted(ref)} in this repository. Check the name, or fetch the commit first: a shallow clone in CI often does not include it.`,
      );
    },
  );
  const lists = await Promise.all([
    runGit(root, ["diff", "--name-only", "--no-renames", "-z", commit.trim(), "--"], env, what),
    runGit(root, ["ls-files", "-z", "--others", "--exclude-standard"], env, what),
  ]);
  return lists.flatMap((list) => list.split("\0").filter((path) => path !== "")).map((path) => resolve(root, path));
}
