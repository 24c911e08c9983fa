import { join, posix } from "node:path";
import type { Files } from "../../system/files";
import { isGitRoot, tryGit } from "../../system/git";

/** The git work tree around a folder, or else that folder. */
export interface Repository {
  readonly root: string;
  /** As `addressOf` spells them. */
  readonly remotes: readonly string[];
  readonly disk: Files;
}

export async function openRepository(disk: Files, root: string, env: NodeJS.ProcessEnv): Promise<Repository> {
  const listed = isGitRoot(root, disk) ? await tryGit(root, ["remote", "--verbose"], env) : undefined;
  const urls = Array.from((listed ?? "").matchAll(/^\S+\t(.+?) \((?:fetch|push)\)/gm), ([, url = ""]) => url);
  return { root, disk, remotes: [...new Set(urls.map(addressOf))] };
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
  const { remotes, disk } = repository;
  if (url !== undefined && remotes.length > 0) return remotes.includes(addressOf(url));
  // Every folder has a root, so that path counts only in a git repository.
  const folder = pathIn(repository, path);
  return folder === repository.root ? isGitRoot(folder, disk) : disk.stat(folder) !== undefined;
}
