// What a command checks: the sources that its input names or, with no input, all those of the repository.
import { resolve } from "node:path";
import { causeOf } from "../base/errors";
import type { Checked } from "../check/check";
import { locateAll } from "../check/report/locate";
import type { ObjectResult } from "../check/report/result";
import { buildWith, runCheck, type CheckRun, type Deploy } from "../check/run";
import type { ClusterReader } from "../cluster/reader";
import { AUTO } from "../managers/applier";
import { UsageError } from "../operations/errors";
import { readConfigs, requireNoMistake } from "../repository/config";
import { optionsUnder } from "../repository/declared";
import { RepositoryIndex, type Discovery } from "../repository/repository-index";
import { changedSince } from "../repository/since";
import type { Clusters } from "../repository/surveyor";
import type { Tools } from "../sources/program";
import { missingInput, sourcesFromFlags } from "../sources/registry";
import type { SkippedFile, Source, Unchecked } from "../sources/source";
import { DISK, isFolder } from "../system/files";
import { isGitRoot, rootAround } from "../system/git";
import { isInside } from "../system/paths";
import { openReader } from "./connection";
import { optionsOf, type Flags } from "./flags";
import { withProgress } from "./terminal";

/** What a command has read, rendered and checked. */
export interface Inputs extends CheckRun {
  /** Unset where the command line names the sources. */
  readonly discovery?: Discovery;
  readonly checked: readonly Checked[];
  readonly skipped: readonly SkippedFile[];
  readonly unchecked: readonly Unchecked[];
  readonly notes: readonly string[];
  /** Whether a source could not be checked at all. */
  readonly hasFailure: boolean;
  /** Whether `--since` has left none of the sources. */
  readonly isUntouched: boolean;
}

export const NO_OBJECTS =
  "The input contains no Kubernetes object. Pass a manifest that has apiVersion, kind and metadata.";
export const NO_SOURCES =
  "Nothing to check was found in this repository. Name files, folders, -k FOLDER or --helm CHART, or declare the sources in .fieldwise.yaml.";

export function toolsOf({ fetchCharts }: Flags): Tools {
  return { paths: {}, env: process.env, fetchCharts, howToFetch: "To fetch it, use --fetch-charts." };
}

/** With `isOnlyContext`, a source that states another context than the reader's is left out. */
export async function checkInputs(
  paths: readonly string[],
  flags: Flags,
  reader: ClusterReader,
  isOnlyContext = flags.context !== undefined || flags.snapshot !== undefined,
): Promise<Inputs> {
  const named = await namedSources(paths, flags, reader);
  if (named.length === 0) return checkRepository(flags, reader, isOnlyContext);
  if (flags.since !== undefined)
    throw new UsageError(
      "--since selects sources from the whole repository, so it cannot be combined with an input. Remove one of the two.",
    );
  return checkSources(named, flags, reader);
}

/** One source that fails does not stop the others. If it is the only one, its error is the command's. */
export async function checkSources(sources: readonly Source[], flags: Flags, reader: ClusterReader): Promise<Inputs> {
  const deploys = sources.map((source) => ({ source, reader, options: optionsOf(flags) }));
  const run = await withProgress((job) => runCheck({ deploys, build: buildWith(toolsOf(flags)) }, job));
  if (deploys.length === 1 && run.failures[0]) throw run.failures[0].error;
  return inputsOf(run);
}

/** For a command that cannot do without input. */
export async function requireSources(paths: readonly string[], flags: Flags, reader: ClusterReader): Promise<Source[]> {
  const sources = await namedSources(paths, flags, reader);
  if (sources.length === 0) throw missingInput();
  return sources;
}

