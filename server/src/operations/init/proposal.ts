// Proposes a `.fieldwise.yaml`: what the repository deploys to one cluster, as far as the live objects show that.
import { join } from "node:path";
import { largestGroups } from "../../base/groups";
import { arrayAt, dig, objectAt, stringifyJson, type Json, type JsonObject } from "../../base/json";
import { count, quoted, shortListOf } from "../../base/wording";
import { describeUnchecked } from "../../check/report/unchecked";
import { describeApplier } from "../../managers/applier";
import { readConfig, readConfigs, requireNoMistake } from "../../repository/config";
import { onOneLine, withAdditions, type Addition } from "../../repository/config-edit";
import { RepositoryHistory } from "../../repository/history";
import { CONFIG_NAME } from "../../sources/declaration";
import { SourceError } from "../../sources/program";
import { remoteReleasesAmong, type RemoteRelease } from "../../sources/registry";
import { regionsOf, sourceFileOf } from "../../sources/source-file";
import { coveredBy, displayPath, samePath } from "../../system/paths";
import { choose, keysOfExisting, tryCandidates } from "./candidates";
import { pathsToExclude } from "./exclusions";
import { checkSources, gapsOf, indexWith, objectsIn, pathInEntry, type Setting, type Trial } from "./trials";

export interface Proposal {
  readonly path: string;
  readonly before: string;
  /** The whole file, with what was in it. */
  readonly text: string;
  readonly additions: readonly Addition[];
  /** Sentences about what a check still lacks with that file. */
  readonly gaps: readonly string[];
}

/** Rejects with a SourceError or a ClusterError. */
export async function proposeConfig(setting: Setting): Promise<Proposal> {
  const { disk, root, reader, tools } = setting;
  const { context } = reader.origin;
  const configs = readConfigs(disk, [root]);
  requireNoMistake(configs, root);
  // Without a cluster there is no evidence, and everything would seem to be deployed nowhere.
  await reader.resources();
  const before = configs[0]?.file.text ?? "";
  const written = objectAt(regionsOf(sourceFileOf("", before))[0]?.root.value);
  // A chart that is declared for another context may have a release in this one too.
  const here = arrayAt(written, "sources").filter((entry) => (dig(entry, "context") ?? context) === context);
  const index = indexWith(setting, stringifyJson({ ...written, sources: here }));
  const discovery = await index.all();
  const known = discovery.sources.filter(({ source }) => source.stated ?? source.definition);
  const [trials, ofKnown] = await Promise.all([tryCandidates(discovery, setting), checkSources(setting, known)]);
  const taken = new Set(keysOfExisting(objectsIn(ofKnown.results)));
  const chosen = choose(trials, taken);

  const read = [...known, ...chosen.flatMap(({ results }) => results)].flatMap(({ source }) => source.files());
  const isRead = coveredBy(read);
  const search = { disk, root, files: index.filesIn([root]), isFree: (file: string) => !isRead(file) };
  const remote = await remoteReleasesAmong(search, reader, tools.env);
  // A helmfile need not work in each of its environments.
  const pathOf = ({ entry }: Trial): Json | undefined => Object.values(entry)[0];
  const untried = trials
    .filter((trial) => !trials.some((other) => pathOf(other) === pathOf(trial) && other.objects.length > 0))
    .flatMap(({ gaps }) => gaps);
  if (known.length + chosen.length + remote.length === 0)
    throw new SourceError(
      untried[0] ??
        `Nothing of this repository was found in context ${quoted(context)}. Choose the context that it is deployed to, and one that may read those objects.`,
    );
  const additions = [...chosen.map(additionOfTrial), ...remote.map((one) => additionOfRemote(one, root))]
    .map((one) => (context === "" ? one : { ...one, value: { ...one.value, context } }))
    // An entry that an earlier run left to complete is only a comment, and is not proposed again.
    .filter(({ value, isOpen }) => !isOpen || !before.includes(onOneLine(value)));
  const proposal = await withExclusions(setting, before, additions, { taken, read });
  return { ...proposal, gaps: [...new Set([...untried, ...proposal.gaps])] };
}

