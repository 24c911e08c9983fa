import { objectAt, stringAt, type JsonObject } from "../../base/json";
import { nameOf, resourceVersionOf } from "../../fields/identity";
import { log, logStep } from "../../system/log";
import { collectionPath } from "../api-paths";
import type { Cluster } from "../cluster";
import { ClusterError, CostlyList, failedWith } from "../failure";
import { bytesOf, economicalPages, outweighs } from "../live/economical-list";
import type { Age, Collection, ObjectRef } from "../reader";
import { backOff, type Timing } from "./timing";
import { WatchPermit } from "./watch-permit";

/** What was read before a 403 is kept for this many of the longest pauses. After that, the right is really gone. */
const FORBIDDEN_PAUSES = 4;
/** A list that was too large or too slow is tried again after this many of the longest pauses. */
const COSTLY_PAUSES = 20;

/** One object if it has a name, else the collection, or those of its objects that have some labels. */
export type WatchScope = Collection & { readonly name?: string; readonly labelSelector?: string };

export interface WatchOwner {
  /** Whether one more watch may be opened. */
  readonly hasRoom: () => boolean;
  readonly onChange: () => void;
  /** The names that matter, if not all do. A list that costs more than reading these one by one is then given up. */
  readonly wanted?: () => ReadonlySet<string> | undefined;
  /** Gets each version of each object after the first read, in order. */
  readonly onRevision?: (revision: Revision) => void;
  /** Everything was read afresh, so whatever changed and changed back since that time has gone unseen. */
  readonly onGap?: (since: number) => void;
}

/** One object before and after a write. It was created if there is no `before`, and deleted if there is no `after`. */
export interface Revision {
  readonly ref: ObjectRef;
  readonly before: JsonObject | undefined;
  readonly after: JsonObject | undefined;
  /** Whether a new read showed it, so that it may stand for several writes. */
  readonly afterGap: boolean;
}

interface Listing {
  readonly items: readonly JsonObject[];
  readonly resourceVersion?: string;
}

/** Keeps one object, or one whole collection, current: by a watch where that is allowed, else by polling. */
export class ResourceWatch {
  /** Settles after the first attempt to read. */
  readonly ready: Promise<void>;
  private readonly stopped = new AbortController();
  private readonly permit: WatchPermit;
  private byName: Map<string, JsonObject> | undefined;
  private lastFailure: ClusterError | undefined;
  /** A watch is `unproven` from any trouble until the next one has stayed open for a moment. */
  private mode: "watching" | "unproven" | "polling";
  private isStreaming = false;
  /** Where the next watch starts. Undefined if a new list must come first. */
  private resourceVersion: string | undefined;
  private readAt = 0;
  private forbiddenSince: number | undefined;
  private retries = 0;
  /** How much the objects that nobody wants have grown since the last list, in bytes. */
  private unrelatedGrowth = 0;

  constructor(
    private readonly cluster: Cluster,
    private readonly scope: WatchScope,
    private readonly timing: Timing,
    private readonly owner: WatchOwner,
  ) {
    this.permit = new WatchPermit(cluster.clock, timing);
    this.mode = owner.hasRoom() ? "watching" : "polling";
    if (this.isPolling) log(`Polling ${this.subject}, since no more watches may be open`);
    this.ready = this.refresh();
    void this.ready.then(() => this.keepCurrent());
  }

  get objects(): ReadonlyMap<string, JsonObject> | undefined {
    return this.byName;
  }

  /** Why the data is missing or no longer current. */
  get failure(): ClusterError | undefined {
    return this.lastFailure;
  }

  get isPolling(): boolean {
    return this.mode === "polling";
  }

  get age(): Age | undefined {
    if (this.lastFailure) return { readAt: this.readAt, problem: this.lastFailure.message };
    return this.mode === "watching" ? undefined : { readAt: this.readAt };
  }

  private get subject(): string {
    return [collectionPath(this.scope), ...Object.values(this.selector())].join(" ");
  }

  stop(): void {
    this.stopped.abort();
  }

  /** Reads everything afresh. It never rejects: a failure is kept in `failure`. */
  async refresh(): Promise<void> {
    try {
      const listing = await this.read();
      // An open watch may already have brought something newer.
      if (!this.isStreaming) this.store(listing);
    } catch (error) {
      if (!this.isStreaming) this.fail(error);
    }
  }

