// What reaches the cluster from a Flux source. Each plan is held against the replay of the controllers.
import { rmSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, inject } from "vitest";
import { bootstrap, installFlux, kustomization, reconcileAll } from "../../controllers/flux";
import { SOURCE_API } from "../../controllers/flux-artifact";
import { commit, initRepository, remoteOf, runIn } from "../../controllers/replay";
import { kubeconfigFor, startControlPlane } from "../../support/control-plane";
import { fluxTest as test } from "../../support/fixtures";
import { configMap } from "../../support/objects";
import { kubernetesPrograms } from "../../support/programs";
import { Sandbox } from "../../support/sandbox";

const source = (name: string, spec?: object) => ({
  apiVersion: SOURCE_API,
  kind: "GitRepository",
  metadata: { name },
  spec,
});
const setSource = (box: Sandbox, spec: object) => box.patch(source("deploy"), "flux", { spec });
const codesOf = (object: any) => object.findings.map(({ code }: any) => code);
const modeOf = async (box: Sandbox) => (await box.live(configMap({}))).data.mode;

async function deployed(box: Sandbox, spec: object = {}) {
  await Promise.all([installFlux(box), initRepository(box)]);
  box.write("sourced/settings.yaml", configMap({ mode: "calm" }));
  box.write("sourced/extra.yaml", configMap({ a: "1" }, "extra"));
  await commit(box);
  await runIn(box, "git", ["tag", "v1"]);
  return bootstrap(box, { path: "./sourced", targetNamespace: box.namespace, ...spec });
}

test.for<[string, (box: Sandbox, root: any) => Promise<unknown>]>([
  ["a suspended Kustomization", (box, root) => box.patch(root, "flux", { spec: { suspend: true } })],
  ["a suspended source", (box) => setSource(box, { suspend: true })],
  ["a source that follows a tag", (box) => setSource(box, { ref: { tag: "v1" } })],
  [
    "a source that follows a commit",
    async (box) => setSource(box, { ref: { commit: (await runIn(box, "git", ["rev-parse", "HEAD"])).trim() } }),
  ],
])("a change does not arrive through %s", async ([, hold], { box }) => {
  const root = await deployed(box);
  await hold(box, root);
  box.write("sourced/settings.yaml", configMap({ mode: "loud" }));
  const { the, code } = await box.plan("--context viewer");
  await reconcileAll(box, root);
  expect([code, codesOf(the["ConfigMap/settings"]), await modeOf(box)]).toEqual([0, ["not-applied"], "calm"]);
});

test("a source that follows a tag deploys the files of that tag, and prunes by them", async ({ box }) => {
  const root = await deployed(box);
  rmSync(join(box.cwd, "sourced/extra.yaml"));
  await commit(box);
  await runIn(box, "git", ["tag", "v2"]);
  await runIn(box, "git", ["checkout", "--quiet", "v1", "--", "sourced"]);
  await setSource(box, { ref: { tag: "v2" } });
  const { report } = await box.plan();
  await reconcileAll(box, root);
  expect(report.objects.map(({ name, verdict }: any) => `${name} ${verdict}`)).toEqual([
    "settings unchanged",
    "extra delete",
  ]);
  expect(await box.isGone(configMap({}, "extra"))).toBe(true);
});

function replaceByLink(box: Sandbox): void {
  box.write("kept/extra.yaml", box.read("sourced/extra.yaml"));
  rmSync(join(box.cwd, "sourced/extra.yaml"));
  symlinkSync("../kept/extra.yaml", join(box.cwd, "sourced/extra.yaml"));
}

test.for<[string, (box: Sandbox) => unknown]>([
  ["a .sourceignore at the root", (box) => box.write(".sourceignore", "extra.*\n")],
  ["a .sourceignore in the folder", (box) => box.write("sourced/.sourceignore", "/extra.yaml\n")],
  ["spec.ignore", (box) => setSource(box, { ignore: "/sourced/*\n!/sourced/settings.yaml\n" })],
  ["a symbolic link", replaceByLink],
])("a file that the artifact lacks because of %s is pruned", async ([, leaveOut], { box }) => {
  const root = await deployed(box);
  await leaveOut(box);
  const { the } = await box.plan();
  await reconcileAll(box, root);
  expect([the["ConfigMap/extra"].verdict, await box.isGone(configMap({}, "extra"))]).toEqual(["delete", true]);
  expect([the["ConfigMap/settings"].verdict, await modeOf(box)]).toEqual(["unchanged", "calm"]);
});

