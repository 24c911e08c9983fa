import { resolve } from "node:path";
import { ClusterError } from "../cluster/failure";
import {
  chooseContext,
  credentialProgram,
  kubeconfigFiles,
  loadKubeconfig,
  type ContextConfig,
} from "../cluster/kubeconfig";
import { LiveCluster } from "../cluster/live-cluster";
import { noCluster, readerOrReason } from "../cluster/no-cluster";
import type { ClusterReader } from "../cluster/reader";
import type { Timing } from "../cluster/resource-watch";
import { openSnapshot } from "../cluster/snapshot";
import { WatchedCluster } from "../cluster/watched-cluster";
import { statOf } from "../sources/disk";
import { FactStore } from "./fact-store";
import type { Settings } from "./messages";

/** What the language server takes from the world around it. */
export interface Environment {
  readonly env: NodeJS.ProcessEnv;
  readonly timing?: Timing;
  readonly requestTimeoutMs?: number;
}

/** Where answers should come from. Two destinations with one key are the same. */
export type Destination = { readonly key: string; readonly files: readonly string[] } & (
  | { readonly kind: "snapshot"; readonly file: string }
  | { readonly kind: "cluster"; readonly context: ContextConfig }
  | {
      readonly kind: "waiting";
      readonly context: ContextConfig;
      readonly approval: string;
      readonly error: ClusterError;
    }
  | { readonly kind: "none"; readonly error: ClusterError; readonly context?: ContextConfig }
);

export function snapshotDestination(file: string): Destination {
  return { kind: "snapshot", file, files: [file], key: `${file} ${statOf(file)?.mtimeMs ?? ""}` };
}

export function destinationOf(
  settings: Settings,
  root: string,
  env: NodeJS.ProcessEnv,
  approved: ReadonlySet<string>,
): Destination {
  if (settings.snapshot !== undefined) return snapshotDestination(resolve(root, settings.snapshot));
  const files = kubeconfigFiles(settings.kubeconfig, env);
  let context: ContextConfig;
  try {
    context = chooseContext(loadKubeconfig(files), settings.context);
  } catch (error) {
    if (error instanceof ClusterError) return { kind: "none", error, files, key: error.message };
    throw error;
  }
  const key = JSON.stringify(context);
  if (settings.connect === "never") {
    const error = new ClusterError(
      "no-cluster",
      'Fieldwise sends no request while fieldwise.connect is "never". Change that, or set fieldwise.snapshot.',
    );
    return { kind: "none", error, context, files, key: `never ${key}` };
  }
  const program = credentialProgram(context);
  const approval = JSON.stringify([context.name, program, context.user.values.exec]);
  if (program === undefined || settings.connect === "always" || approved.has(approval))
    return { kind: "cluster", context, files, key };
  const error = new ClusterError(
    "no-cluster",
    `The context "${context.name}" runs "${program}" to sign in, so Fieldwise waits for you. Click Connect, or set fieldwise.connect to "always".`,
  );
  return { kind: "waiting", context, approval, error, files, key: `waiting ${key}` };
}

/** One destination with everything read from it. A new context gets a new link, so a late answer has nowhere to show. */
export class ClusterConnection {
  readonly reader: ClusterReader;
  /** The cluster itself, for dry runs and writes. */
  readonly live: LiveCluster | undefined;
  readonly facts: FactStore;

  constructor(
    readonly destination: Destination,
    { env, timing, requestTimeoutMs }: Environment,
    onChange: () => void,
    onPluginOutput: (text: string) => void,
  ) {
    if (destination.kind === "cluster") {
      this.live = new LiveCluster(destination.context, { env, onPluginOutput, timeoutMs: requestTimeoutMs });
      this.reader = new WatchedCluster(this.live, () => this.facts.touch(), timing);
    } else if (destination.kind === "snapshot") this.reader = readerOrReason(() => openSnapshot(destination.file));
    else {
      const { error, context } = destination;
      this.reader = noCluster(error, context && { context: context.name, namespace: context.namespace });
    }
    this.facts = new FactStore(this.reader, onChange);
  }

  /** The cluster, or the reason why there is none. */
  requireLive(): LiveCluster {
    if (this.live) return this.live;
    if ("error" in this.destination) throw this.destination.error;
    throw new ClusterError(
      "no-cluster",
      "This file is checked against a snapshot, and that needs a cluster. Clear fieldwise.snapshot, or open a manifest of your own.",
    );
  }

  close(): void {
    this.facts.close();
    if (this.reader instanceof WatchedCluster) this.reader.close();
  }
}