  private async read(): Promise<Listing> {
    const { name } = this.scope;
    if (name !== undefined && this.isPolling) {
      const object = await this.cluster.getOne({ ...this.scope, name });
      return { items: object ? [object] : [] };
    }
    try {
      const items: JsonObject[] = [];
      let resourceVersion: string | undefined;
      const wanted = this.owner.wanted?.();
      // Once something has been read, a slow list counts as an outage, which keeps the last findings.
      const pages = wanted
        ? economicalPages(this.cluster, this.scope, wanted, !this.byName)
        : this.cluster.pages(this.scope, this.selector());
      for await (const page of pages) {
        items.push(...page.items);
        resourceVersion = page.resourceVersion;
      }
      return { items, resourceVersion };
    } catch (error) {
      if (!failedWith(error, "forbidden")) throw error;
      this.fallBackToPolling();
      if (name === undefined) throw error;
      return this.read();
    }
  }

  private store({ items, resourceVersion }: Listing): void {
    const before = this.byName;
    this.byName = new Map();
    for (const item of items) {
      const old = before?.get(this.keyOf(item));
      // An unchanged object keeps its identity, so that it is not analysed again.
      this.byName.set(this.keyOf(item), old && resourceVersionOf(old) === resourceVersionOf(item) ? old : item);
    }
    if (this.lastFailure) this.permit.outageEnded();
    this.lastFailure = undefined;
    this.forbiddenSince = undefined;
    this.resourceVersion = resourceVersion;
    this.unrelatedGrowth = 0;
    if (before) this.announceGap(before, this.byName);
    this.readAt = this.cluster.clock.now();
  }

  private announceGap(before: ReadonlyMap<string, JsonObject>, after: ReadonlyMap<string, JsonObject>): void {
    this.owner.onGap?.(this.readAt);
    for (const key of new Set([...before.keys(), ...after.keys()]))
      this.announce(before.get(key), after.get(key), true);
  }

  private announce(before: JsonObject | undefined, after: JsonObject | undefined, afterGap: boolean): void {
    if (before === after) return;
    const object = after ?? before;
    const namespace = stringAt(object, "metadata", "namespace");
    const ref = { resource: this.scope.resource, namespace, name: nameOf(object) };
    this.owner.onRevision?.({ ref, before, after, afterGap });
  }

  private fail(error: unknown): void {
    this.lastFailure = error instanceof ClusterError ? error : new ClusterError("server-error", String(error));
    this.resourceVersion = undefined;
    log(`Cannot follow ${this.subject}: ${error instanceof CostlyList ? error.message : this.lastFailure.kind}`);
    if (error instanceof CostlyList) [this.byName, this.mode] = [undefined, "polling"];
    const now = this.cluster.clock.now();
    this.forbiddenSince = this.lastFailure.kind === "forbidden" ? (this.forbiddenSince ?? now) : undefined;
    if (now - (this.forbiddenSince ?? now) > FORBIDDEN_PAUSES * this.timing.maxRetryMs) this.byName = undefined;
  }

  private fallBackToPolling(): void {
    log(`Polling ${this.subject}, since a list or a watch is forbidden`);
    this.mode = "polling";
    this.permit.refused();
  }

  private selector(): Record<string, string> {
    const { name, labelSelector } = this.scope;
    if (name !== undefined) return { fieldSelector: `metadata.name=${name.replace(/[\\,=]/g, "\\$&")}` };
    return labelSelector === undefined ? {} : { labelSelector };
  }

  /** An object's name, and its namespace too in a watch across namespaces. */
  private keyOf(object: JsonObject): string {
    const spansNamespaces = this.scope.resource.namespaced && this.scope.namespace === undefined;
    return spansNamespaces ? `${stringAt(object, "metadata", "namespace") ?? ""}/${nameOf(object)}` : nameOf(object);
  }

  private async keepCurrent(): Promise<void> {
    const { signal } = this.stopped;
    const isRunning = (): boolean => !signal.aborted;
    while (isRunning()) {
      const canWatch = !this.isPolling && !this.lastFailure;
      const goesOnAtOnce = canWatch ? await this.watch() : this.resumeWatching();
      if (!goesOnAtOnce) await this.cluster.clock.sleep(this.nextPauseMs(), signal);
      this.resumeWatching();
      if (isRunning() && (this.isPolling || this.resourceVersion === undefined)) {
        await this.refresh();
        this.owner.onChange();
      }
    }
  }

