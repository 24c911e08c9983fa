// Overlays, charts and the sources of Flux and Argo CD are checked from the text that has not been saved.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, inject, onTestFinished } from "vitest";
import { application, deploy, installArgo } from "../../controllers/argocd";
import { bootstrap, installFlux, kustomization } from "../../controllers/flux";
import { commit, initRepository } from "../../controllers/replay";
import { argoTest, fluxTest, renderTest } from "../../support/fixtures";
import { linesOf, type LspClient } from "../../support/lsp-client";
import { configMap } from "../../support/objects";
import { eventually, writeFiles } from "../../support/process";
import { countRuns } from "../../support/runs";
import type { Sandbox } from "../../support/sandbox";
import { hotfixRelease, installChart, playFluxStory, playOverlayStory } from "../../support/story";

const PATCH = "kustomize/overlays/prod/memory.yaml";
const STAGING = "kustomize/overlays/staging/kustomization.yaml";

/** Types, waits as a user would, and gives what the file then shows. Nothing is saved. */
async function type(lsp: LspClient, name: string, old: string, text: string): Promise<string[]> {
  await lsp.replace(name, old, text);
  await lsp.plan(name);
  return lsp.brief(name);
}

const openAll = (box: Sandbox, lsp: LspClient, ...names: string[]) =>
  Promise.all(names.map((name) => lsp.open(name, box.read(name))));

renderTest(
  "an edit renders only its overlay, once, and the findings stay on their lines meanwhile",
  async ({ box, startLsp }) => {
    await playOverlayStory(box);
    const takeRenders = countRuns(box, { kustomize: ["build"] });
    const lsp = await startLsp();
    await openAll(box, lsp, PATCH, STAGING);
    const saved = box.read(PATCH);
    expect(lsp.brief(PATCH)).toEqual(["12 conflict"]);

    const meanwhile = await lsp.replace(PATCH, "apiVersion", "# A comment\napiVersion");
    expect(meanwhile.map(({ range }) => range.start.line + 1)).toEqual([13]);
    const titles = (await lsp.actions(PATCH, "memory")).map(({ title }) => title);
    expect(titles).toContain('Use the live value of memory: "1Gi"');
    expect(await type(lsp, PATCH, "512Mi", "1Gi")).toEqual([]);
    expect((await lsp.status(PATCH)).summary).toBe("4 conflicts");

    await type(lsp, STAGING, "2.2.0", "2.2.");
    takeRenders();
    for (const [old, tag] of [
      ["2.2.", "2.2.1"],
      ["2.2.1", "2.2.12"],
    ])
      await lsp.replace(STAGING, old, tag);
    await lsp.plan(STAGING);
    const renders = takeRenders();
    await type(lsp, STAGING, "2.2.12", "2.3.0");
    expect([renders, linesOf(await lsp.plan(STAGING)).at(-2)]).toEqual([takeRenders(), "    ~ image | 2.2.0 → 2.3.0"]);

    await openAll(box, lsp, "kustomize/base/kustomization.yaml");
    await type(lsp, "kustomize/base/kustomization.yaml", "REGION=eu", "REGION=us");
    expect((await lsp.preview(STAGING)).details).toContain(
      "It includes the unsaved changes in kustomize/base/kustomization.yaml.",
    );
    await lsp.close("kustomize/base/kustomization.yaml");

    // Closed without saving, the file counts as it is on disk.
    await openAll(box, lsp, "kustomize/overlays/prod/kustomization.yaml");
    await lsp.close(PATCH);
    await lsp.plan("kustomize/overlays/prod/kustomization.yaml");
    expect([(await lsp.status("kustomize/overlays/prod/kustomization.yaml")).summary, box.read(PATCH)]).toEqual([
      "5 conflicts",
      saved,
    ]);
  },
);

renderTest("a half-typed line is an error of its own, and is not applied", async ({ box, startLsp }) => {
  await playOverlayStory(box);
  const lsp = await startLsp();
  await openAll(box, lsp, PATCH);
  expect(await type(lsp, PATCH, "name: api", 'name: "api')).toEqual([expect.stringMatching(/invalid/), "12 conflict"]);
  expect(await lsp.status(PATCH)).toMatchObject({ state: "problems", summary: "not valid YAML" });
  expect((await lsp.preview(PATCH)).message).toContain("is not valid YAML");
  expect(await type(lsp, PATCH, '"api', "api")).toEqual(["12 conflict"]);
});

renderTest("a newer edit ends the program that renders an older one", async ({ box, startLsp }) => {
  await playOverlayStory(box);
  const started = join(box.home, "started");
  const slow = `#!/bin/sh
if grep -qs slow "$2/kustomization.yaml"; then echo $$ > "${started}"; exec sleep 200; fi
exec "${inject("render")!.kustomize}" "$@"
`;
  writeFiles(box.home, { slow });
  const lsp = await startLsp({ kustomizePath: join(box.home, "slow") });
  await openAll(box, lsp, STAGING);
  await lsp.replace(STAGING, "2.2.0", "slow");
  const pid = await eventually(() => Number(readFileSync(started, "utf8").match(/\d+/)![0]));
  await type(lsp, STAGING, "slow", "2.4.0");
  expect(linesOf(await lsp.plan(STAGING)).at(-2)).toContain("2.2.0 → 2.4.0");
  await eventually(() => expect(() => process.kill(pid, 0)).toThrow());
});

