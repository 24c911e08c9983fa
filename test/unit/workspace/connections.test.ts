import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { TIMING } from "../../../server/src/cluster/watch/timing";
import { Connections } from "../../../server/src/workspace/connection/connections";
import type { Settings } from "../../../server/src/workspace/settings";
import { FakeClock } from "../../support/fake-clock";
import { MemoryCluster } from "../../support/memory-cluster";
import { eventually, temporaryFolder, writeFiles } from "../../support/process";

const KUBECONFIG = `
current-context: test
contexts: [{name: test, context: {cluster: test}}]
clusters: [{name: test, cluster: {server: "https://test.invalid"}}]
`;

test.each([
  ["is written again keeps its connection", KUBECONFIG, true],
  ["stays empty loses its connection", "", false],
])("a kubeconfig that is emptied and %s", async (_name, text, isKept) => {
  const folder = temporaryFolder();
  writeFiles(folder, { config: KUBECONFIG });
  const clock = new FakeClock();
  const env = { KUBECONFIG: join(folder, "config") };
  const environment = { env, clock, timing: TIMING, openCluster: () => new MemoryCluster({ clock }) };
  const events = { onFacts: () => {}, onReplaced: () => {}, onPluginOutput: () => {} };
  const connections = new Connections(
    environment,
    () => folder,
    () => ({ connect: "auto" }) as Settings,
    events,
  );
  onTestFinished(() => {
    connections.close();
    rmSync(folder, { recursive: true });
  });
  const first = connections.for();
  await eventually(() => {
    writeFiles(folder, { config: "" });
    expect(clock.pendingTimers).toBe(1);
  });
  writeFiles(folder, { config: text });
  await clock.advance(1000);
  expect(connections.for() === first).toBe(isKept);
});
