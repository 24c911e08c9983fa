// What a change to a HelmRelease does. Each plan is held against the replay of helm-controller, which runs the real Helm.
import { stringify } from "yaml";
import { expect } from "vitest";
import { bootstrap, installFlux, reconcileAll } from "../../controllers/flux";
import { correctDrift } from "../../controllers/flux-helm";
import { commit, initRepository } from "../../controllers/replay";
import { template, writeChart } from "../../support/charts";
import { fluxTest as test } from "../../support/fixtures";
import { claim, configMap, widgets } from "../../support/objects";
import type { Sandbox } from "../../support/sandbox";

const SETTINGS = template("ConfigMap", "settings", "data: { mode: {{ .Values.mode }} }");
const codesOf = (object: any) => object.findings.map(({ code }: any) => code);
const dataOf = async (box: Sandbox) => (await box.live(configMap({}))).data;

function writeRelease(box: Sandbox, spec: object = {}, ofChart: object = {}): any {
  const chart = { spec: { chart: "./packed", sourceRef: { kind: "GitRepository", name: "deploy" }, ...ofChart } };
  const release = {
    apiVersion: "helm.toolkit.fluxcd.io/v2",
    kind: "HelmRelease",
    metadata: { name: "shop", namespace: box.namespace },
    spec: { interval: "10m", chart, ...spec },
  };
  box.write("releases/release.yaml", release);
  return release;
}

const writeMetadata = (box: Sandbox, version: string, name = `app-${box.namespace}`) =>
  box.write("packed/Chart.yaml", { apiVersion: "v2", name, version });

async function deployed(box: Sandbox, spec: object = {}) {
  await Promise.all([installFlux(box), initRepository(box)]);
  writeChart(box, { mode: "calm" }, { "settings.yaml": SETTINGS, "data.yaml": stringify(claim()) }, "packed");
  const release = writeRelease(box, spec);
  await commit(box);
  const root = await bootstrap(box, { path: "./releases" });
  return { release, reconcile: () => reconcileAll(box, root) };
}

test.for<[string, (box: Sandbox) => unknown]>([
  ["release name", (box) => writeRelease(box, { releaseName: "store" })],
  ["chart name", (box) => writeMetadata(box, "2.0.0", "renamed")],
])("a new %s uninstalls first, so a claim that keeps its name is lost", async ([, change], { box }) => {
  const { reconcile } = await deployed(box);
  const { uid } = (await box.live(claim())).metadata;
  change(box);
  const { the, code } = await box.plan();
  await reconcile();
  expect([code, codesOf(the["PersistentVolumeClaim/data"]).sort()]).toEqual([1, ["data-loss", "replace"]]);
  expect((await box.live(claim())).metadata.uid).not.toBe(uid);
});

test("an edited chart arrives only with a new version, and a suspended release gets nothing", async ({ box }) => {
  const { reconcile } = await deployed(box);
  const outcome = async () => {
    const { the } = await box.plan();
    await reconcile();
    return [codesOf(the["ConfigMap/settings"]), (await dataOf(box)).mode];
  };
  box.write("packed/values.yaml", { mode: "loud" });
  expect(await outcome()).toEqual([["not-applied"], "calm"]);
  writeMetadata(box, "1.0.1");
  expect(await outcome()).toEqual([[], "loud"]);
  writeRelease(box, { suspend: true, values: { mode: "quiet" } });
  expect(await outcome()).toEqual([["not-applied"], "loud"]);
});

test.for<[string, object, (live: any) => unknown]>([
  ["values", { values: { mode: "loud" } }, ({ data }) => data.mode],
  ["labels", { commonMetadata: { labels: { mode: "loud" } } }, ({ metadata }) => metadata.labels.mode],
])("new %s arrive even if an edited chart does not, so they are unchecked", async ([, spec, modeOf], { box }) => {
  const { reconcile } = await deployed(box);
  box.write("packed/templates/more.yaml", template("ConfigMap", "more", "data: {}"));
  writeRelease(box, spec);
  const { the, code, report } = await box.plan();
  await reconcile();
  expect([code, codesOf(the["ConfigMap/settings"])]).toEqual([2, []]);
  expect(report.unchecked.map(({ reason }: any) => reason)).toEqual([expect.stringContaining("Raise the version")]);
  expect([modeOf(await box.live(configMap({}))), await box.live(configMap({}, "more"))]).toEqual(["loud", undefined]);
  writeMetadata(box, "1.0.1");
  expect((await box.plan()).code).toBe(0);
});

test("a template that is saved with CRLF and a byte order mark is no edit of the chart", async ({ box }) => {
  await deployed(box);
  box.write("packed/templates/settings.yaml", `\ufeff${SETTINGS.replaceAll("\n", "\r\n")}`);
  writeRelease(box, { values: { mode: "loud" } });
  const { the, code } = await box.plan();
  expect([code, the["ConfigMap/settings"].verdict, codesOf(the["ConfigMap/settings"])]).toEqual([0, "update", []]);
});

test.for([
  ["Skip", false, false],
  ["Create", true, false],
  ["CreateReplace", true, true],
] as const)("upgrade.crds: %s creates (%s) and updates (%s) as planned", async ([crds, creates, updates], { box }) => {
  const [old, added] = ["old", "added"].map((name) => widgets(`${name}-${box.namespace}`).crd);
  box.write("packed/crds/old.yaml", old);
  const { reconcile } = await deployed(box, { upgrade: { crds } });
  box.write("packed/crds/old.yaml", { ...old, metadata: { ...old.metadata, labels: { edition: "second" } } });
  box.write("packed/crds/added.yaml", added);
  writeMetadata(box, "1.0.1");
  const { the } = await box.plan();
  await reconcile();
  const arrives = ({ metadata }: any) => {
    const planned = the[`CustomResourceDefinition/${metadata.name}`];
    return planned !== undefined && planned.verdict !== "unchanged" && !codesOf(planned).includes("not-applied");
  };
  expect([arrives(added), arrives(old)]).toEqual([creates, updates]);
  expect([Boolean(await box.live(added)), Boolean((await box.live(old)).metadata.labels?.edition)]).toEqual([
    creates,
    updates,
  ]);
});

test.for([true, false])(
  "upgrade.force with serverSideApply: %s is green only if a hand-added field stays",
  async (serverSideApply, { box }) => {
    const spec = { install: { serverSideApply }, upgrade: { force: true } };
    const { reconcile } = await deployed(box, spec);
    await box.patch(configMap({}), "oncall", { data: { note: "by hand" } });
    writeRelease(box, { ...spec, values: { mode: "loud" } });
    const { code } = await box.plan();
    await reconcile();
    expect([code === 0, "note" in (await dataOf(box))]).toEqual([serverSideApply, serverSideApply]);
  },
);

test("a correction of drift is planned as an overwrite, and its entry is no other owner afterwards", async ({
  box,
}) => {
  const { release } = await deployed(box, { driftDetection: { mode: "enabled" } });
  await box.patch(configMap({}), "oncall", { data: { mode: "hotfix" } });
  expect((await box.plan()).brief).toEqual(["overwrite .data.mode oncall"]);
  await correctDrift(box, release);
  expect([await dataOf(box), (await box.plan()).brief]).toEqual([{ mode: "calm" }, []]);
});
