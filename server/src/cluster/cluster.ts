import type { Json, JsonObject } from "../base/json";
import type { Clock } from "../system/clock";
import type { ContextConfig } from "./kubeconfig/kubeconfig";
import type { Permission, WriteVerb } from "./live/access-review";
import type { Discovery } from "./live/discovery";
import type { ClusterReader, Collection, ObjectRef } from "./reader";

export interface Paging {
  /** The most objects in one page. */
  readonly size?: number;
  /** If a page takes longer than this, the list fails with a CostlyList. */
  readonly patienceMs?: number;
}

export interface Page {
  readonly items: readonly JsonObject[];
  readonly resourceVersion: string;
  readonly remaining: number;
}

export interface WatchRequest {
  readonly collection: Collection;
  readonly selector: Readonly<Record<string, string>>;
  readonly resourceVersion: string;
  /** How long the server keeps the watch open. */
  readonly seconds: number;
  /** A stream that is still open after this long counts as dead. */
  readonly deadlineMs: number;
  readonly signal: AbortSignal;
}

export interface WriteOptions {
  readonly type: "apply" | "merge" | "strategic" | "json" | "create";
  readonly manager: string;
  readonly dryRun: boolean;
  readonly force?: boolean;
  /** The server then drops unknown fields with a warning, where it would refuse the write. */
  readonly lenient?: boolean;
}

export interface Reply {
  readonly body: JsonObject;
  readonly warnings: readonly string[];
}

/** A running API server, which unlike a snapshot can also be watched and written to. Methods reject with a ClusterError. */
export interface Cluster extends ClusterReader {
  readonly server: URL;
  /** Every pause between requests to this cluster is taken on this clock. */
  readonly clock: Clock;
  /** More than `resources` tells, and never from an earlier read once the cluster has stopped answering. */
  discover(): Promise<Discovery>;
  /** Looks for new or changed kinds, and forgets earlier failures to read them. */
  refreshKinds(expectNew?: boolean): Promise<void>;
  /** Reads one object at once, where `get` waits to see whether a list would be faster. */
  getOne(ref: ObjectRef): Promise<JsonObject | undefined>;
  pages(collection: Collection, selector?: Readonly<Record<string, string>>, paging?: Paging): AsyncIterable<Page>;
  /** Hands over each event, and resolves when the server ends the watch. */
  watch(request: WatchRequest, onEvent: (event: JsonObject) => void): Promise<void>;
  write(ref: ObjectRef, body: Json, options: WriteOptions): Promise<Reply>;
  permissionFor(verb: WriteVerb, collection: Collection): Promise<Permission>;
  /** Takes over the rotated token or certificate of a context that has the same `contextIdentity`. */
  useCredentialsOf?(context: ContextConfig): void;
  /** Starts the requests that every check needs, so that they are under way while files are read. */
  warmUp?(): void;
  close(): void;
}

export function isCluster(reader: ClusterReader): reader is Cluster {
  return "write" in reader;
}

/** Undefined for a snapshot, for the recording of one, and where there is no cluster. */
export function liveClusterOf(reader: ClusterReader & { readonly live?: Cluster }): Cluster | undefined {
  return isCluster(reader) ? reader : reader.live;
}
