import type { Cluster } from "../../cluster/cluster";
import { ClusterError } from "../../cluster/failure";
import { shortContextName } from "../../cluster/kubeconfig/context-names";
import { noCluster, readerOrReason, type ClusterReader } from "../../cluster/reader";
import { openSnapshot } from "../../cluster/snapshots/snapshot";
import { WatchedCluster } from "../../cluster/watch/watched-cluster";
import type { Environment } from "../environment";
import type { Destination } from "./destination";
import { FactStore } from "./fact-store";
import { WriteAccess } from "./write-access";

export interface ClusterEvents {
  readonly onFacts: () => void;
  /** A deployer's records have changed, as when a release is installed or upgraded. */
  readonly onDeploys: () => void;
  readonly onPluginOutput: (text: string) => void;
}

/**
 * One destination with everything that was read from it. Another context gets another connection, so a late answer
 * from the old context is never shown.
 */
export class ClusterConnection {
  readonly reader: ClusterReader;
  /** The cluster itself, for dry runs and writes. */
  readonly live: Cluster | undefined;
  readonly facts: FactStore;
  readonly access: WriteAccess;
  /** The context's name for where there is little room. */
  readonly shortName: string;
  /** Stops the work that is bound to this context. */
  readonly closing = new AbortController();

  constructor(
    readonly destination: Destination,
    /** Tells it from the workspace's other connections. */
    readonly serial: number,
    environment: Environment,
    { onFacts, onDeploys, onPluginOutput }: ClusterEvents,
  ) {
    if (destination.kind === "cluster") {
      this.live = environment.openCluster(destination.context, onPluginOutput);
      this.reader = new WatchedCluster(
        this.live,
        () => this.facts.refreshSoon(),
        environment.timing,
        onDeploys,
        (revision) => this.facts.record(revision),
      );
    } else if (destination.kind === "snapshot") this.reader = readerOrReason(() => openSnapshot(destination.file));
    else {
      const { error, context } = destination;
      this.reader = noCluster(error, context && { context: context.name, namespace: context.namespace });
    }
    this.facts = new FactStore(this.reader, environment.clock, onFacts, (facts) => this.access.prepare(facts));
    this.access = new WriteAccess(this.live, onFacts);
    this.shortName = shortContextName(this.reader.origin.context, destination.contextNames ?? []);
  }

  /** The cluster, or the reason why there is none. */
  requireLive(): Cluster {
    if (this.live) return this.live;
    if ("error" in this.destination) throw this.destination.error;
    throw new ClusterError(
      "no-cluster",
      "This file is checked against a snapshot, but this command needs a cluster. Clear fieldwise.snapshot, or open a manifest of your own.",
    );
  }

  /** The same, through the watches. */
  readonly requireWatched = (): ClusterReader => {
    this.requireLive();
    return this.reader;
  };

  close(): void {
    this.closing.abort();
    this.facts.close();
    if (this.reader instanceof WatchedCluster) this.reader.close();
  }
}
