import { expect } from "vitest";
import { runDifferential } from "../../differential/differential";
import { test } from "../../support/fixtures";

test("generated histories give the server's answer", { timeout: 1_200_000 }, async ({ box }) => {
  const tally = await runDifferential(box, { seed: 1001, runs: 500, crds: 6 });
  expect(tally.total).toBe(500);
  expect(tally.conflict / tally.total).toBeGreaterThanOrEqual(0.25);
  expect(tally.unknown / tally.total).toBeLessThanOrEqual(0.02);
  expect(Math.min(tally.overwrite, tally.invalid, tally.create, tally["with-removals"])).toBeGreaterThan(0);
  expect(Math.min(tally["client-side"], tally["kept-account"])).toBeGreaterThan(0);
  expect(tally.changes).toBeGreaterThan(tally.plans);
  expect(tally.plans).toBeGreaterThan(250);
  expect(tally["changes not known"] / tally.changes).toBeLessThanOrEqual(0.02);
});

test("the comparison fails, and shrinks, when atomic maps are taken for granular ones", async ({ box }) => {
  const run = runDifferential(box, {
    seed: 1002,
    runs: 900,
    crds: 1,
    tamper(viewer) {
      const read = viewer.definitions.bind(viewer);
      viewer.definitions = async (...args) =>
        JSON.parse(JSON.stringify(await read(...args)).replaceAll('"x-kubernetes-map-type":"atomic"', '"ignored":0'));
    },
  });
  await expect(run).rejects.toThrow(/Disagreement with seed 1002, shrunk [1-9]/);
});

test("the comparison fails when a client-side patch ignores the merge keys", async ({ box }) => {
  const run = runDifferential(box, {
    seed: 1003,
    runs: 90,
    crds: 1,
    onlyClientSide: true,
    shrink: false,
    tamper(viewer) {
      const read = viewer.definitions.bind(viewer);
      viewer.definitions = async (...args) =>
        JSON.parse(JSON.stringify(await read(...args)).replaceAll('"x-kubernetes-patch-strategy"', '"ignored"'));
    },
  });
  await expect(run).rejects.toThrow(/Disagreement with seed 1003/);
});
