// Finds what Flux and Argo CD deploy from a repository to one cluster.
import type { ClusterReader } from "../../../cluster/reader";
import type { Config } from "../../../repository/config";
import type { FoundSource, LeftOut } from "../../found";
import { OverlayIndex } from "../../kustomize/overlay-index";
import type { Definition, Source } from "../../source";
import type { DiskChange } from "../../source-kind";
import { Catalog } from "../catalog";
import { isSource } from "../controller";
import { keyOf, liveDefinition, qualifiedName } from "../definition";
import type { Repository } from "../repository";
import { BuildMemory } from "./build-memory";
import { DefinitionFiles } from "./definition-files";
import { DefinitionWalk, type Reached, type WalkOptions } from "./definition-walk";
import { handAppliedDefinitions } from "./hand-applied";
import { controllerOf, listDefinitions, type LiveDefinitions } from "./live-definitions";
import { fileOf, hasSourceOfUnknownOrigin, pathsOf, rootsInFiles, statedRoots, type Resolved } from "./roots";
import { describeUnlisted, describeUnreached, unreachedAmong } from "./unreached";

/** A repository, and one cluster that it may be deployed to. */
export interface Search extends WalkOptions {
  readonly repository: Repository;
  readonly config: Config;
  /** Those that are neither ignored nor excluded. */
  readonly files: readonly string[];
  /** With this, a file's definition counts only if the cluster has its controller. Set it where a write may follow. */
  readonly needsController?: true;
  /** Called if there is something to build, which may take a while. */
  readonly onBuilding?: () => void;
}

export interface Controlled {
  readonly sources: readonly FoundSource[];
  /** The files that each source read at the time. */
  readonly filesBySource: ReadonlyMap<Source, readonly string[]>;
  readonly leftOut: readonly LeftOut[];
  /** The files of roots that nothing deploys. They are manifests of their own as well. */
  readonly appliedByHand: readonly string[];
  readonly live: readonly LiveDefinitions[];
  /** Those of the search's files that hold a definition. A search of only these finds the same. */
  readonly definingFiles: readonly string[];
}

/** It remembers files and builds from one search to the next. Tell it which files have changed. */
export class ControlledFinder {
  private readonly definitionFiles = new DefinitionFiles();
  private readonly memory = new BuildMemory();
  private overlays: OverlayIndex | undefined;

  forget(change: DiskChange): void {
    this.memory.forget(change.paths);
    this.overlays = this.overlays?.afterChangeOnDisk(change);
  }

  async find(search: Search): Promise<Controlled> {
    const { repository, config, reader, tools } = search;
    const live = await listDefinitions(reader);
    const onCluster = live.flatMap(({ objects }) => objects).map(liveDefinition);
    const inFiles = this.definitionFiles.in(repository.disk, search.files);
    const catalog = new Catalog(repository, inFiles);
    // A stated root may show more sources to be this repository, so it comes first.
    const stated = await statedIn(search, onCluster, inFiles, catalog);
    const ours = pointingHere(await resolveAll(onCluster, catalog, reader));
    const lacking = live.filter(({ resource, isUnasked }) => search.needsController && !resource && !isUnasked);
    const written = (await resolveAll(inFiles, catalog, reader)).filter(
      (one) => !lacking.some(({ controller }) => controller === one.controller),
    );
    if (ours.length + written.length + stated.length > 0) search.onBuilding?.();

    const isRoot = (child: Definition): boolean =>
      !ours.some(
        ({ controller, definition }) => definition !== child && controller.hasDeployed(definition.value, child.value),
      );
    const byHand = await handAppliedDefinitions(
      repository.disk,
      onCluster.filter(isRoot),
      written,
      [...ours, ...written],
      (this.overlays ??= new OverlayIndex(repository.disk, [repository.root])),
      tools,
    );
    const walk = new DefinitionWalk(catalog, this.memory, search);
    await walk.follow([
      ...stated,
      ...byHand.map((definition) => ({
        definition,
        why: "A file in this repository defines it, and that definition is also on the cluster.",
      })),
      ...ours.filter(({ definition }) => isRoot(definition)).map(fromCluster),
    ]);
    // Its parent failed to build, or has dropped it. Until it is deleted, it goes on deploying.
    await walk.follow(ours.filter(({ paths }) => paths.some((path) => repository.disk.stat(path))).map(fromCluster));
    const { roots, doubt } = rootsInFiles(written, live, walk.reached);
    await walk.follow(roots);

    // Only now does the catalog hold everything that the definitions refer to.
    const reached = await resolveAll(
      Array.from(walk.reached.values(), ({ definition }) => definition),
      catalog,
      reader,
    );
    const included = reached.filter(
      ({ paths }) => paths.length === 0 || !paths.every((path) => config.isExcluded(path)),
    );
    const sources = included.flatMap((one) => (isSource(one.source) ? [foundSource(one, one.source, walk)] : []));
    return {
      sources,
      filesBySource: new Map(sources.map(({ source }) => [source, source.files()])),
      leftOut: [
        ...included.flatMap((one) => (isSource(one.source) ? [] : [leftOutOf(one, one.source.reason)])),
        ...describeUnreached(unreachedAmong(written, reached), doubt, repository.root, reader.origin.context),
        ...(doubt === undefined ? describeUnlisted(live, reached) : []),
      ],
      appliedByHand: reached.flatMap(({ definition }) =>
        inFiles.includes(definition) || byHand.includes(definition) ? definition.files() : [],
      ),
      live,
      definingFiles: [...new Set(inFiles.map(fileOf))],
    };
  }
}

function resolveAll(definitions: readonly Definition[], catalog: Catalog, reader: ClusterReader): Promise<Resolved[]> {
  const resolving = definitions.flatMap((definition) => {
    const controller = controllerOf(definition.value);
    return (
      controller?.resolve(definition, catalog, reader).then((found) => ({ ...found, definition, controller })) ?? []
    );
  });
  return Promise.all(resolving);
}

function pointingHere(resolved: readonly Resolved[]): Resolved[] {
  return resolved.filter(({ paths }) => paths.length > 0);
}

async function statedIn(
  { config, reader }: Search,
  onCluster: readonly Definition[],
  inFiles: readonly Definition[],
  catalog: Catalog,
): Promise<Reached[]> {
  const { context } = reader.origin;
  const entries = config.entries.filter(({ statement }) => (statement.context ?? context) === context);
  if (entries.length === 0) return [];
  const ours = pointingHere(await resolveAll(onCluster, catalog, reader)).map(({ definition }) => definition);
  const candidates = [...ours, ...onCluster.filter(hasSourceOfUnknownOrigin)];
  return entries.flatMap((entry) => statedRoots(entry, candidates, inFiles, catalog));
}

function fromCluster({ definition }: Resolved): Reached {
  return { definition, why: "It is on the cluster, and points at this repository." };
}

function foundSource({ controller, definition }: Resolved, source: Source, { reached }: DefinitionWalk): FoundSource {
  const { value } = definition;
  const why = reached.get(keyOf(value))?.why ?? "";
  return { kind: controller.kind, name: qualifiedName(value), source, why, definitionFiles: definition.files() };
}

function leftOutOf(resolved: Resolved, reason: string): LeftOut {
  const { controller, definition } = resolved;
  return { what: `the ${controller.title} ${qualifiedName(definition.value)}`, reason, paths: pathsOf(resolved) };
}
