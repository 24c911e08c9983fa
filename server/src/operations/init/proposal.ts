// Proposes a `.fieldwise.yaml`: what the repository deploys to one cluster, as far as the live objects show that.
import { basename, dirname, join } from "node:path";
import { groupBy, largestGroups } from "../../base/groups";
import { arrayAt, dig, objectAt, stringifyJson, type JsonObject } from "../../base/json";
import { count, quoted, shortListOf } from "../../base/wording";
import { causeOf } from "../../base/errors";
import { describeUnchecked, uncheckedIn, uncheckedOfBuild } from "../../check/report/unchecked";
import { identityKey } from "../../fields/identity";
import { describeApplier } from "../../managers/applier";
import { readConfig, readConfigs, requireNoMistake } from "../../repository/config";
import { onOneLine, withAdditions, type Addition } from "../../repository/config-edit";
import { RepositoryHistory } from "../../repository/history";
import type { Discovery } from "../../repository/repository-index";
import { CONFIG_NAME } from "../../sources/declaration";
import { SourceError } from "../../sources/program";
import { environmentsOf, isHelmfile, remoteReleasesAmong } from "../../sources/registry";
import type { Source } from "../../sources/source";
import { regionsOf, sourceFileOf } from "../../sources/source-file";
import { ancestorsOf, coveredBy, displayPath, includesPath, isInside, samePath } from "../../system/paths";
import { refine } from "./refinements";
import { checkSources, indexWith, tryOut, type Setting, type Trial } from "./trials";

export interface Proposal {
  readonly path: string;
  readonly before: string;
  /** The whole file, with what was in it. */
  readonly text: string;
  readonly additions: readonly Addition[];
  /** Sentences about what a check still lacks with that file. */
  readonly gaps: readonly string[];
}

const MAX_ROUNDS = 5;

/** Rejects with a SourceError or a ClusterError. */
export async function proposeConfig(setting: Setting): Promise<Proposal> {
  const { disk, root, reader } = setting;
  const configs = readConfigs(disk, [root]);
  requireNoMistake(configs, root);
  // Without a cluster there is no evidence, and everything would seem to be deployed nowhere.
  await reader.resources();
  const text = configs[0]?.file.text ?? "";
  const written = objectAt(regionsOf(sourceFileOf("", text))[0]?.root.value);
  // A chart that is declared for another context may have a release in this one too.
  const here = arrayAt(written, "sources").filter(
    (entry) => (dig(entry, "context") ?? reader.origin.context) === reader.origin.context,
  );
  const index = indexWith(setting, stringifyJson({ ...written, sources: here }));
  const discovery = await index.all();
  const known = discovery.sources.filter(({ source }) => source.stated ?? source.definition);
  const [trials, ofKnown] = await Promise.all([trialsOf(discovery, setting), checkSources(setting, known)]);
  const taken = ofKnown.results.flatMap(({ checked }) =>
    checked.flatMap(({ analysis }) => (analysis ? identityKey(analysis.identity) : [])),
  );
  const chosen = choose(trials, new Set(taken));

  const kept = [
    ...known.map(({ source }) => source),
    ...chosen.flatMap(({ results }) => results.map(({ source }) => source)),
  ];
  const isRead = coveredBy(kept.flatMap((source) => source.files()));
  const search = { disk, root, files: index.filesIn([root]), isFree: (file: string) => !isRead(file) };
  const remote = (await remoteReleasesAmong(search, reader, setting.tools.env)).map(({ entry, namedIn }): Addition => {
    const where =
      namedIn === undefined
        ? "Fill in the URL of the chart's repository, and remove the #."
        : `${displayPath(namedIn, root)} names the chart's repository.`;
    return {
      key: "sources",
      value: withContext(entry, setting),
      comment: `Helm's record of this release has these values. ${where}`,
      isOpen: namedIn === undefined,
    };
  });
  // An entry that an earlier run left to complete is only a comment, and is not proposed again.
  const additions = [...chosen.map((trial) => additionOf(trial, setting)), ...remote].filter(
    ({ value, isOpen }) => !isOpen || !text.includes(onOneLine(value)),
  );
  if (kept.length + remote.length === 0)
    throw new SourceError(
      `Nothing of this repository was found in context ${quoted(reader.origin.context)}. Choose the context that it is deployed to.`,
    );
  return withExclusions(setting, text, additions, kept);
}

