// Examples, tests and other variants of a deploy would be taken for deploys to this cluster, unless they are excluded.
import { dirname } from "node:path";
import { groupBy } from "../../base/groups";
import { soleFailureOf } from "../../check/analysis";
import type { CheckedDeploy, CheckRun } from "../../check/run";
import { identityKey } from "../../fields/identity";
import type { Source } from "../../sources/source";
import { ancestorsOf, includesPath, isInside, samePath } from "../../system/paths";
import { liveOf } from "./trials";

/** `taken` has the keys of the live objects that declared sources send. Nothing in `spared` is excluded. */
export function pathsToExclude(
  { results, failures }: CheckRun,
  taken: ReadonlySet<string>,
  spared: readonly string[],
  root: string,
): string[] {
  const undeployed = results.filter(
    (result) =>
      result.isPresumed &&
      isNotDeployed(result, taken) &&
      !result.source.files().every((file) => includesPath(spared, file)),
  );
  const others = [...results.filter((result) => !undeployed.includes(result)), ...failures];
  const kept = [...spared, ...others.flatMap(({ source }) => source.files())];
  const holdsNone = (folder: string): boolean =>
    isInside(folder, root) && !samePath(folder, root) && !kept.some((file) => isInside(file, folder));
  const pathsOf = (source: Source): string[] =>
    holdsNone(source.path)
      ? [source.path]
      : source.files().filter((file) => samePath(dirname(file), source.path) && !includesPath(kept, file));
  // Several paths in a folder that holds nothing else are named by that folder.
  const groups = groupBy(
    undeployed.flatMap(({ source }) => pathsOf(source)),
    (path) => ancestorsOf(path).findLast(holdsNone) ?? path,
  );
  return Array.from(groups.values(), (group) => {
    const [first] = group;
    return [first, ...ancestorsOf(first)].find((folder) => group.every((path) => isInside(path, folder))) ?? first;
  });
}

/** An object that could not be read may be there. */
function isNotDeployed({ checked }: CheckedDeploy, taken: ReadonlySet<string>): boolean {
  return checked.every(({ analysis }) => {
    if (!analysis) return true;
    const failure = soleFailureOf(analysis);
    return failure ? failure.kind === "unknown-kind" : !liveOf(analysis) || taken.has(identityKey(analysis.identity));
  });
}
