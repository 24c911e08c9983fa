import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect } from "vitest";
import { test } from "../support/fixtures";
import { configMap, deployment, imageOf } from "../support/objects";
import { answer, type Exchange, type FaultProxy } from "../support/proxy";
import type { Sandbox } from "../support/sandbox";
import { Product } from "../writes/product";
import { comparable } from "../writes/twins";

const CLIENT_SIDE = "kubectl-client-side-apply";
const OLD = { kept: "same", changed: "old", dropped: "old" };
const NEW = { kept: "same", changed: "new" };
const subject = configMap(NEW, "subject");
const [STAGING, APPLY, FINISH] = [1, 2, 3];

/** Deploys both objects with kubectl, gives the dropped key a second owner, and deploys the new text to the twin. */
async function prepare(box: Sandbox, manager = CLIENT_SIDE) {
  const files = box.write("old.yaml", configMap(OLD, "subject"), configMap(OLD, "twin"));
  await box.kubectl(`apply --field-manager ${manager} -f ${files}`);
  for (const name of ["subject", "twin"]) await box.apply(configMap({ dropped: "old", theirs: "x" }, name), "add-on");
  await box.kubectl(`apply --field-manager ${manager} -f -`, configMap(NEW, "twin"));
  const state = async (name = "subject") => comparable(await box.live(configMap({}, name)));
  return { product: new Product(box), state, before: await state(), expected: await state("twin") };
}

/** Calls `act` with each of the product's writes and its number, from 1. */
function atWrites(proxy: FaultProxy, act: (number: number, exchange: Exchange) => unknown): void {
  let writes = 0;
  proxy.intercept = (exchange) => exchange.isWrite && act(++writes, exchange);
}

/** The server stores the request, but its reply is lost. */
async function loseReply(box: Sandbox, exchange: Exchange): Promise<true> {
  const type = exchange.body.startsWith("[") ? "json" : "apply";
  await box.api.must("PATCH", exchange.url, JSON.parse(exchange.body), type);
  return answer(exchange, 504);
}

test("the values go in one server-side apply, and every request is bound and made as the deployer", async ({
  box,
  proxy,
}) => {
  const { product, state, expected } = await prepare(box, "ci");
  proxy.seen.length = 0;
  expect(await product.apply(subject, undefined, [])).toEqual({ done: true });
  const writes = proxy.seen.filter(({ isWrite }) => isWrite);
  expect(writes.map(({ request }) => request.headers["content-type"])).toEqual(
    ["json-patch+json", "apply-patch+yaml", "json-patch+json"].map((type) => `application/${type}`),
  );
  for (const { url, body } of writes)
    expect([url, body]).toEqual([
      expect.stringContaining("fieldManager=ci&"),
      expect.stringContaining("resourceVersion"),
    ]);
  expect(await state()).toEqual(expected);
});

describe("another writer", () => {
  test.for([STAGING, APPLY, FINISH])("who adds a key before request %i keeps it", async (moment, { box, proxy }) => {
    const { product, state } = await prepare(box);
    const race = (name: string) => box.patch(configMap({}, name), "racer", { data: { raced: "yes" } });
    atWrites(proxy, async (number) => void (number === moment && (await race("subject"))));
    expect(await product.apply(subject, undefined, [])).toEqual({ done: true });
    await race("twin");
    expect(await state()).toEqual(await state("twin"));
  });

  test.for([STAGING, APPLY])("who takes a field before request %i stops the write", async (moment, { box, proxy }) => {
    const { product, state, before } = await prepare(box);
    const race = () => box.patch(subject, "racer", { data: { changed: "raced" } });
    atWrites(proxy, async (number) => void (number === moment && (await race())));
    expect(await product.apply(subject, undefined, [])).toMatchObject({ done: false });
    expect((await state())!.values).toEqual({ ...before!.values, data: { ...before!.values.data, changed: "raced" } });
    expect(await box.owners(subject)).toEqual(["add-on", CLIENT_SIDE, "racer"]);
    expect(await box.owners(subject, "data", "dropped")).toEqual(["add-on", CLIENT_SIDE]);
  });

  test("who takes a field after the apply is its only owner", async ({ box, proxy }) => {
    const { product } = await prepare(box);
    const race = () => box.patch(subject, "racer", { data: { changed: "raced" } });
    atWrites(proxy, async (number) => void (number === FINISH && (await race())));
    expect(await product.apply(subject, undefined, [])).toEqual({ done: true });
    expect(await box.owners(subject, "data", "changed")).toEqual(["racer"]);
    expect(await box.owners(subject)).toEqual(["add-on", CLIENT_SIDE, "racer"]);
  });

  test("who deletes the object after the staging does not see it come back", async ({ box, proxy }) => {
    const { product } = await prepare(box);
    const url = await box.urlOf(subject);
    atWrites(proxy, async (number) => void (number === APPLY && (await box.api.must("DELETE", url))));
    expect(await product.apply(subject, undefined, [])).toMatchObject({ done: false });
    expect(await box.live(subject)).toBeUndefined();
  });

  test("who keeps writing the status neither stops the writes nor loses anything", async ({ box }) => {
    const version = (round: number) =>
      deployment({ image: `web:${round}`, container: { env: [{ name: `V${round}`, value: "x" }] } });
    await box.kubectl("apply -f -", version(0));
    const product = new Product(box);
    let [isChurning, updates] = [true, 0];
    const churn = (async () => {
      for (; isChurning; await sleep(15))
        await box.patch(version(0), "controller", { status: { replicas: ++updates } }, "status");
    })();
    try {
      for (let round = 1; round <= 10; round++)
        expect(await product.apply(version(round), undefined, [])).toEqual({ done: true });
    } finally {
      isChurning = false;
      await churn;
    }
    const live = await box.live(version(0));
    expect([imageOf(live), live.spec.template.spec.containers[0].env]).toEqual([
      "web:10",
      [{ name: "V10", value: "x" }],
    ]);
    expect([live.status.replicas, await box.owners(live)]).toEqual([updates, ["controller", CLIENT_SIDE]]);
  });
});

