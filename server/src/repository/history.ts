// What a source's files held when it was last deployed, as far as git tells.

import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { cached } from "../base/memo";
import { CONFIG_NAME } from "../sources/declaration";
import type { Input, Source } from "../sources/source";
import type { Changes } from "../sources/source-file";
import { isFile, type Files } from "../system/files";
import { isGitRoot, rootAround, tryGit } from "../system/git";
import { displayPath, isInside, keySetOf, pathKey, PathMap } from "../system/paths";

/** What a pull request is usually merged into, and so what is deployed. */
const MAIN_BRANCHES = ["origin/HEAD", "origin/main", "origin/master", "main", "master"];
const MAX_CHANGED_FILES = 50;
const MAX_VERSIONS = 6;

export class RepositoryHistory {
  private readonly bases = new PathMap<Promise<string | undefined>>();
  private readonly answers = new Map<string, Promise<string | undefined>>();

  /** `ref` is the branch that the work tree will be merged into, if the user has named it. */
  constructor(
    private readonly disk: Files,
    private readonly env: NodeJS.ProcessEnv,
    readonly ref?: string,
  ) {}

  /** The last few commits up to `time` that changed one of these files, the newest first. */
  async commitsBefore(source: Source, files: readonly string[], time: string): Promise<string[]> {
    const [root, base] = [this.rootOf(source), await this.baseOf(source)];
    if (base === undefined) return [];
    const args = [
      "rev-list",
      "--first-parent",
      `--max-count=${MAX_VERSIONS}`,
      `--until=${time}`,
      base,
      "--",
      ...namesOf(files, root),
    ];
    return (await this.git(root, args))?.split("\n").filter(Boolean) ?? [];
  }

  /** The text at that commit of each file that is different now. Undefined where that cannot stand for the source as it was. */
  async textsAt(source: Source, files: readonly string[], commit: string): Promise<Changes | undefined> {
    const root = this.rootOf(source);
    const compared = await this.compare(root, files, commit);
    if (!compared) return undefined;
    const { changed, old } = compared;
    // A definition or declaration also chooses things that no file's text shows, such as the version of a chart.
    const decidesMore = (file: string): boolean =>
      basename(file) === CONFIG_NAME || file === source.definedIn || (file.endsWith(".tgz") && old.has(pathKey(file)));
    if (changed.length > MAX_CHANGED_FILES || changed.some(decidesMore)) return undefined;
    const texts = changed
      .filter((file) => !file.endsWith(".tgz"))
      .map(async (file) => {
        const args = ["cat-file", "blob", `${commit}:${displayPath(file, root)}`];
        return [file, old.has(pathKey(file)) ? ((await this.git(root, args)) ?? "") : ""] as const;
      });
    return new Map(await Promise.all(texts));
  }

  /** The source's files that differ from the branch which is deployed. Undefined if git cannot tell. */
  async changedAmong(source: Source): Promise<readonly string[] | undefined> {
    const [root, base] = [this.rootOf(source), await this.baseOf(source)];
    const files = source.files().filter((file) => isInside(file, root));
    return base === undefined ? undefined : (await this.compare(root, files, base))?.changed;
  }

  /** The files that give a source its objects, and the declaration that it has. */
  filesOf(source: Source, input: Input): string[] {
    const root = this.rootOf(source);
    const declared = source.stated && !source.definedIn ? [join(root, CONFIG_NAME)] : [];
    return (input.rendering ? [...source.files(), ...declared] : [input.path]).filter(
      (file) => isAbsolute(file) && isInside(file, root),
    );
  }

  /** `old` has the `pathKey` of each file that the commit has. */
  private async compare(
    root: string,
    files: readonly string[],
    commit: string,
  ): Promise<{ changed: string[]; old: ReadonlySet<string> } | undefined> {
    const [edited, old] = await Promise.all(
      [
        ["diff", "--no-renames"],
        ["ls-tree", "-r"],
      ].map(async (command) => {
        const list = await this.git(root, [...command, "--name-only", "-z", commit, "--", ...namesOf(files, root)]);
        return list === undefined ? undefined : keySetOf(pathsIn(list, root));
      }),
    );
    if (!edited || !old) return undefined;
    const isChanged = (file: string): boolean =>
      edited.has(pathKey(file)) || !old.has(pathKey(file)) || (this.disk.isAltered?.(file) ?? false);
    return { changed: files.filter((file) => isChanged(file) && isFile(this.disk, file)), old };
  }

  /** The commit at which the work tree left the branch that is deployed. */
  async baseOf(source: Source): Promise<string | undefined> {
    const root = this.rootOf(source);
    return isGitRoot(root, this.disk) ? cached(this.bases, root, () => this.baseIn(root)) : undefined;
  }

  private rootOf({ path }: Source): string {
    return rootAround(resolve(path), this.disk);
  }

  private async baseIn(root: string): Promise<string | undefined> {
    const known = await this.git(root, ["for-each-ref", "--format=%(refname:lstrip=2)", ...MAIN_BRANCHES.map(refOf)]);
    const branch = this.ref ?? MAIN_BRANCHES.find((name) => known?.split("\n").includes(name)) ?? "HEAD";
    return (await this.git(root, ["merge-base", "--end-of-options", branch, "HEAD"]))?.trim();
  }

  private git(root: string, args: readonly string[]): Promise<string | undefined> {
    return cached(this.answers, JSON.stringify([root, args]), () => tryGit(root, args, this.env));
  }
}

function refOf(branch: string): string {
  return `refs/${branch.includes("/") ? "remotes" : "heads"}/${branch}`;
}

/** Many files are named by their folders, so that the command stays short. */
function namesOf(files: readonly string[], root: string): string[] {
  return [...new Set(files.map((file) => displayPath(files.length > 100 ? dirname(file) : file, root)))];
}

export function pathsIn(list: string, root: string): string[] {
  return list
    .split("\0")
    .filter(Boolean)
    .map((name) => resolve(root, name));
}