/** One for each way in which something undeclared may be deployed. */
async function trialsOf({ sources, leftOut }: Discovery, setting: Setting): Promise<Trial[]> {
  const { disk, root } = setting;
  const undeclared = sources.filter(({ source }) => !source.stated && !source.definition);
  const helmfiles = leftOut
    .flatMap(({ paths }) => paths.filter(isHelmfile))
    .map((path) => (basename(dirname(path)) === "helmfile.d" ? dirname(path) : path));
  let entries = [
    ...[...new Set(helmfiles)].flatMap((path) =>
      [...new Set(["default", ...environmentsOf(disk, path)])].map((environment) => ({
        helmfile: shown(path, root),
        environment,
      })),
    ),
    ...undeclared.flatMap(({ kind, source }): JsonObject[] => {
      // A declared folder includes its subfolders, which are other sources here.
      const hasOthers =
        source.isPlain &&
        sources.some(
          (other) => other.source !== source && other.source.files().some((file) => isInside(file, source.path)),
        );
      const paths = hasOthers ? source.files() : [source.path];
      return paths.map((path) => ({ [kind]: shown(path, root), ...source.entryFrom?.(root) }));
    }),
  ];
  const guessed = (
    await checkSources(
      setting,
      undeclared.filter(({ source }) => source.entryFrom),
    )
  ).results.flatMap(({ source, build }) =>
    (build.unchecked ?? []).flatMap(({ cause, reason }) =>
      cause === "guess" ? { entry: source.entryFrom?.(root), reason } : [],
    ),
  );
  const done: Trial[] = [];
  for (let round = 1; entries.length > 0; round++) {
    const trials = await tryOut(setting, entries);
    const refined = await Promise.all(trials.map(async (trial) => (round < MAX_ROUNDS ? refine(trial, setting) : [])));
    done.push(...trials.filter((_, index) => refined[index]?.length === 0));
    entries = refined.flat();
  }
  const doubtAbout = ({ release, namespace }: JsonObject): string | undefined =>
    guessed
      .find(({ entry }) => entry?.release === release && entry?.namespace === namespace)
      ?.reason.replace(/ Declare .*/, "");
  return done.map((trial) => ({ ...trial, doubt: doubtAbout(trial.entry) }));
}

function shown(path: string, root: string): string {
  return samePath(path, root) ? "." : displayPath(path, root);
}

/** Of the entries that send the same objects, the one that agrees best with the cluster. */
function choose(trials: readonly Trial[], taken: Set<string>): Trial[] {
  const keysOf = ({ existing }: Trial): string[] => existing.map(({ identity }) => identityKey(identity));
  const lacking = ({ objects, unchanged }: Trial): number => 1 - unchanged.length / objects.length;
  const deployed = trials
    .filter(({ objects, existing }) => 2 * existing.length > objects.length)
    .sort((a, b) => lacking(a) - lacking(b) || b.unchanged.length - a.unchanged.length);
  return deployed.flatMap((trial, index) => {
    const keys = keysOf(trial);
    if (2 * keys.filter((key) => taken.has(key)).length > keys.length) return [];
    const equals = deployed
      .slice(index + 1)
      .filter(
        (other) =>
          lacking(trial) > 0 && lacking(other) === lacking(trial) && keysOf(other).some((key) => keys.includes(key)),
      );
    for (const key of keys) taken.add(key);
    if (equals.length === 0) return [trial];
    const doubt = `${count(equals.length + 1, "source")} send these objects, and none agrees with the live ones better than the others.`;
    return [trial, ...equals].map((one) => ({ ...one, doubt }));
  });
}

function withContext(entry: JsonObject, { reader }: Setting): JsonObject {
  return reader.origin.context === "" ? entry : { ...entry, context: reader.origin.context };
}

