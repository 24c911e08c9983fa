import type { KeyedQuery } from "../../check/check";
import { FactFinder, sameFacts, type Facts } from "../../check/facts";
import type { ClusterReader } from "../../cluster/reader";
import type { Revision } from "../../cluster/watch/resource-watch";
import { backOff } from "../../cluster/watch/timing";
import { WatchedCluster } from "../../cluster/watch/watched-cluster";
import type { Clock } from "../../system/clock";
import { Debouncer } from "../../system/debouncer";
import { OpenHistory } from "./open-history";

/** A burst of watch events leads to one round of analysis. */
const EVENT_DELAY_MS = 30;

/** What the cluster says about every object in use. It is read from memory, and kept current in the background. */
export class FactStore {
  private readonly facts = new Map<string, { readonly facts: Facts; readonly round: number }>();
  private readonly wanted = new Map<object, readonly KeyedQuery[]>();
  private readonly events: Debouncer;
  private readonly kindsPoll: Debouncer;
  private readonly history: OpenHistory;
  private rounds = 0;
  private running = 0;
  private failures = 0;
  private isPollingKinds = false;
  private isAnnouncing = false;
  private closed = false;

  constructor(
    private readonly reader: ClusterReader,
    clock: Clock,
    private readonly onChange: () => void,
    /** Called for each object that is new, or has changed. */
    private readonly onFound: (facts: Facts) => void,
  ) {
    this.events = new Debouncer(clock, EVENT_DELAY_MS, () => void this.refresh());
    this.kindsPoll = new Debouncer(clock, 0, () => void this.pollKinds());
    this.history = new OpenHistory(clock, () => this.refreshSoon());
  }

  /** A watch has seen a write. Facts keep only the latest version, so the history is told of each. */
  record(revision: Revision): void {
    this.history.record(revision);
  }

  get(key: string): Facts | undefined {
    return this.facts.get(key)?.facts;
  }

  /** Says which objects `user` needs. */
  want(user: object, queries: readonly KeyedQuery[]): void {
    if (this.register(user, queries)) void this.refresh();
  }

  /** Adds to what `user` needs, and resolves once something is known of each. */
  async include(user: object, queries: readonly KeyedQuery[]): Promise<void> {
    const keys = keysOf(queries);
    const others = (this.wanted.get(user) ?? []).filter(({ key }) => !keys.has(key));
    const isNew = this.register(user, [...queries, ...others]);
    if (isNew || queries.some(({ key }) => !this.facts.has(key))) await this.refresh(queries);
  }

  /** Resolves once everything that `user` needs is known, and as fresh as it can be had. */
  async settle(user: object): Promise<void> {
    const known = (this.wanted.get(user) ?? []).flatMap(({ key }) => this.get(key) ?? []);
    if (this.reader instanceof WatchedCluster) {
      await Promise.all([
        this.reader.refreshUnwatched(),
        known.some(dependsOnKinds) && this.reader.live.refreshKinds(),
      ]);
    }
    await this.refresh(this.wanted.get(user) ?? []);
  }

  /** Takes in what the watches have seen, once a burst of their events is over. */
  refreshSoon(): void {
    this.events.soon();
  }

  close(): void {
    this.closed = true;
    this.events.cancel();
    this.kindsPoll.cancel();
    this.history.keepOnly([]);
  }

  /** Says whether `user` needs other objects than before. */
  private register(user: object, queries: readonly KeyedQuery[]): boolean {
    const [before, now] = [keysOf(this.wanted.get(user) ?? []), keysOf(queries)];
    if (queries.length > 0) this.wanted.set(user, queries);
    else this.wanted.delete(user);
    return before.size !== now.size || [...now].some((query) => !before.has(query));
  }

  /** Rounds may overlap, so that one slow object holds up no other. Resolves when the `awaited` ones, or all, are in. */
  private async refresh(awaited?: readonly KeyedQuery[]): Promise<void> {
    if (this.closed) return;
    const round = ++this.rounds;
    const overlaps = this.running++ > 0;
    const finder = new FactFinder(this.reader);
    const queries = new Map([...this.wanted.values()].flat().map((query) => [query.key, query]));
    for (const key of this.facts.keys()) if (!queries.has(key)) this.facts.delete(key);
    // Any keystroke may break a rule, and must not need a request then.
    const find = async (query: KeyedQuery): Promise<Facts> => finder.withAdmission(query, await finder.find(query));
    const lookups = new Map(
      Array.from(queries, ([key, query]) => [key, find(query).then((facts) => this.store(key, facts, round))]),
    );
    const all = Promise.allSettled(lookups.values()).then(() => {
      if (--this.running > 0 || this.closed) return;
      if (this.reader instanceof WatchedCluster) {
        this.reader.sweep();
        this.history.keepOnly(Array.from(this.facts.values(), ({ facts }) => facts));
        this.pollKindsIfNeeded(this.reader);
      }
      // After rounds that overlapped, one more is needed to close the watches that only the earlier one used.
      if (overlaps || round !== this.rounds) this.refreshSoon();
    });
    await (awaited ? Promise.all(awaited.flatMap(({ key }) => lookups.get(key) ?? [])) : all);
  }

  private store(key: string, found: Facts, round: number): void {
    const old = this.facts.get(key);
    if (this.closed || (old && old.round > round)) return;
    const facts = this.history.addTo(found);
    const isSame = old !== undefined && sameFacts(old.facts, facts);
    this.facts.set(key, { facts: isSame ? old.facts : facts, round });
    if (!isSame) this.onFound(facts);
    if (isSame || this.isAnnouncing) return;
    // The answers of one round arrive together, and are announced as one.
    this.isAnnouncing = true;
    setImmediate(() => {
      this.isAnnouncing = false;
      if (!this.closed) this.onChange();
    });
  }

  /** Kinds and schemas cannot be watched, so they are polled while something depends on them. */
  private pollKindsIfNeeded(cluster: WatchedCluster): void {
    const all = Array.from(this.facts.values(), ({ facts }) => facts);
    const isFailing = all.some((facts) => facts.kind === "missing" && dependsOnKinds(facts));
    if (!isFailing) this.failures = 0;
    if (this.isPollingKinds || !all.some(dependsOnKinds)) return;
    const { timing } = cluster;
    const delay = isFailing
      ? backOff(this.failures++, { ...timing, maxRetryMs: Math.min(timing.maxRetryMs, timing.pollMs) })
      : timing.pollMs;
    this.isPollingKinds = true;
    this.kindsPoll.soon(delay);
  }

  private async pollKinds(): Promise<void> {
    const isInUse = this.wanted.size > 0;
    if (isInUse && this.reader instanceof WatchedCluster) await this.reader.live.refreshKinds();
    this.isPollingKinds = false;
    if (isInUse) await this.refresh();
  }
}

function dependsOnKinds(facts: Facts): boolean {
  return facts.kind === "known" ? facts.schema.custom : facts.error.kind !== "forbidden";
}

function keysOf(queries: readonly KeyedQuery[]): Set<string> {
  return new Set(queries.map(({ key }) => key));
}
