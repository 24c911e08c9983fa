import { basename, dirname } from "node:path";
import type { ClusterReader } from "../cluster/reader";
import type { FoundSource, LeftOut } from "../sources/found";
import { ControlledFinder } from "../sources/gitops/find/controlled";
import type { Repository } from "../sources/gitops/repository";
import { KUSTOMIZATION_NAMES } from "../sources/kustomize/kustomization";
import { SourceFinder } from "../sources/registry";
import type { SkippedFile, Source, Tools } from "../sources/source";
import { DISK } from "../system/files";
import { coveredBy, samePath } from "../system/paths";
import type { Config } from "./config";
import { filesOfRepository } from "./git";
import { findRemaining } from "./remaining";
import { statedSource } from "./stated";

/** Everything that a repository deploys. A source without a stated context goes to the usual one. */
export interface Discovery {
  readonly sources: readonly FoundSource[];
  readonly leftOut: readonly LeftOut[];
  readonly skipped: readonly SkippedFile[];
}

export interface Clusters {
  readonly usual: ClusterReader;
  /** The namespace that the user chose for objects that name none. */
  readonly namespace: string | undefined;
  /** Undefined for a context that is to be left out. */
  readerFor(context: string): ClusterReader | undefined;
}

/** With `changed`, it gives only the part that those files bear on. */
export async function discover(
  repository: Repository,
  config: Config,
  clusters: Clusters,
  tools: Tools,
  changed?: readonly string[],
): Promise<Discovery> {
  if (!changed) return findAll(repository, config, clusters, tools);
  const isTouched = touchedBy(changed, config);
  const { sources, leftOut, skipped } = await findAll(repository, config, clusters, tools, isTouched);
  const isChanged = coveredBy(changed);
  return {
    sources: sources.filter(({ source }) => isTouched(source)),
    leftOut: leftOut.filter(({ paths, concernsAll }) => concernsAll ?? changed.some(coveredBy(paths))),
    skipped: skipped.filter(({ path }) => isChanged(path)),
  };
}

async function findAll(
  repository: Repository,
  config: Config,
  clusters: Clusters,
  tools: Tools,
  isTouched?: (source: Source) => boolean,
): Promise<Discovery> {
  const { root } = repository;
  const { usual } = clusters;
  const files = (await filesOfRepository(repository, tools.env)).filter((file) => !config.isExcluded(file));
  const finder = SourceFinder.open([root], []);
  const readerOf = (context: string | undefined): ClusterReader | undefined =>
    context === undefined || context === usual.origin.context ? usual : clusters.readerFor(context);
  const namespaceIn = (reader: ClusterReader): string => clusters.namespace ?? reader.origin.namespace;

  const stated = config.entries.flatMap(
    (entry) => statedSource(entry, root, namespaceIn(readerOf(entry.statement.context) ?? usual), finder) ?? [],
  );
  const roots = config.entries.filter(({ kind }) => kind === "flux" || kind === "argocd");
  const readers = new Set([usual, ...roots.flatMap(({ statement }) => readerOf(statement.context) ?? [])]);
  const searches = await Promise.all(
    Array.from(readers, async (reader) => {
      const inContext = (source: Source): Source =>
        reader === usual ? source : { ...source, stated: { context: reader.origin.context } };
      const { sources, ...rest } = await new ControlledFinder().find({
        repository,
        config,
        files,
        reader,
        tools,
        isTouched: isTouched && ((source) => isTouched(inContext(source))),
      });
      return { sources: sources.map((found) => ({ ...found, source: inContext(found.source) })), ...rest };
    }),
  );
  const controlled = searches.flatMap(({ sources }) => sources);
  const controlledFiles = searches.flatMap(({ filesBySource }) => [...filesBySource.values()].flat());
  const ofOtherContexts = roots
    .filter(({ statement }) => readerOf(statement.context) !== usual)
    .map(({ path }) => path);
  const allLeftOut = searches.flatMap(({ leftOut }) => leftOut);
  const isClaimed = coveredBy([
    ...stated.flatMap(({ source }) => source.files()),
    ...controlledFiles,
    ...allLeftOut.flatMap(({ paths }) => paths),
    ...ofOtherContexts,
  ]);
  const appliedByHand = new Set(searches.flatMap((search) => search.appliedByHand));
  const remaining = await findRemaining(
    root,
    files.filter((file) => appliedByHand.has(file) || !isClaimed(file)),
    finder,
    {
      namespace: namespaceIn(usual),
      tools,
      isSnapshot: usual.origin.recordedAt !== undefined,
      requireCluster: () => usual,
    },
  );
  // What one context does not run is no gap where another does, or where it is stated for another.
  const isElsewhere = coveredBy([...ofOtherContexts, ...(readers.size > 1 ? controlledFiles : [])]);
  const leftOut = allLeftOut.filter(
    (one, index) =>
      allLeftOut.findIndex(({ what }) => what === one.what) === index && !(one.definedIn?.some(isElsewhere) ?? false),
  );
  return {
    sources: [...controlled, ...stated.filter(({ source }) => readerOf(source.stated?.context)), ...remaining.sources],
    leftOut: [...leftOut, ...remaining.leftOut],
    skipped: remaining.skipped,
  };
}

function touchedBy(changed: readonly string[], config: Config): (source: Source) => boolean {
  const isChanged = coveredBy(changed);
  const deleted = changed.filter((path) => !DISK.stat(path));
  const restates = changed.some((path) => samePath(path, config.file.path));
  return (source) => {
    const files = source.files();
    // No build names a file that is gone, so any from its folders counts.
    const layers = files.filter((file) => KUSTOMIZATION_NAMES.includes(basename(file))).map(dirname);
    return (
      files.some(isChanged) ||
      deleted.some(coveredBy([source.path, ...layers])) ||
      (restates && source.stated !== undefined)
    );
  };
}
