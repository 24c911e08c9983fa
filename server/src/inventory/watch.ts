import type { Cluster } from "../cluster/cluster";
import { attempt, ClusterError } from "../cluster/failure";
import { ResourceWatch, type Revision } from "../cluster/watch/resource-watch";
import type { Timing } from "../cluster/watch/timing";
import { kindSchemaOf } from "../fields/kind-schema";
import { FREE_FORM, type MergeType } from "../fields/merge-type";
import { liveSecretFields } from "../sources/registry";
import { JobQueue } from "../system/jobs";
import { ChangeHistory, type Happening } from "./change-history";
import type { Scope } from "../cluster/scope";

/** What is to be said about the watch itself. */
export type WatchNews =
  | { readonly kind: "failed"; readonly failure: ClusterError }
  /** The first read has succeeded, after it failed at the start. */
  | { readonly kind: "started" }
  /** Whatever changed and changed back between that time and now has gone unseen. */
  | { readonly kind: "gap"; readonly since: number }
  | { readonly kind: "polling" }
  /** The type has no schema, so a list counts as one field. */
  | { readonly kind: "no-schema" };

export interface WatchListener {
  onHappening(happening: Happening, revision: Revision): void;
  onNews(news: WatchNews, scope: Scope): void;
}

/** Follows the objects of one scope until it is stopped, through restarts of the server and expired watches. */
export class ScopeWatch {
  private readonly watch: ResourceWatch;
  private toldFailure: ClusterError | undefined;
  private toldPolling = false;
  private hasRead = false;

  private constructor(
    cluster: Cluster,
    private readonly scope: Scope,
    timing: Timing,
    type: MergeType,
    private readonly listener: WatchListener,
  ) {
    const history = new ChangeHistory(cluster.clock);
    // Finding out what to hide may take a request, and the changes are still told in their order.
    const telling = new JobQueue();
    this.watch = new ResourceWatch(cluster, scope, timing, {
      hasRoom: () => true,
      onChange: () => this.tellNews(),
      onGap: (since) => {
        // Polling has a gap before every read, which is said once.
        if (!this.watch.isPolling || this.toldFailure) listener.onNews({ kind: "gap", since }, scope);
      },
      onRevision: (revision) =>
        telling.start(async () => {
          const versions = revision.before && revision.after ? [revision.before, revision.after] : [];
          const secret = await Promise.all(versions.map((live) => liveSecretFields(cluster, live, type)));
          for (const happening of history.record(revision, type, secret.flat()))
            listener.onHappening(happening, revision);
        }),
    });
  }

  /** Resolves after the first attempt to read. If that fails, the watch keeps trying. */
  static async start(cluster: Cluster, scope: Scope, timing: Timing, listener: WatchListener): Promise<ScopeWatch> {
    const { apiVersion, kind } = scope.resource;
    const definitions = await attempt(cluster.definitions(apiVersion, kind));
    if (definitions instanceof ClusterError && definitions.affectsEverything) throw definitions;
    const schema = definitions instanceof ClusterError ? undefined : kindSchemaOf(definitions, apiVersion, kind);
    if (!schema) listener.onNews({ kind: "no-schema" }, scope);
    const started = new ScopeWatch(cluster, scope, timing, schema?.type ?? FREE_FORM, listener);
    await started.watch.ready;
    started.tellNews();
    return started;
  }

  /** How many objects there are. Undefined if they could not be read. */
  get size(): number | undefined {
    return this.watch.objects?.size;
  }

  stop(): void {
    this.watch.stop();
  }

  private tellNews(): void {
    const { watch, listener, scope } = this;
    const { failure } = watch;
    if (failure && failure.kind !== this.toldFailure?.kind) listener.onNews({ kind: "failed", failure }, scope);
    if (!failure && this.toldFailure && !this.hasRead) listener.onNews({ kind: "started" }, scope);
    if (!failure && watch.isPolling && !this.toldPolling) listener.onNews({ kind: "polling" }, scope);
    this.toldFailure = failure;
    this.toldPolling = watch.isPolling && (this.toldPolling || !failure);
    this.hasRead = watch.objects !== undefined;
  }
}
