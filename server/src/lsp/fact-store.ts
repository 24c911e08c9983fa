import type { KeyedQuery } from "../check/check";
import { FactFinder, sameFacts, type Facts } from "../check/facts";
import type { ClusterReader } from "../cluster/reader";
import { backOff } from "../cluster/resource-watch";
import { WatchedCluster } from "../cluster/watched-cluster";

/** A name that is still being typed is not looked up. */
const TYPING_PAUSE_MS = 500;
/** A burst of watch events leads to one round of analysis. */
const EVENT_DELAY_MS = 30;

/** What the cluster says about every object in use. It is read from memory, and kept current in the background. */
export class FactStore {
  private readonly facts = new Map<string, { readonly facts: Facts; readonly round: number }>();
  private readonly wanted = new Map<object, readonly KeyedQuery[]>();
  private readonly typing = new Map<
    object,
    { readonly queries: readonly KeyedQuery[]; readonly timer: NodeJS.Timeout }
  >();
  private rounds = 0;
  private running = 0;
  private failures = 0;
  private eventTimer: NodeJS.Timeout | undefined;
  private kindsTimer: NodeJS.Timeout | undefined;
  private announcement: NodeJS.Immediate | undefined;
  private closed = false;

  constructor(
    private readonly reader: ClusterReader,
    private readonly onChange: () => void,
  ) {}

  get(key: string): Facts | undefined {
    return this.facts.get(key)?.facts;
  }

  /** Says which objects `user` needs. While typing, new ones are looked up only after a pause. */
  want(user: object, queries: readonly KeyedQuery[], isTyping: boolean): void {
    clearTimeout(this.typing.get(user)?.timer);
    this.typing.delete(user);
    const before = this.wanted.get(user) ?? [];
    if (
      before.length === queries.length &&
      queries.every((query, i) => query.key === before[i]?.key && query.definedInInput === before[i].definedInInput)
    )
      return;
    if (isTyping) {
      this.typing.set(user, { queries, timer: setTimeout(() => this.want(user, queries, false), TYPING_PAUSE_MS) });
      return;
    }
    if (queries.length > 0) this.wanted.set(user, queries);
    else this.wanted.delete(user);
    void this.refresh();
  }

  /** Resolves once everything that `user` needs is known, and as fresh as it can be had. */
  async settle(user: object): Promise<void> {
    const pending = this.typing.get(user);
    if (pending) this.want(user, pending.queries, false);
    const known = (this.wanted.get(user) ?? []).flatMap(({ key }) => this.get(key) ?? []);
    if (this.reader instanceof WatchedCluster) {
      await Promise.all([
        this.reader.refreshUnwatched(),
        known.some(dependsOnKinds) && this.reader.live.refreshKinds(),
      ]);
    }
    await this.refresh(user);
  }

  /** A watch has news. */
  touch(): void {
    this.eventTimer ??= setTimeout(() => {
      this.eventTimer = undefined;
      void this.refresh();
    }, EVENT_DELAY_MS);
  }

  close(): void {
    this.closed = true;
    for (const timer of [this.eventTimer, this.kindsTimer, ...Array.from(this.typing.values(), ({ timer }) => timer)])
      clearTimeout(timer);
  }

  /** Rounds may overlap, so that one slow object holds up no other. Resolves when those of `user`, or all, are in. */
  private async refresh(user?: object): Promise<void> {
    if (this.closed) return;
    const round = ++this.rounds;
    const overlaps = this.running++ > 0;
    const finder = new FactFinder(this.reader);
    const queries = new Map([...this.wanted.values()].flat().map((query) => [query.key, query]));
    for (const key of this.facts.keys()) if (!queries.has(key)) this.facts.delete(key);
    const lookups = new Map(
      Array.from(queries, ([key, query]) => [key, finder.find(query).then((facts) => this.store(key, facts, round))]),
    );
    const all = Promise.allSettled(lookups.values()).then(() => {
      if (--this.running > 0 || this.closed) return;
      if (this.reader instanceof WatchedCluster) this.tend(this.reader);
      // Watches that only the earlier of two rounds used are still open.
      if (overlaps || round !== this.rounds) this.touch();
    });
    await (user ? Promise.all((this.wanted.get(user) ?? []).flatMap(({ key }) => lookups.get(key) ?? [])) : all);
  }

  private store(key: string, facts: Facts, round: number): void {
    const old = this.facts.get(key);
    if (this.closed || (old && old.round > round)) return;
    const isSame = old !== undefined && sameFacts(old.facts, facts);
    this.facts.set(key, { facts: isSame ? old.facts : facts, round });
    if (isSame) return;
    this.announcement ??= setImmediate(() => {
      this.announcement = undefined;
      if (!this.closed) this.onChange();
    });
  }

  /** Closes unused watches. Kinds and schemas cannot be watched, so they are polled while something depends on them. */
  private tend(cluster: WatchedCluster): void {
    cluster.sweep();
    const all = Array.from(this.facts.values(), ({ facts }) => facts);
    const isFailing = all.some((facts) => facts.kind === "missing" && dependsOnKinds(facts));
    if (!isFailing) this.failures = 0;
    if (this.kindsTimer || !all.some(dependsOnKinds)) return;
    const { timing } = cluster;
    const delay = isFailing
      ? backOff(this.failures++, { ...timing, maxRetryMs: Math.min(timing.maxRetryMs, timing.pollMs) })
      : timing.pollMs;
    this.kindsTimer = setTimeout(() => {
      if (this.wanted.size === 0) this.kindsTimer = undefined;
      else {
        void cluster.live.refreshKinds().then(() => {
          this.kindsTimer = undefined;
          return this.refresh();
        });
      }
    }, delay);
  }
}

function dependsOnKinds(facts: Facts): boolean {
  return facts.kind === "known" ? facts.schema.custom : facts.error.kind !== "forbidden";
}
