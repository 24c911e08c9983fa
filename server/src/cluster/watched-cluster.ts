import type { JsonObject } from "../fields/json";
import { isSecretKind } from "../fields/secret";
import { batched } from "./batch";
import type { Cluster } from "./cluster";
import { ClusterError } from "./failure";
import {
  collectionPath,
  objectPath,
  type Age,
  type ClusterReader,
  type Collection,
  type ObjectRef,
  type Origin,
  type Resource,
} from "./reader";
import { ResourceWatch, TIMING, type Timing } from "./resource-watch";

/** Whatever does not fit is polled instead. */
export const MAX_WATCHES = 48;
/** From this many objects of one collection, one watch on all of it replaces the single ones. */
const SHARED_FROM = 5;

/** A live cluster behind watches: whatever was read once is answered from memory, and kept current until swept. */
export class WatchedCluster implements ClusterReader {
  readonly origin: Origin;
  private readonly feeds = new Map<string, ResourceWatch>();
  private used = new Set<string>();

  constructor(
    readonly live: Cluster,
    private readonly onChange: () => void,
    readonly timing: Timing = TIMING,
  ) {
    this.origin = live.origin;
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
      if (group.length >= SHARED_FROM || this.feeds.has(collectionPath(first))) shared.add(collectionPath(first));
    }
    return async (ref) => {
      const whole = shared.has(collectionPath(ref))
        ? await this.feed(collectionPath(ref), { resource: ref.resource, namespace: ref.namespace })
        : undefined;
      const feed = whole && whole.failure?.kind !== "forbidden" ? whole : await this.feed(objectPath(ref), ref);
      return contentsOf(feed).get(ref.name);
    };
  });

  async list(collection: Collection): Promise<readonly JsonObject[]> {
    return [...contentsOf(await this.feed(collectionPath(collection), collection)).values()];
  }

  ageOf(ref: ObjectRef): Age | undefined {
    const whole = this.feeds.get(collectionPath(ref));
    return (whole?.objects ? whole : this.feeds.get(objectPath(ref)))?.age;
  }

  /** Closes every watch that was not read since the last sweep. */
  sweep(): void {
    for (const [key, feed] of this.feeds) {
      if (this.used.has(key)) continue;
      feed.stop();
      this.feeds.delete(key);
    }
    this.used = new Set();
  }

  /** Reads afresh whatever no watch keeps current. */
  async refreshUnwatched(): Promise<void> {
    await Promise.all([...this.feeds.values()].filter((feed) => feed.age !== undefined).map((feed) => feed.refresh()));
  }

  close(): void {
    this.used.clear();
    this.sweep();
    this.live.close();
  }

  private async feed(key: string, scope: Collection & { name?: string }): Promise<ResourceWatch> {
    this.used.add(key);
    let feed = this.feeds.get(key);
    if (!feed) {
      const watches = [...this.feeds.values()].filter(({ watching }) => watching).length;
      // The more objects are polled, the less often each one is.
      const pollMs = this.timing.pollMs * Math.max(1, (this.feeds.size - watches) / 50);
      feed = new ResourceWatch(this.live, scope, watches < MAX_WATCHES, { ...this.timing, pollMs }, this.onChange);
      this.feeds.set(key, feed);
    }
    await feed.ready;
    return feed;
  }
}

function contentsOf(feed: ResourceWatch): ReadonlyMap<string, JsonObject> {
  if (feed.objects) return feed.objects;
  throw feed.failure ?? new ClusterError("server-error", "The object has not been read yet. Try again in a moment.");
}
