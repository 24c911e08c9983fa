// What a command checks: the sources that its input names or, with no input, all those of the repository.
import { dirname, resolve } from "node:path";
import { causeOf } from "../base/errors";
import { distinctBy } from "../base/groups";
import { cached } from "../base/memo";
import type { Checked } from "../check/check";
import type { Gate } from "../check/report/gate";
import { locateAll } from "../check/report/locate";
import type { Judged } from "../check/report/novelty";
import type { LiveObjectResult, ObjectResult } from "../check/report/result";
import { uncheckedOfBuild } from "../check/report/unchecked";
import { buildWith, runCheck, type CheckRun, type Deploy } from "../check/run";
import { liveClusterOf } from "../cluster/cluster";
import { keyInContext, type ClusterReader } from "../cluster/reader";
import { CODES } from "../findings/finding";
import { severityOf } from "../findings/registry";
import { AUTO } from "../managers/applier";
import { UsageError } from "../operations/errors";
import { inCopyAt } from "../repository/base-copy";
import { readConfigs, requireNoMistake, uncheckedOfMistakes, type Config } from "../repository/config";
import { asDeclared, boundContexts, namespaceIn, optionsUnder } from "../repository/declared";
import { RepositoryHistory } from "../repository/history";
import { RepositoryIndex, type Discovery } from "../repository/repository-index";
import { changesSince, touchedBy, type BranchChanges } from "../repository/since";
import type { Clusters } from "../repository/surveyor";
import { CONFIG_NAME } from "../sources/declaration";
import type { Tools } from "../sources/program";
import { missingInput, sourcesFromFlags } from "../sources/registry";
import type { PartsSearch, SkippedFile, Source } from "../sources/source";
import { partsOf } from "../sources/source-parts";
import { unmodelled, type Unchecked } from "../sources/unchecked";
import { DISK, isFolder } from "../system/files";
import { isGitRoot, rootAround } from "../system/git";
import { coveredBy, isInside } from "../system/paths";
import { contextFinder, openReader } from "./connection";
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
  /** Sentences about the check itself, where `notes` are about the deploy. */
  readonly remarks: readonly string[];
  readonly gate: Gate;
  /** Whether a source could not be checked at all. */
  readonly hasFailure: boolean;
  /** Whether `--since` has left none of the sources. */
  readonly isUntouched: boolean;
  /** With `--since`: checks the files of the merge base in the same way. They exist only while `use` runs. */
  readonly atMergeBase?: <T>(use: (before: Inputs) => Promise<T>) => Promise<T>;
}

export const NO_OBJECTS =
  "The input contains no Kubernetes object. Pass a manifest that has apiVersion, kind and metadata.";
export const NO_SOURCES =
  "Nothing to check was found in this repository. Name files, folders, -k FOLDER or --helm CHART, or declare the sources in .fieldwise.yaml.";

const FOR_OTHER_CLUSTER = `is for another cluster, as the live objects are another source's. To check it, declare it with its context in ${CONFIG_NAME}`;

export function toolsOf({ fetchCharts, since, pasted = {} }: Flags): Tools {
  return { paths: pasted, env: process.env, fetchCharts, since, howToFetch: "To fetch it, use --fetch-charts." };
}

/** With `isOnlyContext`, a source that states another context than the reader's is left out. */
export async function checkInputs(
  paths: readonly string[],
  flags: Flags,
  reader: ClusterReader,
  isOnlyContext = namesCluster(flags),
): Promise<Inputs> {
  const named = await namedSources(paths, flags, reader);
  if (named.length === 0) return checkRepository(flags, reader, isOnlyContext);
  if (flags.since !== undefined)
    throw new UsageError(
      "--since selects sources from the whole repository, so it cannot be combined with an input. Remove one of the two.",
    );
  return checkSources(named, flags, reader, isOnlyContext);
}

/** The configuration of each repository that these sources are in. */
export function configsAround(sources: readonly Source[]): Config[] {
  const folders = sources.map(({ path }) => (isFolder(DISK, path) ? resolve(path) : dirname(resolve(path))));
  // Outside git, the current folder is the repository.
  return readConfigs(
    DISK,
    folders.flatMap((folder) => (isInside(folder, process.cwd()) ? [folder, process.cwd()] : folder)),
  );
}

function gateOf({ accept = [], failOn = [], strict }: Flags, configs: readonly Config[]): Gate {
  const warnings = strict ? CODES.filter((code) => severityOf({ code }) === "warning") : [];
  const byFlag = accept.map((code) => ({ code, root: process.cwd() }));
  return { accept: [...configs.flatMap((config) => config.accept), ...byFlag], failOn: [...failOn, ...warnings] };
}