/** Under `auto`, a folder that Flux or Argo CD deploys stands for that source. */
async function namedSources(paths: readonly string[], flags: Flags, reader: ClusterReader): Promise<Source[]> {
  const sources = sourcesFromFlags(paths, flags, reader.origin.namespace, DISK);
  const isOneInput = paths.length + (flags.filename?.length ?? 0) <= 1;
  if (flags.fieldManager !== AUTO || flags.helm !== undefined || !isOneInput) return sources;
  const replaced = sources.map(async (source) => {
    const folder = resolve(source.path);
    if (!isFolder(DISK, folder)) return [source];
    const isLoose = !isGitRoot(rootAround(folder)) && isInside(folder, process.cwd());
    const clusters = { usual: reader, namespace: flags.namespace, readerFor: () => undefined };
    const controlled = await openIndex(isLoose ? process.cwd() : folder, flags, clusters, true).controlledAt(folder);
    return controlled.length > 0 ? controlled : [source];
  });
  return (await Promise.all(replaced)).flat();
}

function openIndex(folder: string, flags: Flags, clusters: Clusters, needsController = false): RepositoryIndex {
  const tools = toolsOf(flags);
  requireNoMistake(readConfigs(DISK, [folder]), process.cwd());
  return new RepositoryIndex({ folders: [folder], saved: DISK, tools, clusters: () => clusters, needsController });
}

async function checkRepository(flags: Flags, usual: ClusterReader, isOnlyContext: boolean): Promise<Inputs> {
  const { flags: chosen, mode } = optionsOf(flags);
  const readers = new Map([[usual.origin.context, usual]]);
  const readerFor = (context: string): ClusterReader | undefined => {
    if (!isOnlyContext && !readers.has(context)) readers.set(context, openReader({ ...flags, context }));
    return readers.get(context);
  };
  const deploysOf = ({ sources }: Discovery): Deploy[] =>
    sources.map(({ source }) => ({
      source,
      reader: readerFor(source.stated?.context ?? usual.origin.context) ?? usual,
      // Objects of a whole repository name many namespaces, so -n is only the default here.
      options: optionsUnder(
        source.stated,
        { manager: chosen.manager, mode: mode === AUTO ? undefined : mode },
        { manager: AUTO, namespace: chosen.namespace, mode: AUTO },
      ),
    }));
  const index = openIndex(process.cwd(), flags, { usual, namespace: chosen.namespace, readerFor });
  const discovery = await (flags.since === undefined
    ? index.all()
    : changedSince(index, flags.since, DISK, process.env));
  const deploys = deploysOf(discovery);
  const others = async (): Promise<Deploy[]> =>
    deploysOf(await index.all()).filter(({ source }) => !deploys.some((one) => one.source.id === source.id));
  const run = await withProgress((job) =>
    runCheck(
      { deploys, others: flags.since === undefined ? undefined : others, build: buildWith(toolsOf(flags)) },
      job,
    ),
  );
  return { ...inputsOf(run, discovery), isUntouched: flags.since !== undefined && deploys.length === 0 };
}

function inputsOf(run: CheckRun, discovery?: Discovery): Inputs {
  const { leftOut = [], skipped = [] } = discovery ?? {};
  const builds = run.results.map(({ build }) => build);
  const failures = run.failures.map(({ source, error }) => {
    const label = source.label(process.cwd());
    return { what: `the ${label.includes(source.noun) ? label : `${source.noun} ${label}`}`, reason: causeOf(error) };
  });
  return {
    ...run,
    discovery,
    checked: run.results.flatMap(({ checked }) => checked),
    skipped: [...skipped, ...builds.flatMap((build) => build.skipped)],
    unchecked: [...failures, ...leftOut, ...builds.flatMap((build) => build.unchecked ?? [])],
    notes: builds.flatMap((build) => build.notes ?? []),
    hasFailure: failures.length > 0 || leftOut.some(({ isFailure }) => isFailure),
    isUntouched: false,
  };
}

/** The findings on their lines, and after them the objects that the deploys delete. */
export async function resultsOf(checked: readonly Checked[], { results }: Inputs): Promise<ObjectResult[]> {
  const located = await withProgress((job) => locateAll(checked, job));
  return [...located, ...results.flatMap(({ pruned }) => pruned)];
}
