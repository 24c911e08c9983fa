// Finds what Flux and Argo CD deploy from a repository to one cluster.
import { dirname } from "node:path";
import type { ClusterReader } from "../../cluster/reader";
import { nameOf } from "../../cluster/reply-shapes";
import { listOf, quoted } from "../../fields/wording";
import { Catalog } from "../controllers/catalog";
import { isSource } from "../controllers/controller";
import { keyOf, liveDefinition, qualifiedName, type Definition } from "../controllers/definition";
import { displayPath, statOf } from "../disk";
import { FLUX_KUSTOMIZATION } from "../flux/kustomization";
import { pathKey, samePath } from "../paths";
import type { Tools } from "../source";
import { CONFIG_NAME, type Config } from "./config";
import { DefinitionFiles } from "./definition-files";
import { BuildMemory, DefinitionWalk } from "./definition-walk";
import type { FoundSource, LeftOut } from "./found";
import type { Repository } from "./git";
import { controllerOf, listDefinitions, type LiveDefinitions } from "./live-definitions";
import {
  fileOf,
  hasSourceOfUnknownOrigin,
  liveRoot,
  pathsOf,
  rootsAmong,
  rootsInFiles,
  statedRoots,
  withDescendants,
  type Resolved,
} from "./roots";

/** A repository, and one cluster that it may be deployed to. */
export interface Search {
  readonly repository: Repository;
  readonly config: Config;
  /** Those that are neither ignored nor excluded. */
  readonly files: readonly string[];
  readonly reader: ClusterReader;
  readonly tools: Tools;
  /** Called if there is something to build, which may take a while. */
  readonly onBuilding?: () => void;
}

export interface Controlled {
  readonly sources: readonly FoundSource[];
  readonly leftOut: readonly LeftOut[];
  /** The files of roots that nothing deploys. They are manifests of their own as well. */
  readonly appliedByHand: readonly string[];
  readonly live: readonly LiveDefinitions[];
}

/** It remembers files and builds from one search to the next. Tell it which files have changed. */
export class ControlledFinder {
  private readonly definitionFiles = new DefinitionFiles();
  private readonly memory = new BuildMemory();

  forget(paths: readonly string[]): void {
    this.memory.forget(paths);
  }

  async find(search: Search): Promise<Controlled> {
    const { repository, config, reader, tools } = search;
    const live = await listDefinitions(reader);
    const inFiles = this.definitionFiles.in(search.files);
    const catalog = new Catalog(repository, inFiles);
    const resolveAll = async (definitions: readonly Definition[]): Promise<Resolved[]> => {
      const resolving = definitions.flatMap((definition) => {
        const controller = controllerOf(definition.value);
        return (
          controller?.resolve(definition, catalog, reader).then((found) => ({ ...found, definition, controller })) ?? []
        );
      });
      return Promise.all(resolving);
    };
    const onCluster = live.flatMap(({ objects }) => objects).map(liveDefinition);
    const pointingHere = async (): Promise<Resolved[]> =>
      (await resolveAll(onCluster)).filter(({ paths }) => paths.length > 0);
    const entries = config.entries.filter(
      ({ statement }) => (statement.context ?? reader.origin.context) === reader.origin.context,
    );
    const candidates =
      entries.length === 0
        ? []
        : [
            ...(await pointingHere()).map(({ definition }) => definition),
            ...onCluster.filter(hasSourceOfUnknownOrigin),
          ];
    const stated = entries.flatMap((entry) => statedRoots(entry, candidates, inFiles, catalog));
    // A stated root may have shown more sources to be this repository.
    const [ours, written] = [await pointingHere(), await resolveAll(inFiles)];

    if (ours.length + written.length + stated.length > 0) search.onBuilding?.();
    const walk = new DefinitionWalk(catalog, reader, tools, this.memory);
    const parentOf = (child: Resolved): Resolved | undefined =>
      ours.find(
        (other) => other !== child && other.controller.hasDeployed(other.definition.value, child.definition.value),
      );
    await walk.follow([...stated, ...ours.filter((one) => !parentOf(one)).map((one) => liveRoot(one, written))]);
    // Its parent failed to build, or has dropped it. Until it is deleted, it goes on deploying.
    await walk.follow(ours.filter(({ paths }) => paths.some((path) => statOf(path))).map((one) => liveRoot(one, [])));
    const { roots, doubt } = rootsInFiles(written, live, walk.reached);
    await walk.follow(roots);

    // Only now does the catalog hold everything that the definitions refer to.
    const reached = await resolveAll(Array.from(walk.reached.values(), ({ definition }) => definition));
    const included = reached.filter(
      ({ paths }) => paths.length === 0 || !paths.every((path) => config.isExcluded(path)),
    );
    const sources = included.flatMap(({ controller, definition, source }) =>
      isSource(source)
        ? [
            {
              kind: controller.kind,
              name: qualifiedName(definition.value),
              source,
              why: walk.reached.get(keyOf(definition.value))?.why ?? "",
              definitionFiles: definition.files(),
            },
          ]
        : [],
    );
    const withoutSource = included.flatMap((one) => (isSource(one.source) ? [] : [leftOutOf(one, one.source.reason)]));
    const unreached = unreachedAmong(written, reached);
    const appliedByHand = reached
      .filter(({ definition }) => inFiles.includes(definition))
      .map(({ definition }) => fileOf(definition));
    return {
      sources,
      leftOut: [...withoutSource, ...describeUnreached(unreached, doubt, search)],
      appliedByHand,
      live,
    };
  }
}

