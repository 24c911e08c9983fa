import { basename, resolve } from "node:path";
import { tried } from "../base/errors";
import { equal } from "../base/json";
import { CONFIG_NAME } from "../sources/declaration";
import { gitOutput } from "../sources/git-output";
import type { DiskChange } from "../sources/source-kind";
import { filesBelow, isFile, isFolder, isUnreachable, type Files } from "../system/files";
import { isGitRoot } from "../system/git";
import { coveredBy, displayPath, isInside, PathMap } from "../system/paths";

/** These decide which files count. */
const SELECTING_NAMES = [CONFIG_NAME, ".gitignore"];
/** Beyond this, as after a checkout, listing the whole repository costs less than looking at each change. */
const MAX_CHANGES = 100;
const HIDDEN_FOLDER = /(^|\/)(\.[^/]*|node_modules)\//;

/** The files of a repository that are neither ignored, hidden nor excluded. Only what has changed is listed again. */
export class Listing {
  private known: { readonly files: readonly string[]; readonly has: PathMap<true> } | undefined;
  private changes: string[];

  /** Without `env`, git is not run. */
  constructor(
    private readonly disk: Files,
    private readonly root: string,
    private readonly env: NodeJS.ProcessEnv | undefined,
  ) {
    this.changes = [root];
  }

  /** Undefined until the first listing has ended. */
  has(path: string): boolean | undefined {
    return this.known?.has.has(path);
  }

  changed({ paths, mayBeMore }: DiskChange): void {
    const isEdit = (path: string): boolean => this.has(path) === true && isFile(this.disk, path);
    const inside = paths.filter((path) => isInside(path, this.root));
    this.changes.push(...inside.filter((path) => !isEdit(path)));
    if (
      mayBeMore ||
      this.changes.length > MAX_CHANGES ||
      inside.some((path) => SELECTING_NAMES.includes(basename(path)))
    )
      this.changes = [this.root];
  }

  /** The same array for as long as the same files are there. */
  async files(isExcluded: (file: string) => boolean): Promise<readonly string[]> {
    const changes = this.changes.splice(0);
    if (this.known && changes.length === 0) return this.known.files;
    const { files: before = [] } = this.known ?? {};
    const isChanged = coveredBy(changes);
    const listed = (await this.list(changes)).filter((file) => !isExcluded(file));
    const files = [...new Set([...before.filter((file) => !isChanged(file)), ...listed])].sort();
    if (!this.known || !equal(files, [...before]))
      this.known = { files, has: new PathMap(files.map((file) => [file, true])) };
    return this.known.files;
  }

  private async list(paths: readonly string[]): Promise<string[]> {
    const { disk, root, env } = this;
    const args = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"];
    const inGit =
      env && isGitRoot(root, disk)
        ? await gitOutput(root, [...args, ...paths.map((path) => displayPath(path, root))], env)
        : undefined;
    // A link that leads nowhere and a folder that cannot be listed are kept, so that the check can say so.
    const below = (path: string): string[] => filesBelow(withGapsListed(disk), path, "search");
    const names =
      inGit?.split("\0") ?? paths.flatMap((path) => [path, ...below(path)]).map((path) => displayPath(path, root));
    return names
      .filter((name) => !HIDDEN_FOLDER.test(name))
      .map((name) => resolve(root, name))
      .filter((path) => isFile(disk, path) || isUnreachable(disk, path));
  }
}

/** In a folder that cannot be listed, this name stands for the manifests that it may hold. */
const ANY_MANIFEST = "*.yaml";

function withGapsListed(disk: Files): Files {
  const list: Files["list"] = (folder) => {
    const entries =
      tried(() => disk.list(folder)) ?? (isFolder(disk, folder) ? [{ name: ANY_MANIFEST, kind: "file" }] : []);
    return entries.map(({ name, kind }) => ({ name, kind: kind === "link" ? "file" : kind }));
  };
  return { ...disk, list };
}
