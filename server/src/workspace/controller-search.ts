import { attempt } from "../cluster/failure";
import { listLabelled } from "../cluster/watch/listings";
import type { Controlled } from "../sources/gitops/find/controlled";
import { KeptSearch } from "../sources/gitops/find/kept-search";
import type { DiskChange } from "../sources/source-kind";
import { PathMap } from "../system/paths";
import type { ClusterConnection } from "./connection/connection";
import type { WorkspaceState } from "./state";

export interface SearchHost {
  state(): WorkspaceState;
  connection(): ClusterConnection;
  /** What Flux and Argo CD deploy is now something else. */
  onFound(controlled: readonly Controlled[] | "searching"): void;
}

/** Keeps track of what Flux and Argo CD deploy from the workspace. It searches only when asked, and one search at a time. */
export class ControllerSearch {
  private finders = new PathMap<KeptSearch>();
  private work: Promise<void> = Promise.resolve();
  private isCurrent = false;
  private isQueued = false;
  private hasSearched = false;
  private couldAsk = true;
  private found = summaryOf([]);

  constructor(private readonly host: SearchHost) {}

  /** Without an argument, anything may have changed, on the cluster too. */
  outdate(change: DiskChange = { paths: [], mayBeMore: true }): void {
    this.forget((finder) => finder.forget(change));
  }

  /** The definitions on the cluster may have changed, and the files have not. */
  outdateCluster(): void {
    this.forget((finder) => finder.forgetCluster());
  }

  /** The context or the settings are new, and the workspace has dropped what was found. */
  startOver(): void {
    this.finders = new PathMap();
    this.found = summaryOf([]);
    this.hasSearched = false;
    this.isCurrent = false;
  }

  /** The cluster has answered something, so a search that could not reach it is worth repeating. */
  clusterAnswered(): void {
    if (!this.couldAsk) this.outdateCluster();
  }

  /** Resolves once what was found is up to date. */
  async refresh(): Promise<void> {
    if (!this.isCurrent && !this.isQueued) {
      this.isQueued = true;
      this.work = this.work.then(() => this.search());
    }
    for (let awaited; awaited !== this.work;) await (awaited = this.work);
  }

  private forget(inFinder: (finder: KeptSearch) => void): void {
    this.isCurrent = false;
    // A build that is under way would otherwise be remembered with the old files.
    this.work = this.work.then(() => {
      for (const [, finder] of this.finders) inFinder(finder);
    });
  }

  private async search(): Promise<void> {
    this.isQueued = false;
    this.isCurrent = true;
    const { finders } = this;
    const { finder, tools } = this.host.state();
    if (finder.roots.length === 0) return;
    const connection = this.host.connection();
    if (connection.destination.kind !== "cluster" && connection.destination.kind !== "snapshot") return;
    const onBuilding = (): void => {
      if (this.hasSearched || finders !== this.finders) return;
      this.found = "searching";
      this.host.onFound("searching");
    };
    const searches = Array.from(finder.configs(), ([root, config]) => {
      const inRoot = finders.get(root) ?? new KeptSearch(root);
      finders.set(root, inRoot);
      return inRoot.find({
        config,
        reader: connection.live ?? connection.reader,
        tools,
        needsController: true,
        onBuilding,
      });
    });
    // A file that vanishes during the search fails it, and the change on disk starts the next one.
    const controlled = await Promise.all(searches).catch(() => (this.hasSearched ? undefined : []));
    if (!controlled || finders !== this.finders) return;
    this.hasSearched = true;
    this.couldAsk = controlled.every(({ live }) => live.every(({ isUnasked }) => !isUnasked));
    await follow(controlled, connection);
    const summary = summaryOf(controlled);
    if (summary === this.found || finders !== this.finders) return;
    this.found = summary;
    this.host.onFound(controlled);
  }
}

/** Where a controller deploys this workspace, its definitions are watched for new and changed ones. */
async function follow(controlled: readonly Controlled[], { reader }: ClusterConnection): Promise<void> {
  const kinds = controlled
    .filter(({ sources, leftOut }) => sources.length + leftOut.length > 0)
    .flatMap(({ live }) => live)
    .flatMap(({ resource, incompleteBecause }) => (resource && incompleteBecause === undefined ? [resource] : []));
  await Promise.all(
    kinds.map((resource) =>
      attempt(listLabelled(reader, { resource, namespace: undefined, labelSelector: "", followsSpec: true })),
    ),
  );
}

function summaryOf(controlled: readonly Controlled[]): string {
  return JSON.stringify(
    controlled.flatMap(({ sources, leftOut, filesBySource }) => [
      ...sources.map(({ source }) => [source.id, filesBySource.get(source)]),
      ...leftOut,
    ]),
  );
}
