// The files of a commit, read from Git's store, for a definition that follows another revision than the work tree.
import { basename, dirname, resolve } from "node:path";
import { chunksOf } from "../../base/groups";
import { cached } from "../../base/memo";
import { decodeText } from "../../manifest/decode";
import type { Files, FolderEntry } from "../../system/files";
import { runGit } from "../../system/git";
import { isInside, PathMap } from "../../system/paths";
import { gitOutput } from "../git-output";
import { outputOf } from "../program";

interface Blob {
  readonly id: string;
  readonly size: number;
}

const BLOBS_AT_A_TIME = 200;

/** Links and submodules are left out. The content of a file is there once `load` has been given a reader of it. */
export class StoredFiles implements Files {
  private readonly blobs = new PathMap<Blob>();
  private readonly folders = new PathMap<Map<string, FolderEntry>>();
  private readonly contents = new Map<string, Buffer>();

  private constructor(
    private readonly root: string,
    private readonly env: NodeJS.ProcessEnv,
    listing: string,
  ) {
    for (const [, id = "", size, name = ""] of listing.matchAll(/(?:^|\0)100\d+ blob (\w+) +(\d+)\t([^\0]*)/g)) {
      const path = resolve(root, name);
      this.blobs.set(path, { id, size: Number(size) });
      for (let entry = path; entry !== root && isInside(entry, root); entry = dirname(entry)) {
        const kind = entry === path ? "file" : "folder";
        cached(this.folders, dirname(entry), () => new Map()).set(basename(entry), { name: basename(entry), kind });
      }
    }
  }

  static async at(root: string, commit: string, env: NodeJS.ProcessEnv): Promise<StoredFiles> {
    return new StoredFiles(root, env, (await gitOutput(root, ["ls-tree", "-r", "-l", "-z", commit], env)) ?? "");
  }

  /** One file names the next, so this asks again until no new one is named. */
  async load(inputsIn: (files: Files) => readonly string[]): Promise<void> {
    const lacking = inputsIn(this)
      .flatMap((path) => this.blobs.get(path) ?? [])
      .filter(({ id }) => !this.contents.has(id));
    if (lacking.length === 0) return;
    await Promise.all(chunksOf(lacking, BLOBS_AT_A_TIME).map((blobs) => this.fetch(blobs)));
    return this.load(inputsIn);
  }

  private async fetch(wanted: readonly Blob[]): Promise<void> {
    const sizes = new Map(wanted.map(({ id, size }) => [id, size]));
    const args = ["show", "--no-textconv", ...sizes.keys()];
    const run = await runGit(this.root, args, this.env, "read the repository", "latin1");
    let rest = Buffer.from(
      outputOf(run, () => []),
      "latin1",
    );
    for (const [id, size] of sizes) {
      this.contents.set(id, rest.subarray(0, size));
      rest = rest.subarray(size);
    }
  }

  // These are properties, because a wrapper copies them.
  readonly stat: Files["stat"] = (path) => {
    const blob = this.blobs.get(path);
    if (blob) return { kind: "file", size: blob.size, modifiedMs: 0, stamp: blob.id };
    return this.folders.has(path) ? { kind: "folder", size: 0, modifiedMs: 0, stamp: "" } : undefined;
  };
  readonly bytes: Files["bytes"] = (path) => {
    const blob = this.blobs.get(path);
    if (!blob) throw new Error("the revision that is deployed has no such file");
    return this.contents.get(blob.id) ?? Buffer.alloc(0);
  };
  readonly read: Files["read"] = (path) => decodeText(this.bytes(path));
  readonly list: Files["list"] = (folder) =>
    [...(this.folders.get(folder)?.values() ?? [])].sort((a, b) => (a.name < b.name ? -1 : 1));
  readonly realPath: Files["realPath"] = (path) => path;
  readonly linkTarget: Files["linkTarget"] = () => undefined;
  readonly isAltered = (): boolean => true;
}
