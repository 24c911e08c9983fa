import { describe, expect, onTestFinished, test } from "vitest";
import { MAX_WATCHES, WatchedCluster } from "../../../server/src/cluster/watch/watched-cluster";
import { settle } from "../../support/fake-clock";
import { MemoryCluster } from "../../support/memory-cluster";
import { configMap } from "../../support/objects";

const SECOND = 1000;
const MINUTE = 60 * SECOND;

/** A cluster with this many objects, and a way to read and change the first of them through its watch. */
function setUp(count = 1, make = (name: string) => configMap({ level: "info" }, name)) {
  const cluster = new MemoryCluster();
  const objects = Array.from({ length: count }, (_, i) => make(`map-${i}`));
  for (const object of objects) cluster.store.apply(object, "ci");
  const refs = objects.map((object) => cluster.store.refOf(object));
  const changes = { count: 0 };
  const watched = new WatchedCluster(cluster, () => changes.count++);
  onTestFinished(() => watched.close());
  const readAll = async (): Promise<any[]> => {
    const all = await Promise.all(refs.map((ref) => watched.get(ref)));
    await settle();
    return all;
  };
  return {
    cluster,
    clock: cluster.clock,
    watched,
    objects,
    changes,
    readAll,
    level: async () => (await readAll())[0]?.data.level,
    age: () => watched.ageOf(refs[0]),
    hotfix: () => cluster.store.patch(objects[0], "oncall", { data: { level: "debug" } }),
  };
}

test("after one list, changes and deletions arrive by watch", async () => {
  const { cluster, clock, objects, changes, level, age, hotfix } = setUp();
  expect(await level()).toBe("info");
  await clock.advance(10 * MINUTE);
  expect(changes.count).toBe(0);
  hotfix();
  expect([await level(), age(), changes.count]).toEqual(["debug", undefined, 1]);
  cluster.store.delete(objects[0]);
  expect(await level()).toBeUndefined();
  expect(cluster.requests.filter(({ verb }) => verb !== "watch")).toHaveLength(1);
});

test("five objects share one watch, but Secrets never do", async () => {
  const maps = setUp(5);
  await maps.readAll();
  expect(maps.cluster.openWatches.map(({ name }) => name)).toEqual([undefined]);
  const secrets = setUp(5, (name) => ({ apiVersion: "v1", kind: "Secret", metadata: { name } }));
  await secrets.readAll();
  expect(secrets.cluster.openWatches.map(({ name }) => name)).toEqual(["map-0", "map-1", "map-2", "map-3", "map-4"]);
});

test("what does not fit is polled, and is watched once a sweep makes room", async () => {
  const secret = (name: string) => ({ apiVersion: "v1", kind: "Secret", metadata: { name } });
  const { cluster, clock, watched, objects, readAll } = setUp(MAX_WATCHES + 1, secret);
  const last = cluster.store.refOf(objects.at(-1));
  await readAll();
  await clock.advance(11 * SECOND);
  expect([cluster.openWatches.length, watched.ageOf(last)]).toEqual([MAX_WATCHES, { readAt: clock.now() - SECOND }]);
  watched.sweep();
  await watched.get(last);
  watched.sweep();
  await clock.advance(15 * SECOND);
  expect([cluster.openWatches.map(({ name }) => name), watched.ageOf(last)]).toEqual([[last.name], undefined]);
});

test("closing leaves no watch and no timer", async () => {
  const { cluster, clock, watched, readAll } = setUp(2);
  cluster.fail({ verb: "watch", name: "map-1" }, 403);
  await readAll();
  watched.close();
  await settle();
  expect([cluster.openWatches, clock.pendingTimers]).toEqual([[], 0]);
});

