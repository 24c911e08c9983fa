import type { JsonObject } from "../../base/json";
import { cached } from "../../base/memo";
import { isSecretKind } from "../../fields/secret";
import { collectionPath, objectPath } from "../api-paths";
import { batched } from "../batch";
import type { Cluster } from "../cluster";
import { CostlyList } from "../failure";
import type { Age, ClusterReader, Collection, ObjectRef, Origin, Resource } from "../reader";
import { Listings } from "./listings";
import { contentsOf, ResourceWatch, type Revision, type WatchScope } from "./resource-watch";
import { TIMING, type Timing } from "./timing";

/** Whatever does not fit is polled instead. */
export const MAX_WATCHES = 48;
/** From this many objects of one collection, one watch on all of it replaces the single ones. */
const SHARED_FROM = 5;
/** Beyond this many polled objects, each is polled less often. */
const POLLED_AT_FULL_RATE = 50;

/** What has been asked of the watch on a whole collection. */
interface Demand {
  /** Undefined once the collection itself was asked for. */
  names: Set<string> | undefined;
  /** How many names there were when the watch last weighed them against its cost. */
  weighed: number;
}

/** A live cluster behind watches: whatever was read once is answered from memory, and kept current until swept. */
export class WatchedCluster implements ClusterReader {
  readonly origin: Origin;
  readonly listings: Listings;
  /** By the path of the object or the collection. */
  private readonly watches = new Map<string, ResourceWatch>();
  private readonly demands = new Map<string, Demand>();
  private used = new Set<string>();

  constructor(
    readonly live: Cluster,
    private readonly onChange: () => void,
    readonly timing: Timing = TIMING,
    onListingChange: () => void = () => undefined,
    private readonly onRevision?: (revision: Revision) => void,
  ) {
    this.origin = live.origin;
    this.listings = new Listings(live, timing, onListingChange);
  }

  version(): Promise<string> {
    return this.live.version();
  }

  resources(): Promise<readonly Resource[]> {
    return this.live.resources();
  }

  definitions(apiVersion: string, kind: string): Promise<JsonObject> {
    return this.live.definitions(apiVersion, kind);
  }

  readonly get = batched<JsonObject | undefined>((groups) => {
    const shared = new Set<string>();
    for (const group of groups) {
      const [first] = group;
      if (!first || isSecretKind(first.resource)) continue;
      const key = collectionPath(first);
      if (group.length < SHARED_FROM && !this.watches.has(key)) continue;
      shared.add(key);
      this.addDemand(key, group);
    }
    return async (ref) => {
      const watch = await this.watchFor(ref, shared.has(collectionPath(ref)));
      return contentsOf(watch).get(ref.name);
    };
  });

  async list(collection: Collection): Promise<readonly JsonObject[]> {
    const key = collectionPath(collection);
    // A list that is under way may still be given up, and must then be replaced.
    if (this.demands.get(key)?.names) await this.open(key, collection);
    this.addDemand(key, "all");
    return [...contentsOf(await this.open(key, collection)).values()];
  }

  ageOf(ref: ObjectRef): Age | undefined {
    const whole = this.watches.get(collectionPath(ref));
    return (whole?.objects ? whole : this.watches.get(objectPath(ref)))?.age;
  }

  /** Closes every watch that was not read since the last sweep. */
  sweep(): void {
    for (const [key, watch] of this.watches) {
      if (this.used.has(key)) continue;
      watch.stop();
      this.watches.delete(key);
      this.demands.delete(key);
    }
    this.used = new Set();
  }

  /** Reads afresh whatever no watch keeps current. */
  async refreshUnwatched(): Promise<void> {
    const unwatched = [...this.watches.values()].filter((watch) => watch.age && !wasGivenUp(watch));
    await Promise.all(unwatched.map((watch) => watch.refresh()));
  }

  close(): void {
    this.used.clear();
    this.sweep();
    this.listings.clear();
    this.live.close();
  }

  /** A list that was given up gets another try once twice as many of its objects are wanted. */
  private addDemand(key: string, refs: readonly ObjectRef[] | "all"): void {
    const demand = cached(this.demands, key, () => ({ names: new Set<string>(), weighed: 0 }));
    if (refs === "all") demand.names = undefined;
    else for (const { name } of refs) demand.names?.add(name);
    const watch = this.watches.get(key);
    if (watch && wasGivenUp(watch) && (demand.names?.size ?? Infinity) >= 2 * demand.weighed) {
      watch.stop();
      this.watches.delete(key);
    }
  }

  private namesToWeigh(key: string): ReadonlySet<string> | undefined {
    const demand = this.demands.get(key);
    if (demand?.names) demand.weighed = demand.names.size;
    return demand?.names;
  }

  private async watchFor(ref: ObjectRef, prefersShared: boolean): Promise<ResourceWatch> {
    if (prefersShared) {
      const whole = await this.open(collectionPath(ref), { resource: ref.resource, namespace: ref.namespace });
      // A user who may not list the collection may still be allowed to read the object.
      const isRefused = whole.failure?.kind === "forbidden" || wasGivenUp(whole);
      if (whole.objects || !isRefused) return whole;
    }
    return this.open(objectPath(ref), ref);
  }

  private async open(key: string, scope: WatchScope): Promise<ResourceWatch> {
    this.used.add(key);
    const watch = cached(this.watches, key, () => {
      const polled = this.watches.size - this.countWatching();
      const timing = { ...this.timing, pollMs: this.timing.pollMs * Math.max(1, polled / POLLED_AT_FULL_RATE) };
      return new ResourceWatch(this.live, scope, timing, {
        hasRoom: () => this.countWatching() < MAX_WATCHES,
        wanted: () => this.namesToWeigh(key),
        onChange: this.onChange,
        onRevision: this.onRevision,
      });
    });
    await watch.ready;
    return watch;
  }

  private countWatching(): number {
    return [...this.watches.values()].filter(({ isPolling }) => !isPolling).length;
  }
}

function wasGivenUp({ failure }: ResourceWatch): boolean {
  return failure instanceof CostlyList;
}