function leftOutOf(resolved: Resolved, reason: string): LeftOut {
  const { controller, definition } = resolved;
  return { what: `the ${controller.title} ${qualifiedName(definition.value)}`, reason, paths: pathsOf(resolved) };
}

/** The definitions in files that no deploy to this cluster reads. */
function unreachedAmong(written: readonly Resolved[], reached: readonly Resolved[]): Resolved[] {
  const built = new Set(
    reached.flatMap(({ source }) => (isSource(source) ? source.files() : [])).map((file) => pathKey(file)),
  );
  const definitions = new Set(reached.map(({ definition }) => definition));
  return written.filter(({ definition }) => !definitions.has(definition) && !built.has(pathKey(fileOf(definition))));
}

function describeUnreached(
  unreached: readonly Resolved[],
  doubt: string | undefined,
  { repository, reader }: Search,
): LeftOut[] {
  const roots = rootsAmong(unreached);
  const folderOf = ({ definition }: Resolved): string => dirname(fileOf(definition));
  const notHere = `Nothing that context ${quoted(reader.origin.context)} runs leads there, so it is switched off or meant for another cluster. To check it, use that context, or state its root in ${CONFIG_NAME}.`;
  return [...new Set(roots.map(folderOf))].map((folder) => {
    const inFolder = roots.filter((root) => folderOf(root) === folder);
    const names = [
      ...new Set(inFolder.map(({ controller, definition }) => `${controller.title} ${nameOf(definition.value)}`)),
    ];
    const shown = names.length > MAX_NAMED ? [...names.slice(0, MAX_NAMED), `${names.length - MAX_NAMED} more`] : names;
    // Beside the definitions of a cluster stand its other objects.
    const beside =
      samePath(folder, repository.root) || inFolder.every(({ controller }) => controller !== FLUX_KUSTOMIZATION)
        ? []
        : [folder];
    return {
      what: `what ${displayPath(folder, repository.root)} defines (${listOf(shown)})`,
      reason: doubt ?? notHere,
      definedIn: inFolder.map(({ definition }) => fileOf(definition)),
      paths: [
        ...beside,
        ...withDescendants(inFolder, unreached).flatMap((one) => [fileOf(one.definition), ...pathsOf(one)]),
      ],
      ...(doubt === undefined ? {} : { isFailure: true }),
    };
  });
}

const MAX_NAMED = 3;
