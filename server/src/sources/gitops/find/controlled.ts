// Finds what Flux and Argo CD deploy from a repository to one cluster.
import { basename } from "node:path";
import { once } from "../../../base/memo";
import type { ClusterReader, Resource } from "../../../cluster/reader";
import { qualifiedName } from "../../../fields/identity";
import type { Files } from "../../../system/files";
import { coveredBy, isInside, PathMap } from "../../../system/paths";
import { CONFIG_NAME, type Declaration } from "../../declaration";
import { KUSTOMIZATION_NAMES } from "../../kustomize/kustomization";
import { OverlayIndex } from "../../kustomize/overlay-index";
import type { Definition, Source, Statement } from "../../source";
import { hasManifestExtension, readSourceFile } from "../../source-file";
import type { DiskChange, FoundSource, LeftOut } from "../../source-kind";
import { uncheckedFrom } from "../../unchecked";
import { Catalog, type Surroundings } from "../catalog";
import { isSource, type NoSource } from "../controller";
import { keyOf, liveDefinition } from "../definition";
import { BuildMemory } from "./build-memory";
import { DefinitionFiles, MENTIONS_CONTROLLER } from "./definition-files";
import { DefinitionWalk, type Reached, type WalkOptions } from "./definition-walk";
import type { Focus } from "./focus";
import { handAppliedDefinitions } from "./hand-applied";
import { controllerOf, listDefinitions, type LiveDefinitions } from "./live-definitions";
import { hasSourceOfUnknownOrigin, pathsOf, rootsInFiles, statedRoots, type Resolved } from "./roots";
import { describeUnlisted, describeUnreached, unreachedAmong } from "./unreached";

/** A repository, and one cluster that it may be deployed to. */
export interface Search extends WalkOptions, Surroundings {
  readonly declarations: readonly Declaration[];
  readonly isExcluded: (path: string) => boolean;
  /** What to say about each source that is found. */
  readonly stated?: Statement;
  readonly files: readonly string[];
  /** With this, a file's definition counts only if the cluster has its controller. */
  readonly needsController?: boolean;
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
  /** The sources that each file is worth checking through. */
  readonly sourcesByFile: () => PathMap<Source[]>;
  /** The kinds of definition that deploy this repository, as far as all of a kind can be listed. */
  readonly definitionKinds: readonly Resource[];
  /** Whether a list of definitions failed for a reason that may pass. */
  readonly isIncomplete: boolean;
  readonly usedAsDestination: ReadonlySet<Declaration>;
}

/** An answer, with what tells whether it still holds. */
interface LastSearch {
  readonly found: Controlled;
  readonly files: readonly string[];
  /** Set where it holds only for this focus. */
  readonly focus: Focus | undefined;
  readonly isInUse: (path: string) => boolean;
  /** Whether the file went into a definition, or into a build that was searched for some. */
  readonly isBuilt: (path: string) => boolean;
}

type Resolver = (definitions: readonly Definition[]) => Promise<Resolved[]>;

/** These decide what the files around them mean. */
const SHAPING_NAMES = [...KUSTOMIZATION_NAMES, "Chart.yaml", ".sourceignore", CONFIG_NAME];

/** It remembers files, builds and its last answer, and searches again only as far as the changes require. */
export class ControlledFinder {
  private readonly definitionFiles = new DefinitionFiles();
  private readonly memory = new BuildMemory();
  private overlays: OverlayIndex | undefined;
  /** They wait for the next search, since a build that is under way would be remembered with the old files. */
  private readonly changes: DiskChange[] = [];
  private readonly edits: string[] = [];
  /** What the cluster last listed, until that may have changed. */
  private live: Promise<LiveDefinitions[]> | undefined;
  private last: LastSearch | undefined;

  changed(change: DiskChange): void {
    this.changes.push(change);
  }

  /** The unsaved text of these files has changed. */
  edited(paths: readonly string[]): void {
    this.edits.push(...paths);
  }

  clusterChanged(): void {
    this.live = undefined;
  }

