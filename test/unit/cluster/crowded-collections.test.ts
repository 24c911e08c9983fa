import { expect, onTestFinished, test } from "vitest";
import { CostlyList } from "../../../server/src/cluster/failure";
import { economicalPages } from "../../../server/src/cluster/live/economical-list";
import { WatchedCluster } from "../../../server/src/cluster/watch/watched-cluster";
import { settle } from "../../support/fake-clock";
import { MemoryCluster } from "../../support/memory-cluster";
import { configMap } from "../../support/objects";

const LARGE = 100_000;
const names = (prefix: string, count: number) => Array.from({ length: count }, (_, i) => `${prefix}-${1000 + i}`);

/** Groups of ConfigMaps, each as its prefix, count and size. Those with the prefix "mine" are wanted. */
function setUp(...groups: [string, number, number][]) {
  const cluster = new MemoryCluster();
  const add = (prefix: string, count: number, size: number) => {
    for (const name of names(prefix, count)) cluster.store.apply(configMap({ text: "x".repeat(size) }, name), "ci");
  };
  for (const group of groups) add(...group);
  const refOf = (name: string) => cluster.store.refOf(configMap({}, name));
  const { resource, namespace } = refOf("any");
  const watched = new WatchedCluster(cluster, () => undefined);
  onTestFinished(() => watched.close());
  const read = async (count: number) => {
    const all = await Promise.all(names("mine", count).map((name) => watched.get(refOf(name))));
    watched.sweep();
    await settle();
    return all.filter(Boolean).length;
  };
  const watches = () => cluster.openWatches.map(({ name }) => name ?? "all");
  return { cluster, collection: { resource, namespace }, watched, add, read, watches };
}

test.each<[string, [string, number, number][], number, boolean]>([
  ["only wanted objects, however large", [["mine", 30, LARGE]], 30, false],
  [
    "a few small neighbours",
    [
      ["app", 60, 100],
      ["mine", 17, 100],
    ],
    77,
    false,
  ],
  [
    "many small neighbours",
    [
      ["app", 1000, 100],
      ["mine", 17, 100],
    ],
    34,
    true,
  ],
  [
    "large neighbours",
    [
      ["dashboard", 60, LARGE],
      ["mine", 17, 100],
    ],
    34,
    true,
  ],
  [
    "large neighbours behind small ones",
    [
      ["app", 34, 100],
      ["dashboard", 60, LARGE],
      ["mine", 17, 100],
    ],
    68,
    true,
  ],
  [
    "a large job among many small neighbours",
    [
      ["app", 1000, 100],
      ["mine", 300, 100],
    ],
    1300,
    false,
  ],
])("a list of %s", async (_name, groups, expectedRead, isGivenUp) => {
  const { cluster, collection } = setUp(...groups);
  const wanted = new Set(names("mine", groups.at(-1)![1]));
  const outcome = { read: 0, isGivenUp: false };
  try {
    for await (const { items } of economicalPages(cluster, collection, wanted, true)) outcome.read += items.length;
  } catch (error) {
    outcome.isGivenUp = error instanceof CostlyList;
  }
  expect(outcome).toEqual({ read: expectedRead, isGivenUp });
});

test("in a crowded collection each object gets its own watch, and the list is not repeated", async () => {
  const { cluster, watched, read, watches } = setUp(["dashboard", 60, LARGE], ["mine", 5, 100]);
  expect([await read(5), watches()]).toEqual([5, names("mine", 5)]);
  await watched.refreshUnwatched();
  await cluster.clock.advance(5 * 60_000);
  expect(await read(5)).toBe(5);
  expect(cluster.requests.filter(({ verb, name }) => verb === "list" && !name)).toHaveLength(1);
});

test("the watch is shared once enough of the collection is wanted", async () => {
  const { read, watches } = setUp(["app", 200, 100], ["mine", 60, 100]);
  expect([await read(5), watches().length]).toEqual([5, 5]);
  expect([await read(60), watches()]).toEqual([60, ["all"]]);
});

test("a collection that has become crowded is given up at its next list", async () => {
  const { cluster, add, read, watches } = setUp(["mine", 5, 100]);
  expect([await read(5), watches()]).toEqual([5, ["all"]]);
  cluster.endWatches();
  add("dashboard", 60, LARGE);
  await cluster.clock.advance(2000);
  expect([await read(5), watches()]).toEqual([5, names("mine", 5)]);
});

test("a shared watch ends once the unrelated objects have grown too large", async () => {
  const { add, read, watches } = setUp(["mine", 5, 100]);
  await read(5);
  add("app", 20, 100);
  expect([await read(5), watches()]).toEqual([5, ["all"]]);
  add("dashboard", 3, LARGE);
  await settle();
  expect([await read(5), watches()]).toEqual([5, names("mine", 5)]);
});

test("a list of the whole collection is never given up", async () => {
  const { collection, watched, read } = setUp(["dashboard", 60, LARGE], ["mine", 5, 100]);
  const reading = read(5);
  await new Promise((resolve) => setImmediate(resolve));
  expect(await watched.list(collection)).toHaveLength(65);
  expect(await reading).toBe(5);
});
