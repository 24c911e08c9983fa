// A fix goes to this environment's own file. Each is saved, and the real deployer then runs.
import { expect } from "vitest";
import { application, deploy, installArgo } from "../../controllers/argocd";
import { bootstrap, installFlux, reconcileAll } from "../../controllers/flux";
import { commit, initRepository } from "../../controllers/replay";
import { deployChart, mustHelm, template, VALUES_AS_CONFIG_MAP, writeChart } from "../../support/charts";
import { argoTest, fluxTest, renderTest } from "../../support/fixtures";
import { configMap, deployment, imageOf } from "../../support/objects";
import { hotfixRelease, installChart, playFluxStory, playOverlayStory } from "../../support/story";
import { cpSync } from "node:fs";

const BASE = "kustomize/base/deployment.yaml";
const USE_LIVE = "Use the live value";

renderTest(
  "a base's value goes into the overlay's patch, which is made if there is none",
  async ({ box, startLsp }) => {
    await playOverlayStory(box);
    await box.kubectl("set env deployment/staging-api LOG_LEVEL=trace");
    const [base, staging] = [box.read(BASE), "kustomize/overlays/staging/kustomization.yaml"];
    box.write(staging, box.read(staging).replaceAll("\n", "\r\n"));
    const lsp = await startLsp();
    await lsp.open(BASE, base);
    const titles = (await lsp.actions(BASE, "value: info")).map(({ title }) => title);
    expect(titles.filter((title) => title.startsWith(USE_LIVE))).toEqual([
      'Use the live value of env[name="LOG_LEVEL"].value: "debug" (in memory.yaml)',
      'Use the live value of env[name="LOG_LEVEL"].value: "trace" (in staging/kustomization.yaml)',
      'Use the live value of env[name="LOG_LEVEL"].value: "debug" (shared by 2 overlays)',
      'Use the live value of env[name="LOG_LEVEL"].value: "trace" (shared by 2 overlays)',
    ]);
    expect(await lsp.saveFix(BASE, "value: info", '"debug"')).toBe("kustomize/overlays/prod/memory.yaml");
    expect(await lsp.saveFix(BASE, "value: info", '"trace"')).toBe(staging);
    expect(box.read(staging)).not.toMatch(/[^\r]\n/);
    expect([lsp.brief(BASE), box.read(BASE)]).toEqual([[], base]);

    await box.kubectl("apply --server-side --field-manager=ci -k kustomize/overlays/staging");
    expect(await box.kubectl("kustomize kustomize/overlays/prod")).toMatch(/LOG_LEVEL\s+value: debug[^]*memory: 512Mi/);
  },
);

renderTest("a chart's default goes into the release's values file, under a new key", async ({ box, startLsp }) => {
  await installChart(box, "", box.namespace);
  await box.kubectl("scale deployment/shop-checkout --replicas=6");
  await box.kubectl("set resources deployment/shop-checkout --limits=memory=1Gi");
  const [name, defaults] = ["chart/values.yaml", box.read("chart/values.yaml")];
  const lsp = await startLsp();
  await lsp.open(name, defaults);
  for (const at of ["replicaCount", "memory"])
    expect(await lsp.saveFix(name, at, USE_LIVE)).toBe("chart/values-prod.yaml");
  expect([box.read(name), box.read("chart/values-prod.yaml")]).toEqual([
    defaults,
    "image:\n  tag: 3.4.0\nreplicaCount: 6\nresources:\n  limits:\n    memory: 1Gi\n",
  ]);
  await mustHelm(box, "upgrade shop ./chart --values chart/values-prod.yaml");
});

renderTest("so does the default of a packed chart, which no file here sets", async ({ box, startLsp }) => {
  await installChart(box, "", box.namespace);
  await hotfixRelease(box);
  await mustHelm(box, "package chart");
  const name = box.write("prod.yaml", box.read("chart/values-prod.yaml"));
  const sources = [{ helm: `${box.namespace}-1.0.0.tgz`, release: "shop", values: [name] }];
  box.write(".fieldwise.yaml", { sources });
  const lsp = await startLsp();
  await lsp.open(name, box.read(name));
  expect(await lsp.saveFix(name, "image", `${USE_LIVE} of replicas`)).toBe(name);
  expect(box.read(name)).toContain("replicaCount: 6");
});

fluxTest("a HelmRelease gets the value that its chart has as a default", async ({ box, startLsp }) => {
  const root = await playFluxStory(box);
  await box.kubectl("set image deployment/search search=example.com/shop/search:1.9.1");
  const name = "flux/charts/search/values.yaml";
  const lsp = await startLsp();
  await lsp.open(name, box.read(name));
  expect(await lsp.saveFix(name, "image", USE_LIVE)).toBe("flux/apps/storefront/search.yaml");
  await reconcileAll(box, root);
  expect(imageOf(await box.live(deployment({ name: "search" })))).toBe("example.com/shop/search:1.9.1");
});