/** One source that fails does not stop the others. If it is the only one, its error is the command's. */
export async function checkSources(
  sources: readonly Source[],
  flags: Flags,
  usual: ClusterReader,
  isOnlyContext = namesCluster(flags),
): Promise<Inputs> {
  const configs = configsAround(sources);
  const readerFor = readersBeside(usual, flags, isOnlyContext);
  const deploys = sources.flatMap((source) => {
    const stated = source.stated?.context;
    const bound = isOnlyContext ? [] : stated === undefined ? boundContexts(configs, source) : [stated];
    const readers = bound.includes(usual.origin.context) ? [] : bound.flatMap((context) => readerFor(context) ?? []);
    return (readers.length > 0 ? readers : [usual]).map((reader) => ({ source, reader, options: optionsOf(flags) }));
  });
  const history = new RepositoryHistory(DISK, process.env);
  const run = await withProgress((job) => runCheck({ deploys, history, build: buildWith(toolsOf(flags)) }, job));
  if (deploys.length === 1 && run.failures[0]) throw run.failures[0].error;
  const inputs = inputsOf(run, gateOf(flags, configs));
  const ofFlags = (flags.unmodelled ?? []).map((name) => unmodelled(`what ${name} does`));
  return { ...inputs, unchecked: [...uncheckedOfMistakes(configs, process.cwd()), ...ofFlags, ...inputs.unchecked] };
}

function namesCluster({ context, snapshot }: Flags): boolean {
  return context !== undefined || snapshot !== undefined;
}

/** Opens each other context once. With `isOnlyContext`, it gives none. */
function readersBeside(usual: ClusterReader, flags: Flags, isOnlyContext: boolean): Clusters["readerFor"] {
  const readers = new Map([[usual.origin.context, usual]]);
  return (context) =>
    isOnlyContext ? readers.get(context) : cached(readers, context, () => openReader({ ...flags, context }));
}

/** For a command that cannot do without input. */
export async function requireSources(paths: readonly string[], flags: Flags, reader: ClusterReader): Promise<Source[]> {
  const sources = await namedSources(paths, flags, reader);
  if (sources.length === 0) throw missingInput();
  return sources;
}

async function namedSources(paths: readonly string[], flags: Flags, reader: ClusterReader): Promise<Source[]> {
  const given = sourcesFromFlags(paths, flags, reader.origin.namespace, DISK);
  const readerFor = readersBeside(reader, flags, namesCluster(flags));
  const clusters = { usual: reader, namespace: flags.namespace, readerFor };
  const search: PartsSearch = {
    reader,
    tools: toolsOf(flags),
    namespaceIn: (context) => namespaceIn(clusters, context),
  };
  const sources = (await Promise.all(given.map((source) => partsOf(source, search)))).flat();
  // A deployer's own command says everything about the deploy.
  if (flags.pasted) return sources;
  const isOneInput = paths.length + (flags.filename?.length ?? 0) <= 1;
  const mayBeControlled =
    flags.fieldManager === AUTO && isOneInput && given.every(({ writePolicy }) => writePolicy.kind === "allowed");
  const configs = configsAround(sources);
  const declared = sources.map((source) => asDeclared(configs, source, reader.origin));
  return mayBeControlled ? asControlled(declared, flags, reader) : declared;
}

/** Under `auto`, a folder that Flux or Argo CD deploys stands for that source. */
async function asControlled(sources: readonly Source[], flags: Flags, reader: ClusterReader): Promise<Source[]> {
  const replaced = sources.map(async (source) => {
    const folder = resolve(source.path);
    if (!isFolder(DISK, folder)) return [source];
    const isLoose = !isGitRoot(rootAround(folder)) && isInside(folder, process.cwd());
    const clusters = { usual: reader, namespace: flags.namespace, readerFor: () => undefined };
    const home = isLoose ? process.cwd() : folder;
    requireNoMistake(readConfigs(DISK, [home]), process.cwd());
    const controlled = await openIndex(home, flags, clusters, true).controlledAt(folder);
    return controlled.length > 0 ? controlled : [source];
  });
  return (await Promise.all(replaced)).flat();
}

function openIndex(folder: string, flags: Flags, clusters: Clusters, needsController = false): RepositoryIndex {
  const tools = toolsOf(flags);
  return new RepositoryIndex({ folders: [folder], disk: DISK, tools, clusters: () => clusters, needsController });
}

async function checkRepository(flags: Flags, usual: ClusterReader, isOnlyContext: boolean): Promise<Inputs> {
  const open = readersBeside(usual, flags, false);
  const clusters = {
    usual,
    namespace: optionsOf(flags).flags.namespace,
    readerFor: (context: string) => (isOnlyContext && context !== usual.origin.context ? undefined : open(context)),
    contextOf: contextFinder(flags, usual),
    open,
  };
  const root = rootAround(process.cwd());
  requireNoMistake(readConfigs(DISK, [process.cwd()]), process.cwd());
  liveClusterOf(usual)?.warmUp?.();
  if (flags.since === undefined) return checkFolder(process.cwd(), flags, clusters);
  const { base, changed } = await changesSince(root, flags.since, process.env);
  const now = await checkFolder(process.cwd(), flags, clusters, { base, changed });
  const atMergeBase: Inputs["atMergeBase"] = (use) => {
    const isChanged = coveredBy(changed);
    const unchanged = now.results.flatMap(({ source }) => source.files()).filter((file) => !isChanged(file));
    return inCopyAt({ root, commit: base, unchanged }, DISK, process.env, async (copyOf) =>
      use(await checkFolder(copyOf(root), flags, clusters, { base, changed: changed.map(copyOf) })),
    );
  };
  return { ...now, atMergeBase };
}

