// The repository as it was at a commit, in a private folder, since Helm and Kustomize read their files from the disk.
import { devNull } from "node:os";
import { join, resolve } from "node:path";
import { tried } from "../base/errors";
import { quoted } from "../base/wording";
import { gitOutput, remoteUrlsOf } from "../sources/git-output";
import { asSourceError, filesToCopy } from "../sources/program";
import { isFile, type Files } from "../system/files";
import { isInside, samePath } from "../system/paths";
import { inScratchCopy } from "../system/scratch-copy";

/**
 * The copy is a repository of its own that borrows the objects, so nothing in the user's changes. `unchanged` are inputs
 * that the commit may lack because Git does not track them here, such as a chart's dependencies or a submodule's files.
 */
export async function inCopyAt<T>(
  {
    root,
    commit,
    unchanged,
  }: { readonly root: string; readonly commit: string; readonly unchanged: readonly string[] },
  disk: Files,
  env: NodeJS.ProcessEnv,
  work: (copyOf: (path: string) => string) => Promise<T>,
): Promise<T> {
  const [places = "", urls] = await Promise.all([
    gitOutput(root, ["rev-parse", "--show-object-format", "--git-path", "objects", "--git-path", "shallow"], env),
    remoteUrlsOf(root, env),
  ]);
  const [format = "", objects = "", shallow = ""] = places.split("\n");
  const config = [
    `[core]\nrepositoryformatversion = 1\nhooksPath = ${quoted(devNull)}\n[extensions]\nobjectformat = ${format}`,
    ...urls.map((url, index) => `[remote "r${index}"]\nurl = ${quoted(url)}`),
  ];
  const gitFiles = {
    HEAD: `${commit}\n`,
    config: `${config.join("\n")}\n`,
    "refs/.keep": "",
    "objects/info/alternates": `${resolve(root, objects)}\n`,
    ...(isFile(disk, resolve(root, shallow)) && { shallow: disk.read(resolve(root, shallow)) }),
  };
  const realRoot = disk.realPath(root);
  // A path through a link is made by the checkout of that link.
  const isPlainFile = (path: string): boolean =>
    isInside(path, root) &&
    isFile(disk, path) &&
    samePath(tried(() => disk.realPath(path)) ?? "", join(realRoot, path.slice(root.length)));
  const contents = new Map([
    ...filesToCopy(disk, unchanged.filter(isPlainFile)),
    ...Object.entries(gitFiles).map(([name, text]) => [join(root, ".git", name), text] as const),
  ]);
  return inScratchCopy(contents, async (copyOf) => {
    const own = { GIT_DIR: copyOf(join(root, ".git")), GIT_WORK_TREE: copyOf(root) };
    const isolated = { ...env, ...own, GIT_INDEX_FILE: join(own.GIT_DIR, "index"), GIT_LFS_SKIP_SMUDGE: "1" };
    await gitOutput(copyOf(root), ["read-tree", "--reset", "-u", "--no-recurse-submodules", commit], isolated);
    return work(copyOf);
  }).catch(asSourceError);
}
