// Each way in which something undeclared may be deployed is tried, and the cluster decides between them.
import { basename, dirname } from "node:path";
import { count, shortListOf } from "../../base/wording";
import { identityKey } from "../../fields/identity";
import { onOneLine } from "../../repository/config-edit";
import type { Discovery } from "../../repository/repository-index";
import { environmentsOf, isHelmfile } from "../../sources/registry";
import { isInside } from "../../system/paths";
import { refine } from "./refinements";
import { pathInEntry, tryOut, type Candidate, type Setting, type Trial } from "./trials";

const MAX_REFINEMENTS = 5;

export async function tryCandidates(discovery: Discovery, setting: Setting): Promise<Trial[]> {
  const done: Trial[] = [];
  let candidates = [...helmfilesIn(discovery, setting), ...undeclaredIn(discovery, setting)];
  for (let round = 1; candidates.length > 0; round++) {
    const trials = await tryOut(setting, candidates);
    const refined = await Promise.all(trials.map(async (one) => (round < MAX_REFINEMENTS ? refine(one, setting) : [])));
    done.push(...trials.filter((_, index) => refined[index]?.length === 0));
    candidates = refined.flat().map((entry) => ({ entry }));
  }
  return done;
}

function helmfilesIn({ leftOut }: Discovery, { disk, root }: Setting): Candidate[] {
  const paths = leftOut
    .flatMap((one) => one.paths.filter(isHelmfile))
    .map((path) => (basename(dirname(path)) === "helmfile.d" ? dirname(path) : path));
  return [...new Set(paths)].flatMap((path) =>
    Array.from(new Set(["default", ...environmentsOf(disk, path)]), (environment) => ({
      entry: { helmfile: pathInEntry(path, root), environment },
    })),
  );
}

function undeclaredIn({ sources }: Discovery, { root }: Setting): Candidate[] {
  const files = sources.flatMap(({ source }) => source.files());
  return sources.flatMap(({ kind, source }) => {
    if (source.stated ?? source.definition) return [];
    const own = source.files();
    // A declared folder includes its subfolders, which are other sources here.
    const holdsOthers = source.isPlain && files.some((file) => isInside(file, source.path) && !own.includes(file));
    const { keys, doubt } = source.proposal?.(root) ?? {};
    return (holdsOthers ? own : [source.path]).map((path) => ({
      entry: { [kind]: pathInEntry(path, root), ...keys },
      doubt,
    }));
  });
}

export function keysOfExisting({ existing }: Pick<Trial, "existing">): string[] {
  return existing.map(({ identity }) => identityKey(identity));
}

/** Files that merely have the names of a release's objects are not what deploys those. */
function isAnotherTools({ entry, existing }: Trial): boolean {
  const isHelms = entry.release !== undefined || entry.environment !== undefined;
  return !isHelms && existing.every(({ applier }) => applier.tool !== undefined);
}

/** Of the entries that send the same objects, the one that agrees best with the cluster. Its objects join `taken`. */
export function choose(trials: readonly Trial[], taken: Set<string>): Trial[] {
  const misfit = ({ objects, unchanged }: Trial): number => 1 - unchanged.length / objects.length;
  const deployed = trials
    .filter(({ objects, existing }) => 2 * existing.length > objects.length)
    .filter((trial) => misfit(trial) === 0 || !isAnotherTools(trial))
    .sort((a, b) => misfit(a) - misfit(b) || b.unchanged.length - a.unchanged.length);
  return deployed.flatMap((trial, index) => {
    const keys = new Set(keysOfExisting(trial));
    if (2 * [...keys].filter((key) => taken.has(key)).length > keys.size) return [];
    for (const key of keys) taken.add(key);
    const equals = deployed
      .slice(index + 1)
      .filter((other) => misfit(other) === misfit(trial))
      .filter((other) => 2 * keysOfExisting(other).filter((key) => keys.has(key)).length > keys.size);
    if (equals.length === 0) return [trial];
    if (misfit(trial) > 0) {
      const doubt = `${count(equals.length + 1, "source")} send these objects, and none agrees with the live ones better than the others.`;
      return [trial, ...equals].map((one) => ({ ...one, doubt }));
    }
    const twins = equals.map(({ entry }) => onOneLine(Object.fromEntries(Object.entries(entry).slice(0, 2))));
    const remark = `The same objects come from ${shortListOf(twins, 2)}. If you deploy that, declare it instead.`;
    return [{ ...trial, remark }];
  });
}