test("one pattern anywhere ends the default exclusions, and the build then fails", async ({ box }) => {
  box.write("sourced/.sops.yaml", "creation_rules: []\n");
  const root = await deployed(box);
  expect((await box.plan()).code).toBe(0);
  box.write("docs/.sourceignore", "*.txt\n");
  expect((await box.plan()).code).not.toBe(0);
  await expect(reconcileAll(box, root)).rejects.toThrow(/\.sops\.yaml/);
});

test("a path outside the sparse checkout fails, and nothing is pruned", async ({ box }) => {
  const root = await deployed(box);
  await setSource(box, { sparseCheckout: ["other"] });
  const { code, verdicts } = await box.plan();
  await expect(reconcileAll(box, root)).rejects.toThrow();
  expect([code, verdicts.includes("delete"), await modeOf(box)]).toEqual([2, false, "calm"]);
});

test("what an included repository brings is not taken for pruned", async ({ box }) => {
  box.write("lent/map.yaml", configMap({}, "lent"));
  const root = await deployed(box);
  await box.apply(source("other", { interval: "1m", url: remoteOf(box), ref: { branch: "main" } }), "flux");
  await setSource(box, { include: [{ repository: { name: "other" }, fromPath: "lent", toPath: "sourced/lent" }] });
  await reconcileAll(box, root);
  expect(await box.isGone(configMap({}, "lent"))).toBe(false);
  expect((await box.plan()).verdicts).not.toContain("delete");
});

test("the advised mark against pruning outlasts a reconciliation, and kubectl's own does not", async ({ box }) => {
  const root = await deployed(box);
  const restore = box.read("sourced/extra.yaml");
  const isSpared = async (command: string) => {
    box.write("sourced/extra.yaml", restore);
    await reconcileAll(box, root);
    await box.kubectl(command);
    await reconcileAll(box, root);
    rmSync(join(box.cwd, "sourced/extra.yaml"));
    const { the } = await box.plan();
    await reconcileAll(box, root);
    expect(the["ConfigMap/extra"] === undefined).toBe(!(await box.isGone(configMap({}, "extra"))));
    return the["ConfigMap/extra"]?.findings[0].message ?? true;
  };
  const annotate = "annotate configmap/extra kustomize.toolkit.fluxcd.io/prune=disabled";
  const flag = /--field-manager[ =][\w-]+/.exec(await isSpared(annotate))![0];
  expect(await isSpared(`${annotate} ${flag}`)).toBe(true);
});

test("a definition that is deleted in one cluster does not end its namesake in another", async ({ box }) => {
  const plane = await startControlPlane(await kubernetesPrograms());
  box.onClose(() => plane.stop());
  const prod = await Sandbox.create(plane, inject("render"), box.namespace);
  const apps = kustomization("apps", box.namespace, { path: "./sourced", targetNamespace: box.namespace });
  for (const [one, path] of [
    [box, "./staging"],
    [prod, "./prod"],
  ] as const) {
    await Promise.all([installFlux(one), initRepository(one)]);
    one.write("sourced/settings.yaml", configMap({ mode: "calm" }));
    for (const stage of ["staging", "prod"]) one.write(`${stage}/apps.yaml`, apps);
    one.write("staging/stays.yaml", { ...configMap({}), metadata: { name: "stays", namespace: box.namespace } });
    await commit(one);
    await bootstrap(one, { path });
  }
  const renamed = kubeconfigFor(plane, box.namespace).replace(/"(local|viewer)"/g, '"prod"');
  box.env.KUBECONFIG += delimiter + box.write("../prod.kubeconfig", renamed);
  const sources = [
    { flux: "staging", context: "admin" },
    { flux: "prod", context: "prod" },
  ];
  box.write(".fieldwise.yaml", { sources });
  rmSync(join(box.cwd, "staging/apps.yaml"));
  const settings = (await box.check([])).report.objects.filter(({ name }: any) => name === "settings");
  expect(settings.map(({ context, verdict }: any) => `${context} ${verdict}`).sort()).toEqual([
    "admin delete",
    "prod unchanged",
  ]);
});