fluxTest(
  "a live value with ${…} is copied, and escaped only where Flux fills in variables",
  async ({ box, startLsp }) => {
    await Promise.all([installFlux(box), initRepository(box)]);
    const maps = ["filled", "plain"].map((name) => configMap({ greeting: "hello" }, name));
    const [filled, plain] = maps.map((map) => box.write(`escaped/${map.metadata.name}/map.yaml`, map));
    await commit(box);
    const spec = (name: string) => ({ path: `./escaped/${name}`, targetNamespace: box.namespace });
    const roots = [
      await bootstrap(box, { ...spec("filled"), postBuild: { substitute: { USER: "flux" } } }, "filled"),
      await bootstrap(box, spec("plain"), "plain"),
    ];
    for (const map of maps) await box.patch(map, "oncall", { data: { greeting: "hello ${USER}" } });
    const lsp = await startLsp();
    for (const name of [filled, plain]) {
      await lsp.open(name, box.read(name));
      await lsp.saveFix(name, "greeting", USE_LIVE);
    }
    expect([box.read(filled), box.read(plain)]).toEqual([
      expect.stringContaining("hello $${USER}"),
      expect.stringContaining("hello ${USER}"),
    ]);
    for (const root of roots) await reconcileAll(box, root);
    for (const map of maps) expect((await box.live(map)).data.greeting).toBe("hello ${USER}");
  },
);

fluxTest(
  "the mark of a restart is not for Git, and the advice keeps Flux from restarting again",
  async ({ box, startLsp }) => {
    await Promise.all([installFlux(box), initRepository(box)]);
    const name = box.write("restarted/web.yaml", deployment());
    await commit(box);
    const root = await bootstrap(box, { path: "./restarted", targetNamespace: box.namespace });
    const markAfterFlux = () =>
      reconcileAll(box, root).then(async () => (await box.live(deployment())).spec.template.metadata.annotations);
    await box.kubectl("rollout restart deployment/web");
    const lsp = await startLsp();
    await lsp.open(name, box.read(name));
    const [{ message, range }] = lsp.diagnostics(name);
    expect(message).toMatch(/^.*removes the mark of kubectl rollout restart, and so restarts the pods again/);
    const actions = await lsp.request("textDocument/codeAction", {
      textDocument: { uri: lsp.uri(name) },
      range,
      context: { diagnostics: [] },
    });
    expect([message, JSON.stringify(actions.map(({ edit }: any) => edit))].join()).not.toMatch(/copy it|restartedAt/);
    expect(await markAfterFlux()).toBeUndefined();

    await box.kubectl(`${/"kubectl (rollout restart [^"]*)"/.exec(message)![1]} deployment/web`);
    expect(Object.keys(await markAfterFlux())).toEqual(["kubectl.kubernetes.io/restartedAt"]);
  },
);

argoTest(
  "no fix takes the image out of a chart that Argo CD deploys, and the live one goes into the Application",
  async ({ box, startLsp }) => {
    await Promise.all([installArgo(box), initRepository(box)]);
    cpSync("examples/chart", `${box.cwd}/kept-chart`, { recursive: true });
    const app = application(
      box,
      "shop",
      { path: "kept-chart" },
      { syncPolicy: { syncOptions: ["ServerSideApply=true"] } },
    );
    const definition = box.write("shop.yaml", app);
    await deploy(box, app);
    const shop = deployment({ name: "shop-checkout" });
    await box.kubectl(
      "set image deployment/shop-checkout checkout=example.com/shop/checkout:3.4.1 --field-manager=image-updater",
    );
    const lsp = await startLsp();
    const name = "kept-chart/values.yaml";
    await lsp.open(name, box.read(name));
    const titles = (await lsp.actions(name, "tag")).filter(({ edit }) => edit).map(({ title }) => title);
    expect(titles.filter((title) => !title.startsWith(USE_LIVE))).toEqual([]);
    expect(await lsp.saveFix(name, "tag", USE_LIVE)).toBe(definition);
    await box.kubectl(`apply --server-side --force-conflicts -f ${definition}`);
    await deploy(box, app);
    expect(imageOf(await box.live(shop))).toBe("example.com/shop/checkout:3.4.1");
  },
);

renderTest("a values file whose only key a --set overrides is found as that release's", async ({ box, startLsp }) => {
  writeChart(
    box,
    { tag: "latest", mode: "calm" },
    { "map.yaml": VALUES_AS_CONFIG_MAP, "other.yaml": template("ConfigMap", "other") },
  );
  const name = box.write("values-prod.yaml", "tag: v1\n");
  await deployChart(box, `-f ${name} --set tag=v2`);
  const lsp = await startLsp();
  await lsp.open(name, box.read(name));
  expect(await lsp.status(name)).toMatchObject({
    source: expect.stringMatching(/^app in .*values-prod.yaml/),
    summary: "unchanged",
  });

  // The record cannot prove it, which matters once the file says more.
  await lsp.replace(name, "v1", "v1\nmode: loud");
  expect((await lsp.plan(name)).summary).toBe("1 to update, 1 unchanged. 1 thing could not be checked.");
});
