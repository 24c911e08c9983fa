import { dig, stringifyJson, type JsonObject } from "../../base/json";
import { cached } from "../../base/memo";
import { Debouncer } from "../../system/debouncer";
import { collectionPath } from "../api-paths";
import { liveClusterOf, type Cluster } from "../cluster";
import type { ClusterReader, LabelledCollection } from "../reader";
import { contentsOf, ResourceWatch } from "./resource-watch";
import type { Timing } from "./timing";

/** The metadata of the objects that have some labels. In an editor, the list is followed from then on. */
export async function listLabelled(
  reader: ClusterReader,
  collection: LabelledCollection,
): Promise<readonly JsonObject[]> {
  if (reader.listings) return reader.listings.list(collection);
  const { labelSelector, resource, namespace } = collection;
  const items: JsonObject[] = [];
  const pages = liveClusterOf(reader)?.pages({ resource, namespace, metadataOnly: true }, { labelSelector });
  for await (const page of pages ?? []) items.push(...page.items);
  return items;
}

/** One deploy changes several objects, and is announced once. */
const EVENT_DELAY_MS = 300;

/** Metadata lists that stay current. It announces objects that come and go, and changes of labels and annotations. */
export class Listings {
  private readonly watches = new Map<string, ResourceWatch>();
  /** For each watch, the state that its readers know. */
  private readonly announced = new Map<ResourceWatch, string>();
  private readonly followingSpec = new WeakSet<ResourceWatch>();
  private readonly review: Debouncer;

  constructor(
    private readonly cluster: Cluster,
    private readonly timing: Timing,
    onChange: () => void,
  ) {
    this.review = new Debouncer(cluster.clock, EVENT_DELAY_MS, () => {
      const changed = [...this.announced].filter(([watch, state]) => state !== this.stateOf(watch));
      for (const [watch] of changed) this.announced.set(watch, this.stateOf(watch));
      if (changed.length > 0) onChange();
    });
  }

  async list(collection: LabelledCollection): Promise<readonly JsonObject[]> {
    const key = `${collectionPath(collection)}?${collection.labelSelector}`;
    const owner = { hasRoom: () => true, onChange: () => this.review.soon() };
    const scope = { ...collection, metadataOnly: true as const };
    const watch = cached(this.watches, key, () => new ResourceWatch(this.cluster, scope, this.timing, owner));
    if (collection.followsSpec) this.followingSpec.add(watch);
    await watch.ready;
    if (!this.announced.has(watch)) this.announced.set(watch, this.stateOf(watch));
    return [...contentsOf(watch).values()];
  }

  /** Stops following everything. The next `list` starts anew. */
  clear(): void {
    this.review.cancel();
    for (const watch of this.watches.values()) watch.stop();
    this.watches.clear();
    this.announced.clear();
  }

  private stateOf(watch: ResourceWatch): string {
    const keys = this.followingSpec.has(watch) ? ["uid", "generation"] : ["uid", "labels", "annotations"];
    const stateOfObject = (object: JsonObject): string =>
      stringifyJson(keys.map((key) => dig(object, "metadata", key) ?? null));
    return watch.objects ? Array.from(watch.objects.values(), stateOfObject).sort().join() : "unread";
  }
}
