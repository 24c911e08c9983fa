import { unwatchFile, watchFile } from "node:fs";
import type { Environment } from "../environment";
import type { Settings } from "../settings";
import { ClusterConnection, type ClusterEvents } from "./connection";
import { destinationOf, snapshotDestination, type Destination } from "./destination";

const FILE_POLL_MS = 1000;

export interface ConnectionEvents extends ClusterEvents {
  /** The current connection was replaced by another. */
  readonly onReplaced: () => void;
}

/** Keeps the current connection in step with the settings and the kubeconfig. Nothing is read until a connection is asked for. */
export class Connections {
  private current: ClusterConnection | undefined;
  private example: ClusterConnection | undefined;
  private opened = 0;
  private watchedFiles: readonly string[] = [];
  private cancelSecondLook: (() => void) | undefined;
  private readonly approved = new Set<string>();

  constructor(
    private readonly environment: Environment,
    private readonly root: () => string,
    private readonly settings: () => Settings,
    private readonly events: ConnectionEvents,
  ) {}

  for(uri?: string): ClusterConnection {
    const { example } = this.settings();
    if (example && example.uri === uri) return (this.example ??= this.open(snapshotDestination(example.snapshot)));
    return (this.current ??= this.open(this.destination()));
  }

  /** Looks at the settings and the kubeconfig again. */
  readonly review = (): void => {
    if (!this.current) return;
    const destination = this.destination();
    if (destination.key === this.current.destination.key) {
      if (destination.kind === "cluster") this.current.live?.useCredentialsOf?.(destination.context);
      return;
    }
    this.current.close();
    this.current = this.open(destination);
    this.events.onReplaced();
  };

  /** A tool that rewrites a kubeconfig may empty it first, so one that has become unusable gets a second look. */
  private readonly fileChanged = (): void => {
    this.cancelSecondLook?.();
    if (this.destination().kind !== "none") this.review();
    else this.cancelSecondLook = this.environment.clock.after(FILE_POLL_MS, this.review);
  };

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
    this.cancelSecondLook?.();
    this.current?.close();
    this.example?.close();
    this.watch([]);
  }

  private destination(): Destination {
    const destination = destinationOf(this.settings(), this.root(), this.environment.env, this.approved);
    this.watch(destination.files);
    return destination;
  }

  /** Polling sees a file that is created later or replaced by a rename, as kubectl does it. */
  private watch(files: readonly string[]): void {
    for (const file of this.watchedFiles) if (!files.includes(file)) unwatchFile(file, this.fileChanged);
    for (const file of files)
      if (!this.watchedFiles.includes(file))
        watchFile(file, { interval: FILE_POLL_MS, persistent: false }, this.fileChanged);
    this.watchedFiles = files;
  }

  private open(destination: Destination): ClusterConnection {
    return new ClusterConnection(destination, ++this.opened, this.environment, this.events);
  }
}
