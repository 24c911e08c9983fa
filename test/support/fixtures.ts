import { inject, test as base } from "vitest";
import { LspClient } from "./lsp-client";
import { FaultProxy } from "./proxy";
import { Sandbox } from "./sandbox";

const cluster = inject("cluster");

interface Fixtures {
  box: Sandbox;
  /** The sandbox's kubeconfig goes through it. */
  proxy: FaultProxy;
  startLsp: (settings?: object, options?: Parameters<typeof LspClient.start>[2]) => Promise<LspClient>;
}

const extended = base.extend<Fixtures>({
  // eslint-disable-next-line no-empty-pattern -- vitest reads a fixture's needs from this pattern
  box: async ({}, use) => {
    const box = await Sandbox.create(cluster!, inject("render"));
    await use(box);
    await box.close();
  },
  proxy: async ({ box }, use) => {
    const proxy = await FaultProxy.start(box.info);
    box.configure({ server: proxy.url });
    await use(proxy);
    proxy.close();
  },
  startLsp: async ({ box }, use) => {
    const clients: LspClient[] = [];
    await use(async (settings, options) => clients[clients.push(await LspClient.start(box, settings, options)) - 1]);
    await Promise.all(clients.map((client) => client.stop()));
  },
});

/** A test with a namespace of its own on the real API server. */
export const test = extended.skipIf(!cluster) as typeof extended;
export const fluxTest = extended.skipIf(!inject("render")?.flux) as typeof extended;
export const helmfileTest = extended.skipIf(!inject("render")?.helmfile) as typeof extended;
export const argoTest = extended.skipIf(!inject("hasArgo")) as typeof extended;
export const renderTest = extended.skipIf(!inject("render")) as typeof extended;
