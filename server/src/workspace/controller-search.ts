import { attempt } from "../cluster/failure";
import { listLabelled } from "../cluster/listings";
import { PathMap } from "../sources/paths";
import { ControlledFinder, type Controlled } from "../sources/repository/controlled";
import { filesOfRepository, openRepository } from "../sources/repository/git";
import type { ClusterConnection } from "./connection";
import type { WorkspaceState } from "./state";

export interface SearchHost {
  state(): WorkspaceState;
  connection(): ClusterConnection;
  /** What Flux and Argo CD deploy is now something else. */
  onFound(controlled: readonly Controlled[] | "searching"): void;
}

/** Keeps track of what Flux and Argo CD deploy from the workspace. It searches only when asked, and one search at a time. */
export class ControllerSearch {
  private finders = new PathMap<ControlledFinder>();
  private work: Promise<void> = Promise.resolve();
  private isCurrent = false;
  private isQueued = false;
  private hasSearched = false;
  private couldAsk = true;
  private found = summaryOf([]);

  constructor(private readonly host: SearchHost) {}

  /** The files, or with none the cluster, have changed. */
  outdate(paths: readonly string[] = []): void {
    this.isCurrent = false;
    // A build that is under way would otherwise be remembered with the old files.
    this.work = this.work.then(() => {
      for (const [, finder] of this.finders) finder.forget(paths);
    });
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
    if (!this.couldAsk) this.isCurrent = false;
  }

  /** Resolves once what was found is up to date. */
  async refresh(): Promise<void> {
    if (!this.isCurrent && !this.isQueued) {
      this.isQueued = true;
      this.work = this.work.then(() => this.search());
    }
    for (let awaited; awaited !== this.work;) await (awaited = this.work);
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
    const searches = Array.from(finder.configs(), async ([root, config]) => {
      const repository = await openRepository(root, tools.env);
      const files = (await filesOfRepository(repository, tools.env)).filter((file) => !config.isExcluded(file));
      const inRoot = finders.get(root) ?? new ControlledFinder();
      finders.set(root, inRoot);
      return inRoot.find({
        repository,
        config,
        files,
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
    if (summaryOf(controlled) === this.found || finders !== this.finders) return;
    this.found = summaryOf(controlled);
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
    controlled.flatMap(({ sources, leftOut }) => [
      ...sources.map(({ source }) => [source.id, source.files()]),
      ...leftOut,
    ]),
  );
}
