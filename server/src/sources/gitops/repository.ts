import { join, posix, resolve } from "node:path";
import { filesBelow, isFile, type Files } from "../../system/files";
import { isGitRoot, tryGit } from "../../system/git";
import { keySetOf, pathKey } from "../../system/paths";
import { gitOutput, remoteUrlsOf } from "../git-output";
import { readSourceFile } from "../source-file";
import { Revisions } from "./revisions";

/** The git work tree around a folder, or else that folder. */
export interface Repository {
  readonly root: string;
  /** As `addressOf` spells them. */
  readonly remotes: readonly string[];
  /** The paths of the remotes that are reached over ssh, whose host may be an alias from the user's ssh settings. */
  readonly aliasedPaths?: readonly string[];
  readonly disk: Files;
  readonly revisions: Revisions;
  /** Those that Git has or would add. */
  files(): Promise<string[]>;
}

export async function openRepository(disk: Files, root: string, env: NodeJS.ProcessEnv): Promise<Repository> {
  const [urls = [], stored] = isGitRoot(root, disk)
    ? await Promise.all([remoteUrlsOf(root, env), asStored(disk, root, env)])
    : [];
  return {
    root,
    disk: stored ?? disk,
    remotes: [...new Set(urls.map(addressOf))],
    aliasedPaths: urls.filter((url) => /^(ssh:|[^/]{2,}:(?!\/\/))/.test(url)).map(pathOfRemote),
    revisions: new Revisions(disk, root, env),
    async files() {
      const args = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
      const listed = isGitRoot(root, disk) ? await gitOutput(root, args, env) : undefined;
      const all = listed?.split("\0").map((name) => resolve(root, name)) ?? filesBelow(disk, root, "search");
      return all.filter((file) => isFile(disk, file));
    },
  };
}

function pathOfRemote(url: string): string {
  return addressOf(url).replace(/^[^/]*/, "");
}

/** A controller deploys what Git stores, and a checkout may have given those files other line ends. */
async function asStored(disk: Files, root: string, env: NodeJS.ProcessEnv): Promise<Files> {
  const settings = await tryGit(root, ["config", "--get-regexp", "^core\\.(autocrlf|eol)$"], env);
  const attributes = readSourceFile(disk, join(root, ".gitattributes")).text;
  // Listing the line ends reads every file, so it is done only where a checkout may change them.
  if (!/ (true|crlf)$/im.test(settings ?? "") && !/\btext\b|\beol=/.test(attributes)) return disk;
  const rows = ((await gitOutput(root, ["ls-files", "--eol", "-z"], env)) ?? "").matchAll(
    /i\/lf +w\/(?:crlf|mixed)[^\t]*\t([^\0]*)/g,
  );
  const converted = keySetOf(Array.from(rows, ([, name = ""]) => resolve(root, name)));
  const isConverted = (path: string): boolean => converted.has(pathKey(path));
  const withLf = (bytes: Buffer): Buffer => Buffer.from(bytes.toString("latin1").replaceAll("\r\n", "\n"), "latin1");
  return {
    ...disk,
    isAltered: (path) => isConverted(path) || (disk.isAltered?.(path) ?? false),
    bytes: (path) => (isConverted(path) ? withLf(disk.bytes(path)) : disk.bytes(path)),
  };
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
export function pathIn({ root }: Pick<Repository, "root">, path: string): string {
  return join(root, ...posix.resolve("/", path.replaceAll("\\", "/")).split("/"));
}

/** Whether a source with this address and path means this repository. Where that cannot be told, the path has to exist. */
export function isThisRepository(repository: Repository, url: string | undefined, path: string): boolean {
  const { remotes, aliasedPaths = [], disk } = repository;
  if (url !== undefined && remotes.length > 0)
    return remotes.includes(addressOf(url)) || aliasedPaths.includes(pathOfRemote(url));
  // Every folder has a root, so that path counts only in a git repository.
  const folder = pathIn(repository, path);
  return folder === repository.root ? isGitRoot(folder, disk) : disk.stat(folder) !== undefined;
}
