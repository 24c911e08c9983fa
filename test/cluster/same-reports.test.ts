// The command line and the language server, over the same repositories.
import { expect } from "vitest";
import { bootstrap, installFlux, kustomization, reconcileAll } from "../controllers/flux";
import { commit, initRepository } from "../controllers/replay";
import { deployChart, VALUES_AS_CONFIG_MAP, writeChart } from "../support/charts";
import { fluxTest, renderTest, test } from "../support/fixtures";
import { autoscaler, configMap, deployment, widgets } from "../support/objects";
import { eventually } from "../support/process";
import { answer } from "../support/proxy";
import { expectSameReports } from "../support/same-reports";
import type { Sandbox } from "../support/sandbox";

const namespace = (name: string) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name } });
const edit = (box: Sandbox, object: object, data: object) => box.patch(object, "oncall", { data });
const verdictsOf = ({ report }: any) =>
  report.objects.map(({ name, verdict, manager }: any) => `${name} ${verdict} ${manager}`);

test("plain files: a Namespace, an autoscaler and the deployer in sibling files", async ({ box, startLsp }) => {
  await initRepository(box);
  const fresh = `${box.namespace}-new`;
  box.write("shop/a-namespace.yaml", namespace(fresh));
  box.write("shop/fresh.yaml", configMap({ a: "1" }, "fresh", { namespace: fresh }));
  box.write("shop/scaler.yaml", autoscaler());
  box.write("shop/web.yaml", deployment({ replicas: 2 }));
  box.write("shop/settings.yaml", configMap({ a: "1" }));
  box.write("lost/map.yaml", configMap({}, "lost", { namespace: `${box.namespace}-nowhere` }));
  await Promise.all([box.apply(deployment({ replicas: 2 }), "ci"), box.apply(configMap({ a: "1" }), "ci")]);
  await edit(box, configMap({}), { b: "2" });

  const result = await expectSameReports(box, await startLsp());
  expect(verdictsOf(result)).toEqual([
    "lost invalid kubectl",
    `${fresh} create ci`,
    "fresh create ci",
    `${autoscaler().metadata.name} create ci`,
    "settings unchanged ci",
    "web unchanged ci",
  ]);
  expect(result.findings.map(({ code }) => code)).toEqual(["invalid", "autoscaled"]);
});

test("a value that reads like advice is shown as it is, and each front end words its own advice", async ({
  box,
  startLsp,
}) => {
  const file = box.write("map.yaml", configMap({ a: "1" }));
  await box.apply(configMap({ a: "1" }), "ci");
  await box.patch(configMap({}), "kubectl-edit", { data: { a: "with --force-field" } });
  const lsp = await startLsp({ fieldManager: "ci" });
  await lsp.open(file, box.read(file));
  const owns = /"with --force[^]*It may be a hotfix: .* over \((.*)\)\.$/;
  const { findings } = await box.check(`${file} --field-manager ci`);
  const advice = [findings[0], lsp.diagnostics(file)[0]].map(({ message }) => owns.exec(message)?.[1]);
  expect(advice).toEqual(["with --force-field", "with the quick fix"]);
});

test("two copies of an object in a folder are each compared with the live one", async ({ box, startLsp }) => {
  await initRepository(box);
  box.write("copies/a.yaml", configMap({ a: "2" }));
  box.write("copies/b.yaml", configMap({ a: "2" }));
  await box.apply(configMap({ a: "1" }), "ci");
  expect((await expectSameReports(box, await startLsp())).verdicts).toEqual(["update", "update"]);
});

test("a sibling's unsaved text counts, and Apply writes its Namespace first", async ({ box, startLsp }) => {
  const fresh = `${box.namespace}-new`;
  const map = configMap({ a: "1" }, "fresh", { namespace: fresh });
  box.write("shop/a-namespace.yaml", namespace(`${box.namespace}-old`));
  box.write("shop/map.yaml", map);
  const lsp = await startLsp({ fieldManager: "ci" });
  for (const file of ["shop/a-namespace.yaml", "shop/map.yaml"]) await lsp.open(file, box.read(file));
  expect(lsp.diagnostics("shop/map.yaml").map(({ code }) => code)).toEqual(["invalid"]);

  await lsp.replace("shop/a-namespace.yaml", "-old", "-new");
  await eventually(() => expect(lsp.brief("shop/map.yaml")).toEqual([]));
  const preview = await lsp.preview("shop/map.yaml");
  expect(preview.details.join(" ")).toContain(`needs Namespace/${fresh}, which will be applied first`);
  expect(await lsp.commit(preview)).toMatchObject({ outcome: "done", written: 2 });
  expect((await box.live(map)).data).toEqual({ a: "1" });
});