  async find(search: Search): Promise<Controlled> {
    const { last } = this;
    const { files, focus, repository } = search;
    const [changes, edits] = [this.changes.splice(0), this.edits.splice(0)];
    const saved = changes.flatMap(({ paths }) => paths);
    const change = { paths: [...saved, ...edits], mayBeMore: changes.some(({ mayBeMore }) => mayBeMore) };
    const mayDefine = (path: string): boolean =>
      SHAPING_NAMES.includes(basename(path)) ||
      this.definitionFiles.holdsAny(path) ||
      (hasManifestExtension(path) && MENTIONS_CONTROLLER.test(readSourceFile(repository.disk, path).text));
    const isCurrent =
      last?.files === files && !change.mayBeMore && !saved.some((path) => last.isInUse(path) || mayDefine(path));
    const hasNews = edits.some((path) => last?.isBuilt(path) === true || mayDefine(path));
    if (change.paths.length > 0 || change.mayBeMore) {
      this.memory.forget(change.paths, changes.length > 0);
      this.definitionFiles.forget(change);
    }
    if (changes.length > 0) this.overlays = this.overlays?.afterChangeOnDisk({ ...change, paths: saved });
    if (!isCurrent) this.clusterChanged();
    if (last && this.live && !hasNews && (last.focus ?? focus) === focus) return last.found;
    this.last = undefined;
    this.last = await this.search(search);
    return this.last.found;
  }

  private async search(search: Search): Promise<LastSearch> {
    const { repository, isExcluded, focus, reader, tools } = search;
    const { disk } = repository;
    const withStatement = (source: Source): Source => (search.stated ? { stated: search.stated, ...source } : source);
    const live = await (this.live ??= listDefinitions(reader));
    const onCluster = live.flatMap(({ objects }) => objects).map(liveDefinition);
    const inFiles = this.definitionFiles.in(disk, search.files);
    const catalog = new Catalog(search, inFiles);
    const resolveAll: Resolver = (definitions) => resolveIn(definitions, catalog, reader, this.memory);
    // A stated root may show more sources to be this repository, so it comes first.
    const stated = await statedIn(search, onCluster, inFiles, catalog, resolveAll);
    const ours = pointingHere(await resolveAll(onCluster));
    const lacking = live.filter(({ resource, isUnasked }) => search.needsController && !resource && !isUnasked);
    const written = (await resolveAll(inFiles)).filter(
      (one) => !lacking.some(({ controller }) => controller === one.controller),
    );
    if (ours.length + written.length + stated.length > 0) search.onBuilding?.();

    const isRoot = (child: Definition): boolean =>
      !ours.some(
        ({ controller, definition }) => definition !== child && controller.hasDeployed(definition.value, child.value),
      );
    const byHand = await handAppliedDefinitions(
      disk,
      onCluster.filter(isRoot),
      written,
      [...ours, ...written],
      (this.overlays ??= new OverlayIndex(disk, [repository.root])),
      tools,
    );
    const walk = new DefinitionWalk(catalog, this.memory, {
      reader,
      tools,
      focus: focus && { ...focus, isTouched: (source) => focus.isTouched(withStatement(source)) },
    });
    await walk.follow([
      ...stated,
      ...byHand.map((definition) => ({
        definition,
        why: "A file in this repository defines it, and that definition is also on the cluster.",
      })),
      ...ours.filter(({ definition }) => isRoot(definition)).map(fromCluster),
    ]);
    // Its parent failed to build, or has dropped it. Until it is deleted, it goes on deploying.
    await walk.follow(ours.filter(({ paths }) => paths.some((path) => disk.stat(path))).map(fromCluster));
    const { roots, doubt } = rootsInFiles(written, live, walk.reached);
    await walk.follow(roots);

    // Only now does the catalog hold everything that the definitions refer to.
    const reached = await resolveAll(Array.from(walk.reached.values(), ({ definition }) => definition));
    const included = reached.filter(({ paths }) => paths.length === 0 || !paths.every((path) => isExcluded(path)));
    const built = included.flatMap((one) =>
      isSource(one.source) ? { ...one, source: withStatement(one.source) } : [],
    );
    const filesBySource = new Map(built.map(({ source, files }) => [source, files()]));
    const leftOut = [
      ...included.flatMap((one) => (isSource(one.source) ? [] : [leftOutOf(one, one.source)])),
      ...walk.gaps.map((gap): LeftOut => ({ ...gap, paths: [], concernsAll: true })),
      ...Array.from(catalog.failures, ([what, failure]): LeftOut => ({
        ...uncheckedFrom(failure, what),
        paths: [],
        concernsAll: true,
      })),
      ...describeUnreached(unreachedAmong(written, reached), doubt, repository.root, reader.origin.context),
      ...(doubt === undefined ? describeUnlisted(live) : []),
    ];
    const listed = live.flatMap(({ resource, incompleteBecause }) =>
      incompleteBecause === undefined ? (resource ?? []) : [],
    );
    const found: Controlled = {
      sources: built.map((one) => foundSource(one, one.source, walk)),
      filesBySource,
      leftOut,
      appliedByHand: reached.flatMap(({ definition }) =>
        inFiles.includes(definition) || byHand.includes(definition) ? definition.files() : [],
      ),
      sourcesByFile: once(() => byFile(disk, built, filesBySource)),
      definitionKinds: built.length + leftOut.length > 0 ? listed : [],
      usedAsDestination: catalog.usedAsDestination,
      isIncomplete: live.some(({ mayPass }) => mayPass) || leftOut.some(({ cause }) => cause === "request"),
    };
    const inUse = [
      ...[...filesBySource].flatMap(([source, files]) => [source.path, ...files]),
      ...leftOut.flatMap(({ paths }) => paths),
    ];
    return {
      found,
      files: search.files,
      focus: walk.isPartial ? focus : undefined,
      isInUse: coveredBy(inUse),
      isBuilt: coveredBy([...walk.filesOfBuilds, ...reached.flatMap(({ definition }) => definition.files())]),
    };
  }
}