async function checkFolder(
  folder: string,
  flags: Flags,
  clusters: Clusters & { readonly open: Clusters["readerFor"] },
  branch?: BranchChanges,
): Promise<Inputs> {
  const { flags: chosen, mode, isForPublication } = optionsOf(flags);
  const { usual } = clusters;
  const deploysOf = ({ sources }: Discovery): Deploy[] =>
    sources.map(({ source, isPresumed }) => ({
      source,
      isPresumed,
      // A definition may deploy to a context that was not asked for.
      reader: clusters.open(source.stated?.context ?? usual.origin.context) ?? usual,
      // Objects of a whole repository name many namespaces, so -n is only the default here.
      options: {
        isForPublication,
        ...optionsUnder(
          source.stated,
          { manager: chosen.manager, mode: mode === AUTO ? undefined : mode },
          { manager: AUTO, namespace: chosen.namespace, mode: AUTO },
        ),
      },
    }));
  const index = openIndex(folder, flags, clusters);
  const discovery = await (branch ? touchedBy(index, branch.changed, DISK) : index.all());
  const deploys = deploysOf(discovery);
  const others = async (): Promise<Deploy[]> =>
    deploysOf(await index.all()).filter(({ source }) => !deploys.some((one) => one.source.id === source.id));
  const history = new RepositoryHistory(DISK, process.env, branch?.base);
  const request = { deploys, history, others: branch && others, build: buildWith(toolsOf(flags)) };
  const run = await withProgress((job) => runCheck(request, job));
  const inputs = inputsOf(run, gateOf(flags, index.readConfigs()), discovery);
  return { ...inputs, isUntouched: branch !== undefined && deploys.length + inputs.unchecked.length === 0 };
}

function inputsOf(run: CheckRun, gate: Gate, discovery?: Discovery): Inputs {
  const { leftOut = [], skipped = [] } = discovery ?? {};
  const builds = run.results.map(({ build }) => build);
  const failures = run.failures.map(({ source, error }): Unchecked => {
    const label = source.label(process.cwd());
    const noun = source.isPlain && isFolder(DISK, source.path) ? "files in" : source.noun;
    const what = `the ${label.includes(noun) ? label : `${noun} ${label}`}`;
    return { cause: "build", what, reason: causeOf(error), of: source };
  });
  const elsewhere = [
    ...leftOut.flatMap(({ whyElsewhere: because, paths, of }) =>
      because === undefined ? [] : { path: paths[0] ?? of?.path ?? "", because },
    ),
    ...run.elsewhere.map(({ source }) => ({ path: source.path, because: FOR_OTHER_CLUSTER })),
  ];
  return {
    ...run,
    discovery,
    checked: run.results.flatMap(({ checked }) => checked),
    gate,
    skipped: [...skipped, ...elsewhere, ...builds.flatMap((build) => build.skipped)],
    unchecked: [
      ...failures,
      ...leftOut.filter(({ whyElsewhere }) => whyElsewhere === undefined),
      ...builds.flatMap(uncheckedOfBuild),
    ],
    notes: builds.flatMap((build) => build.notes ?? []),
    remarks: [],
    hasFailure: failures.length > 0 || leftOut.some(({ cause }) => cause === "guess" || cause === "request"),
    isUntouched: false,
  };
}

/** The objects that the deploys delete. One that two sources take along counts once. */
export function prunedIn(results: readonly Pick<Judged, "pruned">[]): LiveObjectResult[] {
  return distinctBy(
    results.flatMap(({ pruned }) => pruned),
    ({ origin, identity }) => keyInContext(origin, identity),
  );
}

/** The findings on their lines, and after them the objects that the deploys delete. */
export async function resultsOf({ checked, pruned }: Judged): Promise<ObjectResult[]> {
  const deleted = new Set(
    pruned.flatMap(({ origin, identity, causes = [] }) => (causes.length > 0 ? keyInContext(origin, identity) : [])),
  );
  // A source may go on sending an object that goes with its namespace, say. That object does not stay unchanged.
  const isOverruled = ({ analysis }: Checked): boolean =>
    analysis?.verdict === "unchanged" && deleted.has(keyInContext(analysis.request.origin, analysis.identity));
  const standing = deleted.size > 0 ? checked.filter((item) => !isOverruled(item)) : checked;
  return [...(await withProgress((job) => locateAll(standing, job))), ...pruned];
}