  /** Changes from polling back to watching, if the time has come. */
  private resumeWatching(): boolean {
    if (!this.isPolling || this.lastFailure || !this.permit.isWorthAsking || !this.owner.hasRoom()) return false;
    this.mode = "unproven";
    this.resourceVersion = undefined;
    return true;
  }

  private nextPauseMs(): number {
    const { pollMs, maxRetryMs } = this.timing;
    if (this.lastFailure instanceof CostlyList) return COSTLY_PAUSES * maxRetryMs;
    if (this.lastFailure?.kind === "forbidden" && !this.byName) return Math.max(maxRetryMs, pollMs);
    if (this.lastFailure || !this.isPolling) return backOff(this.retries++, this.timing);
    this.retries = 0;
    return pollMs;
  }

  /** Follows one watch to its end, and says whether it lasted. One that ends at once must not be repeated at once. */
  private async watch(): Promise<boolean> {
    const { clock } = this.cluster;
    const { watchSeconds, graceMs, firstRetryMs } = this.timing;
    const startedAt = clock.now();
    const startVersion = this.resourceVersion;
    const request = {
      collection: this.scope,
      selector: this.selector(),
      resourceVersion: startVersion ?? "0",
      seconds: watchSeconds,
      deadlineMs: watchSeconds * 1000 + graceMs,
      signal: this.stopped.signal,
    };
    const cancelProof = clock.after(2 * firstRetryMs, () => this.markProven());
    log(`Watching ${this.subject}`);
    const ended = logStep(`Watch of ${this.subject}`);
    this.isStreaming = true;
    const error = await this.cluster.watch(request, (event) => this.receive(event)).catch((cause: unknown) => cause);
    this.isStreaming = false;
    cancelProof();
    ended(this.stopped.signal.aborted ? "closed" : error === undefined ? "ended" : "failed");
    if (this.stopped.signal.aborted) return true;

    const lasted = clock.now() - startedAt > (watchSeconds * 1000) / 2;
    if (lasted) this.retries = 0;
    if (lasted && error === undefined) {
      this.readAt = clock.now();
      return true;
    }
    this.mode = "unproven";
    // A watch that ends early with no event may be a gateway's empty answer, so it does not show that nothing changed.
    const wasEmpty = error === undefined && this.resourceVersion === startVersion;
    const hasExpired = error instanceof ClusterError && error.status?.code === 410;
    if (wasEmpty || hasExpired) this.resourceVersion = undefined;
    else if (failedWith(error, "forbidden")) this.fallBackToPolling();
    else if (error !== undefined) this.fail(error);
    this.owner.onChange();
    return false;
  }

  private markProven(): void {
    this.permit.granted();
    if (this.mode === "watching") return;
    this.mode = "watching";
    this.owner.onChange();
  }

  private receive(event: JsonObject): void {
    const object = objectAt(event, "object");
    if (event.type === "ERROR") {
      const said = stringAt(object, "message") ?? "no reason was given";
      const message = `The watch on ${this.scope.resource.plural} failed (${said}). Fieldwise keeps trying.`;
      throw new ClusterError("refused", message, object);
    }
    this.resourceVersion = resourceVersionOf(object);
    this.readAt = this.cluster.clock.now();
    if (event.type === "BOOKMARK") return;
    const key = this.keyOf(object);
    const before = this.byName?.get(key);
    if (event.type === "DELETED") this.byName?.delete(key);
    else this.byName?.set(key, object);
    const after = this.byName?.get(key);
    this.announce(before, after, false);
    const wanted = this.owner.wanted?.();
    if (wanted?.has(key) === false) {
      this.unrelatedGrowth += bytesOf(after) - bytesOf(before);
      if (outweighs(this.unrelatedGrowth, wanted)) throw new CostlyList();
    }
    this.owner.onChange();
  }
}

/** Throws the reason why there are none. */
export function contentsOf({ objects, failure }: ResourceWatch): ReadonlyMap<string, JsonObject> {
  if (objects) return objects;
  throw failure ?? new ClusterError("server-error", "The object has not been read yet. Try again in a moment.");
}