function byFile(
  disk: Files,
  built: readonly (Resolved & { readonly source: Source })[],
  filesBySource: Controlled["filesBySource"],
): PathMap<Source[]> {
  const sources = new PathMap<Source[]>();
  for (const { source, definition } of built) {
    // A kustomization that only lists the definition says nothing about its objects, and may list hundreds.
    const onlyLists = (file: string): boolean =>
      KUSTOMIZATION_NAMES.includes(basename(file)) &&
      definition.files().includes(file) &&
      !isInside(file, source.path) &&
      !/patch|Generator/.test(readSourceFile(disk, file).text);
    for (const file of filesBySource.get(source) ?? [])
      if (!onlyLists(file)) sources.set(file, [...(sources.get(file) ?? []), source]);
  }
  return sources;
}

async function resolveIn(
  definitions: readonly Definition[],
  catalog: Catalog,
  reader: ClusterReader,
  memory: BuildMemory,
): Promise<Resolved[]> {
  const resolving = definitions.map(async (definition): Promise<Resolved[]> => {
    const controller = controllerOf(definition.value);
    if (!controller) return [];
    const { paths, source } = await controller.resolve(definition, catalog, reader);
    return [{ paths, source, definition, controller, files: () => (isSource(source) ? memory.filesOf(source) : []) }];
  });
  return (await Promise.all(resolving)).flat();
}

function pointingHere(resolved: readonly Resolved[]): Resolved[] {
  return resolved.filter(({ paths }) => paths.length > 0);
}

async function statedIn(
  { declarations, reader }: Search,
  onCluster: readonly Definition[],
  inFiles: readonly Definition[],
  catalog: Catalog,
  resolveAll: Resolver,
): Promise<Reached[]> {
  const { context } = reader.origin;
  const entries = declarations.filter(({ statement }) => (statement.context ?? context) === context);
  if (entries.length === 0) return [];
  const ours = pointingHere(await resolveAll(onCluster)).map(({ definition }) => definition);
  const candidates = [...ours, ...onCluster.filter(hasSourceOfUnknownOrigin)];
  return entries.flatMap((entry) => statedRoots(entry, candidates, inFiles, catalog));
}

function fromCluster({ definition }: Resolved): Reached {
  return { definition, why: "It is on the cluster, and points at this repository." };
}

function foundSource({ controller, definition }: Resolved, source: Source, { reached }: DefinitionWalk): FoundSource {
  const { value } = definition;
  const why = reached.get(keyOf(value))?.why ?? "";
  return { kind: controller.kind, name: qualifiedName(value), source, why };
}

function leftOutOf(resolved: Resolved, noSource: NoSource): LeftOut {
  const { controller, definition, paths } = resolved;
  const [name, file] = [qualifiedName(definition.value), definition.place()?.file];
  const label = `${controller.title} ${name}`;
  const of = { path: file ?? paths[0] ?? label, name, label: () => label };
  return {
    ...noSource,
    cause: "not-at-hand",
    what: `the ${label}`,
    of,
    paths: pathsOf(resolved),
    changesWith: definition.files(),
  };
}
