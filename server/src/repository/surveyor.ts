import type { Json } from "../base/json";
import { cached, perObject } from "../base/memo";
import type { ClusterError } from "../cluster/failure";
import type { ClusterReader } from "../cluster/reader";
import type { Tools } from "../sources/program";
import {
  ControlledFinder,
  DECLARABLE,
  definedWithoutBuilding,
  openRepository,
  type Controlled,
  type Repository,
  type Search,
} from "../sources/registry";
import type { DiskChange } from "../sources/source-kind";
import type { Files } from "../system/files";
import { isInside } from "../system/paths";
import type { Config } from "./config";
import { Listing } from "./listing";

export interface Clusters {
  readonly usual: ClusterReader;
  /** The namespace that the user chose for objects that name none. */
  readonly namespace: string | undefined;
  /** Undefined for a context that is to be left out. */
  readerFor(context: string): ClusterReader | undefined;
  /** Set where the clusters that definitions deploy to may be opened. */
  readonly contextOf?: (server: string) => string | undefined;
  /** Set where there is no cluster to ask, so that nothing is worth searching for. */
  readonly whyNone?: ClusterError;
}

export interface IndexOptions {
  /** Each stands for the repository around it. */
  readonly folders: readonly string[];
  readonly disk: Files;
  readonly tools: Tools;
  /** The value of the `sources` setting. Its paths count from the folders. */
  readonly setting?: Json;
  /** An untrusted workspace runs no program, and has no say in how it is checked. */
  readonly isUntrusted?: boolean;
  /** With this, a file's definition counts only if the cluster has its controller. Set it where a write may follow. */
  readonly needsController?: boolean;
  /** With this, only the sources of the files that are asked about are searched for, until all are asked for. */
  readonly isLazy?: boolean;
  readonly clusters: () => Clusters;
  /** Called when the first search for controllers begins to build, and when any search has a new answer. */
  readonly onSearch?: () => void;
}

/** Lists one repository, and searches it for what Flux and Argo CD deploy. It repeats only what a change requires. */
export class Surveyor {
  readonly listing: Listing;
  private readonly finders = new Map<ClusterReader, ControlledFinder>();
  private repository: Promise<Repository> | undefined;
  private readonly untrustedSearch = perObject((files: readonly string[]) =>
    definedWithoutBuilding(this.options.disk, this.root, files),
  );

  constructor(
    readonly root: string,
    private readonly options: IndexOptions,
  ) {
    this.listing = new Listing(options.disk, root, options.isUntrusted ? undefined : options.tools.env);
  }

  changed(change: DiskChange): void {
    this.listing.changed(change);
    if (change.mayBeMore) this.repository = undefined;
    for (const finder of this.finders.values()) finder.changed(change);
  }

  edited(paths: readonly string[]): void {
    for (const finder of this.finders.values()) finder.edited(paths);
  }

  clusterChanged(): void {
    for (const finder of this.finders.values()) finder.clusterChanged();
  }

  /** The first search is that of the usual context. */
  async look(
    configs: readonly Config[],
    search: Pick<Search, "focus" | "onBuilding">,
  ): Promise<{ files: readonly string[]; searches: Controlled[] }> {
    const { disk, tools, isUntrusted, needsController } = this.options;
    const clusters = this.options.clusters();
    const isExcluded = (path: string): boolean => configs.some((config) => config.isExcluded(path));
    const listing = this.listing.files(isExcluded);
    if (isUntrusted) return listing.then((files) => ({ files, searches: this.untrustedSearch(files) }));
    if (clusters.whyNone) return { files: await listing, searches: [] };
    const [files, repository] = await Promise.all([
      listing,
      (this.repository ??= openRepository(disk, this.root, tools.env)),
    ]);
    const declarations = configs
      .flatMap((config) => config.declarations)
      .filter(({ path }) => isInside(path, this.root));
    const elsewhere = declarations.filter(
      ({ kind, statement }) =>
        !DECLARABLE[kind]?.sourceOf && (readerOf(clusters, statement.context) ?? clusters.usual) !== clusters.usual,
    );
    const common = { ...search, repository, isExcluded, files, tools, needsController, contextOf: clusters.contextOf };
    const findIn = (
      reader: ClusterReader,
      own: Pick<Search, "declarations" | "elsewhere" | "stated">,
    ): Promise<Controlled> =>
      cached(this.finders, reader, () => new ControlledFinder()).find({ ...common, ...own, reader });
    const usual = await findIn(clusters.usual, { declarations, elsewhere });
    // A declaration may only name where a definition of the usual cluster deploys to.
    const roots = elsewhere.filter((one) => !usual.usedAsDestination.has(one));
    const others = Array.from(
      new Set(roots.flatMap(({ statement }) => readerOf(clusters, statement.context) ?? [])),
      (reader) =>
        findIn(reader, {
          declarations: declarations.filter((one) => !usual.usedAsDestination.has(one)),
          stated: { context: reader.origin.context },
        }),
    );
    return { files, searches: [usual, ...(await Promise.all(others))] };
  }
}

export function readerOf(clusters: Clusters, context: string | undefined): ClusterReader | undefined {
  return context === undefined || context === clusters.usual.origin.context
    ? clusters.usual
    : clusters.readerFor(context);
}
