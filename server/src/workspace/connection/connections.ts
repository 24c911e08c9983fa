import { quoted } from "../../base/wording";
import { SYSTEM_CLOCK } from "../../system/clock";
import { Debouncer } from "../../system/debouncer";
import { log } from "../../system/log";
import type { Environment } from "../environment";
import { FilePoller, POLL_MS } from "../file-poller";
import type { Settings } from "../settings";
import { ClusterConnection, type ClusterEvents } from "./connection";
import { destinationOf, snapshotDestination, type Destination } from "./destination";

export interface ConnectionEvents extends ClusterEvents {
  /** The current connection was replaced by another. */
  readonly onReplaced: () => void;
}

/** Keeps the current connection in step with the settings and the kubeconfig. Nothing is read until a connection is asked for. */
export class Connections {
  private current: ClusterConnection | undefined;
  private example: ClusterConnection | undefined;
  private opened = 0;
  private readonly poller: FilePoller;
  private readonly secondLook: Debouncer;
  private readonly approved = new Set<string>();

  constructor(
    private readonly environment: Environment,
    private readonly root: () => string,
    private readonly settings: () => Settings,
    private readonly events: ConnectionEvents,
  ) {
    this.poller = new FilePoller(SYSTEM_CLOCK, () => this.fileChanged());
    this.secondLook = new Debouncer(environment.clock, POLL_MS, () => this.review());
  }

  for(uri?: string): ClusterConnection {
    const { example } = this.settings();
    if (example && example.uri === uri) return (this.example ??= this.open(snapshotDestination(example.snapshot)));
    return (this.current ??= this.open(this.destination()));
  }

  /** Whether the settings and the kubeconfig still lead to this connection. */
  isCurrent(connection: ClusterConnection, uri?: string): boolean {
    this.review();
    return this.for(uri) === connection;
  }

  /** Looks at the settings and the kubeconfig again. */
  review(): void {
    if (!this.current) return;
    const destination = this.destination();
    if (destination.key === this.current.destination.key) {
      if (destination.kind === "cluster") this.current.live?.useCredentialsOf?.(destination.context);
      return;
    }
    this.current.close();
    this.current = this.open(destination);
    this.events.onReplaced();
  }

  /** A tool that rewrites a kubeconfig may empty it first, so one that has become unusable gets a second look. */
  private fileChanged(): void {
    this.secondLook.cancel();
    if (this.destination().kind !== "none") this.review();
    else this.secondLook.soon();
  }

  /** Allows the current context's credential program to run. */
  approve(): void {
    const { destination } = this.for();
    if (destination.kind === "waiting") this.approved.add(destination.approval);
    this.review();
  }

  /** Ends the watches on deployers' records. */
  stopFollowingDeploys(): void {
    this.current?.reader.listings?.clear();
  }

  close(): void {
    this.secondLook.cancel();
    this.current?.close();
    this.example?.close();
    this.poller.stop();
  }

  private destination(): Destination {
    const destination = destinationOf(this.settings(), this.root(), this.environment.env, this.approved);
    this.poller.watch(destination.files);
    return destination;
  }

  private open(destination: Destination): ClusterConnection {
    log(`Answers now come from: ${describeDestination(destination)}`);
    return new ClusterConnection(destination, ++this.opened, this.environment, this.events);
  }
}

function describeDestination(destination: Destination): string {
  if ("error" in destination) return `nowhere. ${destination.error.message}`;
  return destination.kind === "snapshot" ? destination.file : `the context ${quoted(destination.context.name)}`;
}
