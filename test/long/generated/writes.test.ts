import { expect } from "vitest";
import { test } from "../../support/fixtures";
import type { Sandbox } from "../../support/sandbox";
import type { Deployer } from "../../writes/kubectl";
import { Product, type Ending } from "../../writes/product";
import { runWrites } from "../../writes/writes";

test("generated histories of writes leave each object like its twin", async ({ box }) => {
  const tally = await runWrites(box, { seed: 1001, runs: 32 });
  expect(tally.histories).toBe(32);
  expect(tally["client-side applies"]).toBeGreaterThan(30);
  expect(Math.min(tally["server-side applies"], tally["applies that take over"], tally["text fixes"])).toBeGreaterThan(
    0,
  );
});

/** For a client-side deployer, it writes to an existing object with a plain server-side apply as `kubectl`. */
class WritesAsKubectl extends Product {
  constructor(private readonly sandbox: Sandbox) {
    super(sandbox);
  }

  override async apply(manifest: object, deployer: Deployer | undefined, takeOver: string[]): Promise<Ending> {
    const { mode } = (await this.check(manifest, deployer)).deployer;
    if (mode !== "client-side" || !(await this.sandbox.live(manifest)))
      return super.apply(manifest, deployer, takeOver);
    const url = `${await this.sandbox.urlOf(manifest)}?fieldManager=kubectl&force=true`;
    const { status, body } = await this.sandbox.api.send("PATCH", url, manifest, "apply");
    return status === 200 ? { done: true } : { done: false, reason: body.message, clashes: [] };
  }
}

class RefusesEverything extends Product {
  override apply(): Promise<Ending> {
    return Promise.resolve({ done: false, reason: "No.", clashes: [] });
  }
}

test("the property fails if a client-side object is written as kubectl, server-side", async ({ box }) => {
  const run = runWrites(box, { seed: 1001, runs: 6, shrink: false, product: new WritesAsKubectl(box) });
  await expect(run).rejects.toThrow(/A history fails with seed 1001[^]*The Apply left the object unlike its twin/);
});

test("the property fails if every Apply is refused", async ({ box }) => {
  const run = runWrites(box, { seed: 1001, runs: 3, shrink: false, product: new RefusesEverything(box) });
  await expect(run).rejects.toThrow("Too many applies refused");
});