renderTest("overlays: a CRD and a Namespace that one source adds and others use", async ({ box, startLsp }) => {
  await initRepository(box);
  const { crd, widget } = widgets(box.namespace, { size: { type: "integer" } });
  const fresh = `${box.namespace}-new`;
  box.write("platform/all.yaml", crd, namespace(fresh));
  box.write("platform/kustomization.yaml", { resources: ["all.yaml"] });
  box.write("base/map.yaml", configMap({ a: "1" }));
  box.write("base/widget.yaml", widget({ size: 1 }));
  box.write("base/kustomization.yaml", { resources: ["map.yaml", "widget.yaml"] });
  box.write("new/kustomization.yaml", { resources: ["../base"], namespace: fresh });
  box.write("prod/kustomization.yaml", { resources: ["../base"], namePrefix: "prod-" });
  box.write("plain/widget.yaml", widget({ size: 2 }));
  // An overlay of which nothing exists would be taken for another cluster's.
  box.write(".fieldwise.yaml", "sources: [{ kustomize: new }]\n");
  await box.apply(configMap({ a: "1" }, "prod-settings"), "ci");
  await commit(box);

  const calm = await box.check([]);
  expect([calm.code, calm.verdicts.filter((verdict: string) => verdict !== "create")]).toEqual([0, ["unchanged"]]);
  box.write("plain/widget.yaml", widget({ size: 3 }));
  expect(await box.check("--since HEAD")).toMatchObject({ code: 0, verdicts: ["create"] });

  // The new CRD's schema is what the object is held to.
  box.write("plain/widget.yaml", widget({ size: "large" }));
  await edit(box, configMap({}, "prod-settings"), { a: "2" });
  const { brief } = await expectSameReports(box, await startLsp());
  expect(brief).toEqual(["conflict .data.a oncall", "invalid .spec.size"]);
});

renderTest("charts: a release that is found, and one that is declared", async ({ box, startLsp }) => {
  await initRepository(box);
  // Every release of a chart of that name on the cluster would be found.
  const chart = `chart-${box.namespace}`;
  writeChart(box, { mode: "calm", size: "small" }, { "settings.yaml": VALUES_AS_CONFIG_MAP }, chart);
  box.write(`${chart}/Chart.yaml`, { apiVersion: "v2", name: chart, version: "1.0.0" });
  box.write("deploy/prod.yaml", "mode: strict\n");
  await deployChart(box, "-f deploy/prod.yaml", chart);
  await edit(box, configMap({}), { mode: "loose" });
  writeChart(box, { a: "1" }, { "map.yaml": VALUES_AS_CONFIG_MAP.replace("settings", "other") }, "second");
  box.write(".fieldwise.yaml", "sources: [{ helm: second, release: second, set: [a=two] }]\n");

  const { brief, verdicts } = await expectSameReports(box, await startLsp());
  expect([verdicts, brief]).toEqual([["create", "conflict"], ["conflict .data.mode oncall"]]);
});

async function deployWithFlux(box: Sandbox) {
  await Promise.all([installFlux(box), initRepository(box)]);
  box.write("gitops/app/settings.yaml", configMap({ mode: "${MODE}" }));
  box.write("gitops/app/old.yaml", configMap({}, "old"));
  const spec = { path: "./gitops/app", targetNamespace: box.namespace, postBuild: { substitute: { MODE: "calm" } } };
  box.write("gitops/cluster/app.yaml", kustomization("app", box.namespace, spec));
  await commit(box);
  await reconcileAll(box, await bootstrap(box, { path: "./gitops/cluster" }));
}

fluxTest("Flux: an overwrite and a prune, below a root", async ({ box, startLsp }) => {
  await deployWithFlux(box);
  await edit(box, configMap({}), { mode: "loud" });
  box.write("gitops/app/old.yaml", "");
  const { findings } = await expectSameReports(box, await startLsp());
  expect(findings.map(({ code }) => code)).toEqual(["overwrite", "prune"]);
});

fluxTest(
  "a list of definitions that fails is said in the editor too, and tried again",
  async ({ box, proxy, startLsp }) => {
    await Promise.all([installFlux(box), initRepository(box)]);
    const file = box.write("gitops/app/settings.yaml", configMap({ mode: "calm" }));
    await commit(box);
    await bootstrap(box, { path: "./gitops/app", targetNamespace: box.namespace });
    proxy.intercept = (exchange) => /\/kustomizations(\?|$)/.test(exchange.url) && answer(exchange, 500);
    const timing = { watchSeconds: 55, graceMs: 5000, pollMs: 300, firstRetryMs: 50, maxRetryMs: 300 };
    const lsp = await startLsp({}, { inProcess: { timing } });

    const { report } = await expectSameReports(box, lsp);
    expect(report.unchecked).toEqual([
      {
        cause: "request",
        what: "whether any Flux Kustomization deploys this repository",
        reason: expect.stringContaining("Try again"),
      },
    ]);
    await lsp.open(file, box.read(file));
    expect([lsp.brief(file), (await lsp.status(file)).state]).toEqual([["1 unchecked"], "unknown"]);

    proxy.intercept = () => false;
    await eventually(async () =>
      expect(await lsp.status(file)).toMatchObject({ state: "clean", source: expect.stringContaining("root") }),
    );
  },
);