renderTest("an address is not fetched before the file is saved", async ({ box, startLsp }) => {
  const asked: string[] = [];
  const server = createServer(({ url }, response) => (asked.push(url!), response.end(JSON.stringify(configMap({})))));
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  box.write("fetching/own.yaml", configMap({}, "own"));
  const name = box.write("fetching/kustomization.yaml", "resources:\n  - own.yaml\n");
  const lsp = await startLsp();
  await openAll(box, lsp, name);
  await type(
    lsp,
    name,
    "own.yaml",
    `own.yaml\n  - http://127.0.0.1:${(server.address() as AddressInfo).port}/more.yaml`,
  );
  expect([asked, lsp.diagnostics(name)[0].message]).toEqual([[], expect.stringContaining("save the file to fetch it")]);

  box.write(name, lsp.text(name));
  await lsp.notify("textDocument/didSave", { textDocument: { uri: lsp.uri(name) } });
  await eventually(async () => expect((await lsp.plan(name)).summary).toBe("2 to create."));
});

renderTest(
  "values and templates count as they are typed, but Helm's own command needs them saved",
  async ({ box, startLsp }) => {
    await installChart(box, "", box.namespace);
    await hotfixRelease(box);
    const [values, template] = ["chart/values-prod.yaml", "chart/templates/deployment.yaml"];
    const lsp = await startLsp();
    await openAll(box, lsp, values, template);
    expect([lsp.brief(values), lsp.brief(template)]).toEqual([["2 conflict"], ["20 conflict"]]);
    expect(await type(lsp, values, "3.4.0", "3.4.1\nreplicaCount: 6")).toEqual([]);
    expect(await type(lsp, template, "30s", "90s")).toEqual([]);
    expect((await lsp.status(values)).state).toBe("clean");
    expect((await lsp.preview(values)).message).toContain("has unsaved changes, which its deployer would not see");
  },
);

fluxTest(
  "a manifest, a Kustomization's variable and a HelmRelease's values count as they are typed",
  async ({ box, startLsp }) => {
    await playFluxStory(box);
    const [manifest, definition, release] = [
      "apps/storefront/deployment",
      "clusters/prod/storefront",
      "apps/storefront/search",
    ].map((name) => `flux/${name}.yaml`);
    const lsp = await startLsp();
    await openAll(box, lsp, manifest, definition, release);
    expect([manifest, definition, release].map((name) => lsp.brief(name))).toEqual([
      ["18 overwrite"],
      ["16 overwrite"],
      ["14 overwrite"],
    ]);
    expect(await type(lsp, definition, '"2"', '"5"')).toEqual([]);
    expect(await type(lsp, release, "replicas: 2", "replicas: 4")).toEqual([]);
    expect(await type(lsp, manifest, "light", 'light\n            - { name: MAINTENANCE, value: "on" }')).toEqual([]);
    await type(lsp, manifest, lsp.text(manifest), "# apiVersion\n");
    expect(linesOf(await lsp.plan(release)).join("\n")).toMatch(/- storefront \| Deployment/);
  },
);

fluxTest("the first answer and an edit build no source that does not read the file", async ({ box, startLsp }) => {
  await Promise.all([installFlux(box), initRepository(box)]);
  for (let n = 0; n < 5; n++) {
    box.write(
      `fleet/cluster/${n}.yaml`,
      kustomization(`app-${n}`, box.namespace, { path: `./fleet/${n}`, targetNamespace: box.namespace }),
    );
    box.write(`fleet/${n}/map.yaml`, configMap({ mode: "calm" }, `map-${n}`));
  }
  await commit(box);
  await bootstrap(box, { path: "./fleet/cluster" });
  const log = join(box.home, "built");
  const logging = `#!/bin/sh\nfor last; do :; done\nbasename "$last" >> "${log}"\nexec "${inject("render")!.kustomize}" "$@"\n`;
  writeFiles(box.home, { logging });
  const takeBuilt = () => {
    const folders = existsSync(log) ? readFileSync(log, "utf8").trim().split("\n") : [];
    rmSync(log, { force: true });
    return [...new Set(folders)].sort();
  };
  const lsp = await startLsp({ kustomizePath: join(box.home, "logging") });
  await openAll(box, lsp, "fleet/3/map.yaml");
  expect([(await lsp.status("fleet/3/map.yaml")).summary, takeBuilt()]).toEqual(["unchanged", ["3", "cluster"]]);
  await type(lsp, "fleet/3/map.yaml", "calm", "loud");
  expect([(await lsp.status("fleet/3/map.yaml")).summary, takeBuilt()]).toEqual(["no conflicts", ["3"]]);
});

argoTest("a file that Argo CD deploys counts as it is typed", async ({ box, startLsp }) => {
  await Promise.all([installArgo(box), initRepository(box)]);
  const name = box.write("typed/settings.yaml", configMap({ mode: "calm" }));
  await deploy(
    box,
    application(box, "shop", { path: "typed" }, { syncPolicy: { syncOptions: ["ServerSideApply=true"] } }),
  );
  await box.patch(configMap({}), "oncall", { data: { mode: "loud" } });
  const lsp = await startLsp();
  await openAll(box, lsp, name);
  expect([lsp.brief(name), await type(lsp, name, "calm", "loud")]).toEqual([["6 overwrite"], []]);
});
