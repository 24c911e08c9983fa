// What a command is to check: the sources that its input names or, with no input, all those of the repository.
import { resolve } from "node:path";
import type { ClusterReader } from "../cluster/reader";
import { AUTO, type ApplyOptions } from "../managers/applier";
import { UsageError } from "../operations/errors";
import { readConfig, requireValid } from "../repository/config";
import { discover, type Discovery } from "../repository/discovery";
import { filesChangedSince, filesOfRepository, openRepository } from "../repository/git";
import type { LeftOut } from "../sources/found";
import { ControlledFinder } from "../sources/gitops/find/controlled";
import { missingInput, sourcesFromFlags } from "../sources/registry";
import type { SkippedFile, Source, Tools } from "../sources/source";
import { DISK, isFolder } from "../system/files";
import { isGitRoot, rootAround } from "../system/git";
import { isInside, samePath } from "../system/paths";
import { openReader } from "./connection";
import { optionsOf, type Flags } from "./flags";

/** One source, as it goes to one cluster. */
export interface Deploy {
  readonly source: Source;
  readonly reader: ClusterReader;
  readonly options: ApplyOptions;
}

export interface Deploys {
  readonly deploys: readonly Deploy[];
  /** Unset where the command line names the sources. */
  readonly discovery?: Discovery;
  readonly leftOut: readonly LeftOut[];
  readonly skipped: readonly SkippedFile[];
  /** Whether `--since` has left none of the sources. */
  readonly isUntouched: boolean;
}

export function toolsOf({ fetchCharts }: Flags): Tools {
  return { paths: {}, env: process.env, fetchCharts };
}

/** With `isOnlyContext`, a source that states another context than the reader's is left out. */
export async function findDeploys(
  paths: readonly string[],
  flags: Flags,
  reader: ClusterReader,
  isOnlyContext = flags.context !== undefined || flags.snapshot !== undefined,
): Promise<Deploys> {
  const named = await namedSources(paths, flags, reader);
  if (named.length === 0) return deploysOfRepository(flags, reader, isOnlyContext);
  if (flags.since !== undefined)
    throw new UsageError(
      "--since selects sources from the whole repository, so it cannot be combined with an input. Remove one of the two.",
    );
  const deploys = named.map((source) => ({ source, reader, options: optionsOf(flags) }));
  return { deploys, leftOut: [], skipped: [], isUntouched: false };
}

/** For a command that cannot do without input. */
export async function requireSources(paths: readonly string[], flags: Flags, reader: ClusterReader): Promise<Source[]> {
  const sources = await namedSources(paths, flags, reader);
  if (sources.length === 0) throw missingInput();
  return sources;
}

/** Under `auto`, a folder that Flux or Argo CD deploys stands for that source. */
async function namedSources(paths: readonly string[], flags: Flags, reader: ClusterReader): Promise<Source[]> {
  const sources = sourcesFromFlags(paths, flags, reader.origin.namespace);
  const isOneInput = paths.length + (flags.filename?.length ?? 0) <= 1;
  if (flags.fieldManager !== AUTO || flags.helm !== undefined || !isOneInput) return sources;
  const replaced = await Promise.all(sources.map((source) => controlledAt(resolve(source.path), flags, reader)));
  return sources.flatMap((source, index) => (replaced[index]?.length ? replaced[index] : [source]));
}

async function controlledAt(folder: string, flags: Flags, reader: ClusterReader): Promise<Source[]> {
  if (!isFolder(DISK, folder)) return [];
  const tools = toolsOf(flags);
  const isLoose = !isGitRoot(rootAround(folder)) && isInside(folder, process.cwd());
  const repository = await openRepository(isLoose ? process.cwd() : folder, tools.env);
  const config = requireValid(readConfig(repository.root), process.cwd());
  const files = (await filesOfRepository(repository, tools.env)).filter((file) => !config.isExcluded(file));
  const { sources } = await new ControlledFinder().find({
    repository,
    config,
    files,
    reader,
    tools,
    needsController: true,
  });
  return sources.map(({ source }) => source).filter(({ path }) => samePath(path, folder));
}

async function deploysOfRepository(flags: Flags, usual: ClusterReader, isOnlyContext: boolean): Promise<Deploys> {
  const tools = toolsOf(flags);
  const repository = await openRepository(process.cwd(), tools.env);
  const config = requireValid(readConfig(repository.root), process.cwd());
  const changed = flags.since === undefined ? undefined : await filesChangedSince(repository, flags.since, tools.env);
  const readers = new Map([[usual.origin.context, usual]]);
  const readerFor = (context: string): ClusterReader | undefined => {
    if (!isOnlyContext && !readers.has(context)) readers.set(context, openReader({ ...flags, context }));
    return readers.get(context);
  };
  const { flags: chosen, mode } = optionsOf(flags);
  const discovery = await discover(
    repository,
    config,
    { usual, namespace: chosen.namespace, readerFor },
    tools,
    changed,
  );
  const deploys = discovery.sources.map(({ source }): Deploy => {
    const { context, manager = AUTO, namespace = chosen.namespace, mode: statedMode = AUTO } = source.stated ?? {};
    // Objects of a whole repository name many namespaces, so -n is only the default here.
    const options = {
      flags: { manager: chosen.manager },
      settings: { manager, namespace },
      mode: mode === AUTO ? statedMode : mode,
    };
    return { source, reader: (context === undefined ? undefined : readerFor(context)) ?? usual, options };
  });
  const { leftOut, skipped } = discovery;
  return { deploys, discovery, leftOut, skipped, isUntouched: changed !== undefined && deploys.length === 0 };
}