describe("a failed request", () => {
  test.for([
    { step: STAGING, code: 504 },
    { step: APPLY, code: 504 },
    { step: APPLY, code: 422 },
  ])("number $step, with $code, leaves the object as it was", async ({ step, code }, { box, proxy }) => {
    const { product, state, before } = await prepare(box);
    atWrites(proxy, (number, exchange) => number === step && answer(exchange, code));
    expect(await product.apply(subject, undefined, [])).toMatchObject({
      reason: expect.stringMatching(new RegExp(`^not written.*injected ${code}`)),
    });
    expect(await state()).toEqual(before);
  });

  test("whose staging arrived all the same is undone", async ({ box, proxy }) => {
    const { product, state, before } = await prepare(box);
    atWrites(proxy, (number, exchange) => number === STAGING && loseReply(box, exchange));
    expect(await product.apply(subject, undefined, [])).toMatchObject({
      reason: expect.stringMatching(/^not written/),
    });
    expect(await state()).toEqual(before);
  });

  test.for([APPLY, FINISH])("number %i that arrived all the same is finished", async (step, { box, proxy }) => {
    const { product, state, expected } = await prepare(box);
    atWrites(proxy, (number, exchange) => number === step && loseReply(box, exchange));
    expect(await product.apply(subject, undefined, [])).toEqual({ done: true });
    expect(await state()).toEqual(expected);
  });

  test("that is the staged dry run undoes the staging", async ({ box, proxy }) => {
    const { product, state, before } = await prepare(box);
    proxy.intercept = (exchange) => /dryRun.*force=true/.test(exchange.url) && answer(exchange, 422);
    expect(await product.apply(subject, undefined, [])).toMatchObject({ reason: expect.stringContaining("refused") });
    expect(await state()).toEqual(before);
  });
});

test("if the staged dry run gives other values than kubectl's, the staging is undone", async ({ box, proxy }) => {
  const { product, state, before } = await prepare(box);
  proxy.intercept = async ({ url, body, response }) => {
    if (!/dryRun.*force=true/.test(url)) return false;
    const result = await box.api.must("PATCH", url, JSON.parse(body), "apply");
    response.writeHead(200, { "content-type": "application/json" });
    response.end(JSON.stringify({ ...result, data: { ...result.data, changed: "by a webhook" } }));
    return true;
  };
  expect(await product.apply(subject, undefined, [])).toMatchObject({
    reason: expect.stringMatching(/^not written.*Deploy this change with "kubectl apply"/),
  });
  expect(await state()).toEqual(before);
});

describe.for([CLIENT_SIDE, "ci"])("when the connection is lost for good, for the deployer %s,", (manager) => {
  test.for([
    { step: APPLY, said: /^may or may not be written.*Apply again/ },
    { step: FINISH, said: /^written, but the temporary Apply entry.*Apply again/ },
  ])("at request $step, a repeated Apply repairs the object", async ({ step, said }, { box, proxy }) => {
    const { product, state, expected } = await prepare(box, manager);
    atWrites(proxy, (number, exchange) => number >= step && answer(exchange, 504));
    expect(await product.apply(subject, undefined, [])).toMatchObject({ reason: expect.stringMatching(said) });
    expect(Object.keys((await state())!.owners)).toContain(`${manager} Apply `);

    proxy.intercept = () => false;
    expect((await product.check(subject)).deployer).toEqual({ manager, mode: "client-side" });
    expect(await product.apply(subject, undefined, [])).toEqual({ done: true });
    expect(await state()).toEqual(expected);
  });
});

test("the command line counts an unfinished write as written, and fails", async ({ box, proxy }) => {
  await prepare(box);
  atWrites(proxy, (number, exchange) => number >= FINISH && answer(exchange, 504));
  expect(await box.fieldwise(`apply ${box.write("new.yaml", subject)} --field-manager auto --yes`)).toMatchObject({
    code: 2,
    stdout: expect.stringContaining("Apply again to repair that"),
    stderr: expect.stringContaining("1 of 1 object written"),
  });
});