function additionOf({ entry, results, objects, existing, unchanged, doubt }: Trial, setting: Setting): Addition {
  const appliers = largestGroups(existing, ({ applier }) => describeApplier(applier)).map(([{ applier }]) => applier);
  const [applier] = appliers;
  // A tool's marks are added only to an inferred manager, and Helm has a name of its own.
  const isByPipeline = appliers.length === 1 && applier?.inferred && applier.tool === undefined;
  const value = withContext(
    { ...entry, ...(isByPipeline && { manager: applier.manager, mode: applier.mode }) },
    setting,
  );
  const agreement =
    unchanged.length === objects.length
      ? `${objects.length === 1 ? "Its object is" : `All its ${objects.length} objects are`} on the cluster as written`
      : `Of its ${count(objects.length, "object")}, the cluster has ${existing.length}, and ${unchanged.length} as written`;
  const releases = results.length > 1 ? ` It has ${count(results.length, "release")}.` : "";
  const later = entry.deployTime === undefined ? "" : ' No file gives the values under "deployTime".';
  const evidence = `${agreement}, deployed by ${shortListOf(appliers.map(describeApplier), 2)}.${releases}${later}`;
  const comment = doubt === undefined ? evidence : `${doubt} Complete or choose the right entry, and remove its #.`;
  return { key: "sources", value, comment, isOpen: doubt !== undefined };
}

/** Checks the repository with the additions, and sets aside what would still be taken for a deploy to this cluster. */
async function withExclusions(
  setting: Setting,
  before: string,
  additions: Addition[],
  kept: readonly Source[],
): Promise<Proposal> {
  const { disk, root, tools, reader } = setting;
  const [path, keptFiles] = [join(root, CONFIG_NAME), kept.flatMap((source) => source.files())];
  for (let round = 1; ; round++) {
    const text = withAdditions(before, additions);
    requireNoMistake(
      [readConfig(disk, root, sourceFileOf(path, text))],
      root,
      "Fieldwise cannot add to this file. Edit it by hand.",
    );
    const { sources, leftOut } = await indexWith(setting, text).all();
    // Only a check that the user asks for fetches a chart.
    const run = await checkSources(
      setting,
      sources.filter(({ source }) => !samePath(source.path, path)),
      new RepositoryHistory(disk, tools.env),
    );
    const strays = run.results
      .filter(({ source, isPresumed }) => isPresumed && !kept.some(({ id }) => id === source.id))
      .flatMap(({ source }) => pathsToExclude(source, keptFiles));
    if (strays.length === 0 || round === MAX_ROUNDS) {
      const unchecked = [
        ...leftOut.filter(({ whyElsewhere }) => whyElsewhere === undefined),
        ...run.failures.map(({ source, error }) => ({ what: source.label(root), reason: causeOf(error) })),
        ...run.results.flatMap(({ checked, build }) => uncheckedIn(checked, uncheckedOfBuild(build))),
      ];
      return { path, before, text, additions, gaps: [...new Set(unchecked.map(describeUnchecked))] };
    }
    const comment = `This is not what context ${quoted(reader.origin.context)} runs. If it is deployed somewhere, remove this line and declare it.`;
    additions.push(
      ...widened(strays, keptFiles, root).map((one): Addition => ({
        key: "exclude",
        value: shown(one, root),
        comment,
      })),
    );
  }
}

/** Its folder, or only its own files where that folder also holds something that is deployed. */
function pathsToExclude(source: Source, keptFiles: readonly string[]): string[] {
  if (!keptFiles.some((file) => isInside(file, source.path))) return [source.path];
  return source.files().filter((file) => samePath(dirname(file), source.path) && !includesPath(keptFiles, file));
}

/** Several paths in a folder that holds nothing deployed are named by that folder. */
function widened(paths: readonly string[], keptFiles: readonly string[], root: string): string[] {
  const isClear = (folder: string): boolean =>
    isInside(folder, root) && !samePath(folder, root) && !keptFiles.some((file) => isInside(file, folder));
  const groups = groupBy(paths, (path) => ancestorsOf(path).findLast(isClear) ?? path);
  return Array.from(groups.values(), (group) => {
    const [first] = group;
    return [first, ...ancestorsOf(first)].find((folder) => group.every((path) => isInside(path, folder))) ?? first;
  });
}