describe.each([1, 20])("with %i objects", (count) => {
  test.each([
    [403, 2],
    [403, 15],
    [403, 100],
    [503, 600],
    ["unreachable", 600],
  ] as const)("%s for %i s keeps the data with its age, and is over within 45 s", async (failure, seconds) => {
    const { cluster, clock, level, age, hotfix } = setUp(count);
    await level();
    const readAt = clock.now();
    await clock.advance(5 * SECOND);
    const recover = cluster.fail({}, failure);
    cluster.endWatches(failure === 403 ? "unreachable" : failure);
    hotfix();
    await clock.advance(seconds * SECOND);
    expect([await level(), age()]).toEqual(["info", { readAt, problem: expect.any(String) }]);
    recover();
    await clock.advance(45 * SECOND);
    expect([await level(), age(), cluster.openWatches.length]).toEqual(["debug", undefined, 1]);
  });

  test("a 403 from the start is never taken for absence, and is over within 45 s", async () => {
    const { cluster, clock, level } = setUp(count);
    const recover = cluster.fail({}, 403);
    await expect(level()).rejects.toThrow("You are not allowed to get");
    await clock.advance(20 * MINUTE);
    recover();
    await clock.advance(45 * SECOND);
    expect(await level()).toBe("info");
    expect(cluster.openWatches).not.toEqual([]);
  });

  test("a right that stays withdrawn ends the old data", async () => {
    const { cluster, clock, level } = setUp(count);
    await level();
    cluster.fail({}, 403);
    cluster.endWatches();
    await clock.advance(4 * MINUTE);
    await expect(level()).rejects.toThrow("You are not allowed to get");
  });
});

test.each([15, 80, 200])("when only watches get 403 for %i s, one is open again within 45 s", async (seconds) => {
  const { cluster, clock, level, age, hotfix } = setUp();
  await level();
  await clock.advance(5 * SECOND);
  const recover = cluster.fail({ verb: "watch" }, 403);
  cluster.endWatches();
  hotfix();
  await clock.advance(seconds * SECOND);
  expect([await level(), age()]).toEqual(["debug", { readAt: expect.any(Number) }]);
  recover();
  await clock.advance(45 * SECOND);
  expect([age(), cluster.openWatches.length]).toEqual([undefined, 1]);
});

test.each(["list", "watch"] as const)(
  "a user who may not %s is polled, with few refusals and no problem",
  async (verb) => {
    const { cluster, clock, level, age, hotfix } = setUp();
    cluster.fail({ verb }, 403);
    await level();
    for (let step = 0; step < 120; step++) {
      await clock.advance(30 * SECOND);
      expect(age()).toEqual({ readAt: expect.any(Number) });
    }
    expect(cluster.requestsLike({ verb }).length).toBeLessThan(20);
    hotfix();
    await clock.advance(10 * SECOND);
    expect(await level()).toBe("debug");
  },
);

test("watches that end at once and empty do not keep old data fresh, and do not spin", async () => {
  const { cluster, clock, level, age, hotfix } = setUp();
  cluster.intercept({ verb: "watch" }, () => Promise.resolve());
  await level();
  await clock.advance(5 * MINUTE);
  hotfix();
  expect(age()).toEqual({ readAt: expect.any(Number) });
  await clock.advance(30 * SECOND);
  expect(await level()).toBe("debug");
  expect(cluster.requestsLike({ verb: "watch" }).length).toBeLessThan(25);
});

test("an expired resourceVersion leads to a new list, in which an unchanged object stays the same value", async () => {
  const { cluster, clock, readAll, age, hotfix } = setUp(5);
  const before = await readAll();
  cluster.endWatches(410);
  hotfix();
  cluster.compact();
  await clock.advance(2 * SECOND);
  const after = await readAll();
  expect([after[0].data.level, after[1] === before[1], age()]).toEqual(["debug", true, undefined]);
});

test("refreshUnwatched reads what is polled, and leaves what is watched", async () => {
  const { cluster, watched, level, hotfix } = setUp(2);
  cluster.fail({ verb: "list", name: "map-0" }, 403);
  await level();
  hotfix();
  cluster.requests.length = 0;
  await watched.refreshUnwatched();
  expect([await level(), cluster.requests]).toMatchObject(["debug", [{ verb: "get", name: "map-0" }]]);
});
