// A list saves requests, but it also brings objects that nobody asked for. This decides when it stops being worth it.
import { stringifyJson, type JsonObject } from "../../base/json";
import { nameOf } from "../../fields/identity";
import type { Cluster, Page } from "../cluster";
import { CostlyList } from "../failure";
import type { Collection } from "../reader";

export const PAGE_SIZE = 500;

const MIN_PAGE_SIZE = 20;
/** Reading this many bytes of unrelated objects costs about as much as one single read. */
const BYTES_PER_READ = 50_000;
/** A further page costs as much as several single reads, because pages follow each other while reads overlap. */
const BYTES_PER_PAGE = 4 * BYTES_PER_READ;
const PATIENCE_MS = 2000;
const PATIENCE_PER_OBJECT_MS = 10;

/**
 * The pages of a collection, as long as they cost less than reading the wanted objects one by one. After that it
 * throws a CostlyList. With `givesUpIfSlow`, it also does so if a page takes too long.
 */
export async function* economicalPages(
  cluster: Pick<Cluster, "pages">,
  collection: Collection,
  wanted: ReadonlySet<string>,
  givesUpIfSlow: boolean,
  keyOf: (item: JsonObject) => string = nameOf,
): AsyncGenerator<Page> {
  // Nothing tells the size of an object before it is read, so a page holds few more objects than are wanted.
  const size = Math.min(Math.max(2 * wanted.size, MIN_PAGE_SIZE), PAGE_SIZE);
  const patienceMs = givesUpIfSlow ? PATIENCE_MS + PATIENCE_PER_OBJECT_MS * wanted.size : undefined;
  const seen = { wanted: 0, unrelated: 0, unrelatedBytes: 0, laterPages: 0 };
  for await (const page of cluster.pages(collection, {}, { size, patienceMs })) {
    yield page;
    if (page.remaining === 0) continue;
    const unrelated = page.items.filter((item) => !wanted.has(keyOf(item)));
    seen.wanted += page.items.length - unrelated.length;
    seen.unrelated += unrelated.length;
    seen.unrelatedBytes += bytesOf(...unrelated);
    const unrelatedToCome = Math.max(page.remaining - (wanted.size - seen.wanted), 0);
    const bytes = seen.unrelatedBytes * (1 + unrelatedToCome / Math.max(seen.unrelated, 1));
    const pages = seen.laterPages++ + Math.ceil(page.remaining / size);
    if (outweighs(bytes + pages * BYTES_PER_PAGE, wanted)) throw new CostlyList();
  }
}

/** Whether unrelated objects of this size cost more than reading the wanted ones one by one. */
export function outweighs(unrelatedBytes: number, wanted: ReadonlySet<string>): boolean {
  return unrelatedBytes / BYTES_PER_READ > wanted.size;
}

export function bytesOf(...objects: readonly (JsonObject | undefined)[]): number {
  return objects.reduce((sum, object) => sum + (object ? stringifyJson(object).length : 0), 0);
}
