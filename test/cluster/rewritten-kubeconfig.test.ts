import { expect } from "vitest";
import { stringify } from "yaml";
import { test } from "../support/fixtures";
import { configMap } from "../support/objects";
import { eventually } from "../support/process";
import { answer, type FaultProxy } from "../support/proxy";
import type { Sandbox } from "../support/sandbox";

const MAPS = ["one", "two", "three"].map((name) => configMap({ level: "info" }, name));
const TEXT = MAPS.map((map) => stringify(map)).join("---\n");
const writtenBy = (proxy: FaultProxy) => proxy.seen.filter(({ isWrite }) => isWrite);

/** Makes the proxy accept one token only, and gives the way to issue the next one as a sign-in tool would. */
async function rotatingToken(box: Sandbox, proxy: FaultProxy, beforeWrite = async () => {}) {
  let valid = "";
  proxy.intercept = async (exchange) => {
    const { headers } = exchange.request;
    if (headers.authorization !== `Bearer ${valid}`) return answer(exchange, 401);
    headers.authorization = `Bearer ${box.info.tokens.admin}`;
    if (exchange.isWrite) await beforeWrite();
  };
  const rotate = async () => {
    const next = crypto.randomUUID();
    await box.kubectl(`config set-credentials admin --token=${next}`);
    valid = next;
  };
  await rotate();
  return rotate;
}

test("a token that is rewritten after the preview and during the write stops nothing", async ({
  box,
  proxy,
  startLsp,
}) => {
  const rotate: () => Promise<void> = await rotatingToken(box, proxy, () => rotate());
  const lsp = await startLsp({ fieldManager: "ci" });
  await lsp.open("maps.yaml", TEXT);
  const preview = await lsp.preview("maps.yaml");
  await rotate();
  expect(await lsp.commit(preview)).toMatchObject({ outcome: "done" });
  for (const map of MAPS) expect(await box.owners(map)).toEqual(["ci"]);
});

test("the command line goes on with a token that is rewritten during its writes", async ({ box, proxy }) => {
  const rotate: () => Promise<void> = await rotatingToken(box, proxy, () => rotate());
  expect(await box.fieldwise(`apply --yes ${box.write("maps.yaml", TEXT)}`)).toMatchObject({ code: 0 });
  for (const map of MAPS) expect(await box.owners(map)).toEqual(["kubectl"]);
});

test("the editor takes a new token while the old one still works, and keeps its watch", async ({
  box,
  proxy,
  startLsp,
}) => {
  const lsp = await startLsp({ fieldManager: "ci" });
  await box.apply(MAPS[0], "ci");
  await lsp.open("map.yaml", stringify(configMap({ level: "debug" }, "one")));
  await eventually(() => expect(proxy.objectWatches.length).toBe(1));
  const [watch] = proxy.objectWatches;
  await box.kubectl(`config set-credentials admin --token=${box.info.tokens.viewer}`);
  await eventually(async () => expect((await lsp.preview("map.yaml")).message).toMatch("You are not allowed to patch"));
  expect(proxy.watches.has(watch)).toBe(true);
});

test.for(["set users.admin.act-as ada", "set-context admin --namespace=default", "set-context admin --user=viewer"])(
  "kubectl config %s after the preview stops the write",
  async (change, { box, proxy, startLsp }) => {
    const lsp = await startLsp({ fieldManager: "ci" }, { inProcess: {} });
    await lsp.open("maps.yaml", TEXT);
    const preview = await lsp.preview("maps.yaml");
    await box.kubectl(`config ${change}`);
    expect(await lsp.commit(preview)).toMatchObject({ message: expect.stringContaining("changed after the preview") });
    expect(writtenBy(proxy)).toEqual([]);
  },
);