interface Entry extends Addition {
  readonly value: JsonObject;
}

function additionOfTrial({ entry, results, objects, existing, unchanged, doubt, remark }: Trial): Entry {
  const appliers = largestGroups(existing, ({ applier }) => describeApplier(applier)).map(([{ applier }]) => applier);
  const [applier] = appliers;
  // A tool's marks are added only to an inferred manager, and Helm has a name of its own.
  const isByPipeline = appliers.length === 1 && applier?.inferred && applier.tool === undefined;
  const value = { ...entry, ...(isByPipeline && { manager: applier.manager, mode: applier.mode }) };
  if (doubt !== undefined)
    return {
      key: "sources",
      value,
      comment: `${doubt} Complete or choose the right entry, and remove its #.`,
      isOpen: true,
    };
  const agreement =
    unchanged.length === objects.length
      ? `The cluster has its ${count(objects.length, "object")} as written`
      : `Of its ${count(objects.length, "object")}, the cluster has ${existing.length}, and ${unchanged.length} as written`;
  const sentences = [
    results.length > 1 && `It has ${count(results.length, "release")}.`,
    `${agreement}, deployed by ${shortListOf(appliers.map(describeApplier), 2)}.`,
    entry.deployTime !== undefined && 'No file gives the values under "deployTime".',
    remark,
  ];
  return { key: "sources", value, comment: sentences.filter(Boolean).join(" ") };
}

function additionOfRemote({ entry, namedIn }: RemoteRelease, root: string): Entry {
  const where =
    namedIn === undefined
      ? "Fill in the URL of the chart's repository, and remove the #."
      : `${displayPath(namedIn, root)} names the chart's repository.`;
  const comment = `Helm's record of this release has these values. ${where}`;
  return { key: "sources", value: entry, comment, isOpen: namedIn === undefined };
}

/** Once an overlay is excluded, its base may look like a source in its turn. */
const MAX_ROUNDS = 4;

/** Checks the repository as it would be with the entries, and adds what has to be excluded. */
async function withExclusions(
  setting: Setting,
  before: string,
  entries: readonly Addition[],
  { taken, read }: { readonly taken: ReadonlySet<string>; readonly read: readonly string[] },
): Promise<Proposal> {
  const { disk, root, tools, reader } = setting;
  const path = join(root, CONFIG_NAME);
  const comment = `Context ${quoted(reader.origin.context)} lacks the objects of these, or gets them from a source above. They are not checked, so remove any that you deploy.`;
  const excluded: string[] = [];
  for (let round = 1; ; round++) {
    const additions = [
      ...entries,
      ...excluded.map((one, at): Addition => ({
        key: "exclude",
        value: pathInEntry(one, root),
        comment: at === 0 ? comment : undefined,
      })),
    ];
    const text = withAdditions(before, additions);
    const config = readConfig(disk, root, sourceFileOf(path, text));
    requireNoMistake([config], root, "Fieldwise cannot add to this file. Edit it by hand.");
    const { sources, leftOut } = await indexWith(setting, text).all();
    // A chart is fetched only after the user has seen its entry.
    const local = sources.filter(({ source }) => !samePath(source.path, path));
    const run = await checkSources(setting, local, new RepositoryHistory(disk, tools.env));
    const more = pathsToExclude(run, taken, [...read, ...leftOut.flatMap(({ paths }) => paths)], root);
    if (more.length === 0 || round === MAX_ROUNDS) {
      const gaps = [
        ...leftOut.filter(({ whyElsewhere }) => !whyElsewhere).map(describeUnchecked),
        ...gapsOf(run, root),
      ];
      return { path, before, text, additions, gaps };
    }
    excluded.push(...more);
  }
}
