import { basename, dirname, join } from "node:path";
import { perObject } from "../base/memo";
import { quoted } from "../base/wording";
import { CONFIG_NAME } from "../sources/declaration";
import { gitOutput } from "../sources/git-output";
import { ProgramFailure, SourceError } from "../sources/program";
import { MARKER_NAMES } from "../sources/registry";
import type { Source } from "../sources/source";
import type { LeftOut } from "../sources/source-kind";
import { subjectAt } from "../sources/unchecked";
import { isFolder, withRealPaths, type Files } from "../system/files";
import { rootAround } from "../system/git";
import { coveredBy, displayPath, includesPath, isInside } from "../system/paths";
import { mayFeedDeploy } from "./deploy-inputs";
import { pathsIn } from "./history";
import { RepositoryIndex, type Discovery } from "./repository-index";

/** The part of what a repository deploys that the branch's changes bear on. Only that part is built. */
export async function touchedBy(index: RepositoryIndex, changed: readonly string[], disk: Files): Promise<Discovery> {
  const isChanged = coveredBy(changed);
  const deleted = changed.filter((path) => !disk.stat(path));
  const restates = index.roots.some((root) => includesPath(changed, join(root, CONFIG_NAME)));
  const changesIn = perObject((source: Source): string[] => {
    const inputs = source.files();
    // No build names a file that is gone, so any from its folders counts.
    const layers = inputs.filter((file) => MARKER_NAMES.includes(basename(file))).map((file) => dirname(file));
    const lost = deleted.length > 0 ? deleted.filter(coveredBy(withRealPaths(disk, [source.path, ...layers]))) : [];
    return [...inputs.filter(isChanged), ...lost];
  });
  const isTouched = (source: Source): boolean =>
    changesIn(source).length > 0 || (restates && source.stated !== undefined);

  const all = await index.all(isTouched);
  const sources = all.sources.filter(({ source }) => isTouched(source));
  const leftOut = all.leftOut
    .filter(({ paths, changesWith = [] }) => changed.some(coveredBy([...paths, ...changesWith])))
    .map((one): LeftOut => ({ ...one, whyElsewhere: undefined }));
  const skipped = all.skipped.filter(({ path, isSwitchedOff }) => !isSwitchedOff && changed.some(coveredBy([path])));

  const read = sources.flatMap(({ source }) => changesIn(source).filter((file) => !source.passesOver?.(file)));
  const isAccountedFor = coveredBy([
    // Git names a submodule, and a link to a folder, in place of the files in it.
    ...changed.filter((path) => isFolder(disk, path) && read.some((file) => isInside(file, path))),
    ...read,
    ...leftOut.flatMap(({ paths }) => paths),
    ...skipped.map(({ path }) => path),
    ...index.declaredElsewhere(),
  ]);
  const unread = changed
    .filter((path) => !isAccountedFor(path) && !index.isExcluded(path) && mayFeedDeploy(disk, path))
    .map((path) => unreadChange(disk, path, rootAround(dirname(path), disk)));
  const concerning = sources.length + unread.length > 0 ? all.leftOut.filter(({ concernsAll }) => concernsAll) : [];
  return { sources, leftOut: [...concerning, ...leftOut, ...unread], skipped };
}

function unreadChange(disk: Files, path: string, root: string): LeftOut {
  const reason =
    (disk.stat(path) ?? disk.linkTarget(path))
      ? `It has changed and may feed a deploy, but no source here reads it. Declare its source in ${CONFIG_NAME}, or list it there under "exclude".`
      : "It was deleted and may have fed a deploy, but no source here knows it. Make sure that what it deployed is no longer needed.";
  return { cause: "unread-file", what: displayPath(path, root), reason, of: subjectAt(path), paths: [path] };
}

/** What a branch has done since it left another. */
export interface BranchChanges {
  /** The commit at which it left. */
  readonly base: string;
  /** The files that differ from there, deleted and uncommitted ones included. */
  readonly changed: readonly string[];
}

export async function changesSince(root: string, ref: string, env: NodeJS.ProcessEnv): Promise<BranchChanges> {
  const git = async (...args: string[]): Promise<string> => {
    const output = await gitOutput(root, args, env);
    if (output !== undefined) return output;
    throw new SourceError('--since needs git and a git repository. Install "git", and run Fieldwise in the work tree.');
  };
  const commitFrom = (problem: string, ...args: string[]): Promise<string> =>
    git(...args).then(
      (commit) => commit.trim(),
      (error: unknown) => Promise.reject(error instanceof ProgramFailure ? new SourceError(problem) : (error as Error)),
    );
  const commit = await commitFrom(
    `Git cannot find the commit ${quoted(ref)} in this repository. Check the name, or fetch the commit first: a shallow clone in CI often does not include it.`,
    ...["rev-parse", "--verify", "--end-of-options", `${ref}^{commit}`],
  );
  const base = await commitFrom(
    `This clone has no commit that ${quoted(ref)} and HEAD share, so Git cannot tell what the branch has changed. If the clone is shallow, run "git fetch --unshallow", or check out with fetch-depth: 0.`,
    ...["merge-base", commit, "HEAD"],
  );
  const lists = await Promise.all([
    git("diff", "--name-only", "--no-renames", "-z", base, "--"),
    git("ls-files", "-z", "--others", "--exclude-standard"),
  ]);
  return { base, changed: lists.flatMap((list) => pathsIn(list, root)) };
}
