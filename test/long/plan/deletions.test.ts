// What a plan says about the objects that go.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { stringify } from "yaml";
import { bootstrap, installFlux, kustomization, reconcileAll } from "../../controllers/flux";
import { commit, initRepository } from "../../controllers/replay";
import { deployChart, writeChart } from "../../support/charts";
import { fluxTest, renderTest as test } from "../../support/fixtures";
import { claim, configMap, deployment, widgets } from "../../support/objects";
import { eventually } from "../../support/process";
import type { Sandbox } from "../../support/sandbox";

const CHART = "--helm chart --release app";
const remove = (box: Sandbox, path: string) => rmSync(join(box.cwd, path), { recursive: true });
const fatesIn = ({ report }: any) =>
  report.objects
    .filter(({ verdict }: any) => verdict !== "unchanged")
    .map(({ kind, name, verdict, causedBy, findings }: any) =>
      [`${kind}/${name}`, verdict, causedBy, ...findings.map(({ code }: any) => code)].filter(Boolean).join(" "),
    );

test("a namespace takes its objects along, and the printed entry accepts all of that", async ({ box }) => {
  const namespace = `${box.namespace}-team`;
  const space = { apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } };
  writeChart(box, {}, { "space.yaml": stringify(space), "stays.yaml": stringify(configMap({})) });
  await deployChart(box);
  for (const object of [claim(), ...[..."abcdef"].map((name) => configMap({}, name))])
    await box.api.apply(object, "team", namespace);
  remove(box, "chart/templates/space.yaml");

  const planned = await box.plan(`${CHART} --context viewer`);
  expect([planned.code, fatesIn(planned).slice(0, 2), fatesIn(planned).at(-1)]).toEqual([
    1,
    [`Namespace/${namespace} delete prune data-loss`, `ConfigMap/a delete Namespace/${namespace} prune`],
    `PersistentVolumeClaim/data delete Namespace/${namespace} prune data-loss`,
  ]);
  const { stdout } = await box.fieldwise(`plan ${CHART}`);
  expect(stdout).toContain(
    `- With it: PersistentVolumeClaim/data in ${namespace}, which loses data\n    - With it: 6 objects: 6 × ConfigMap`,
  );
  expect(stdout.match(/\[prune\]/g)).toHaveLength(1);
  box.write(".fieldwise.yaml", `accept:\n  ${/\.fieldwise\.yaml: (- .*)/.exec(stdout)![1]}\n`);
  expect((await box.plan(CHART)).code).toBe(0);
});

test("a CRD loses data only if it has objects, and not knowing that is no pass", async ({ box }) => {
  const { crd, widget } = widgets(box.namespace);
  writeChart(box, {}, { "crd.yaml": stringify(crd), "stays.yaml": stringify(configMap({})) });
  await deployChart(box);
  await box.api.install(crd);
  remove(box, "chart/templates/crd.yaml");
  const id = `CustomResourceDefinition/${crd.metadata.name}`;
  expect(await box.plan(CHART).then((one) => [one.code, fatesIn(one)])).toEqual([0, [`${id} delete prune`]]);

  const name = `reader-${box.namespace}`;
  const resources = ["configmaps", "secrets", "customresourcedefinitions"];
  await box.api.grant({ kind: "User", name }, [
    { apiGroups: ["", "apiextensions.k8s.io"], resources, verbs: ["get", "list"] },
  ]);
  box.configure({ users: [name] });
  const blind = await box.plan(`${CHART} --context ${name} --accept data-loss`);
  expect([blind.code, blind.report.unchecked]).toMatchObject([
    2,
    [{ cause: "permission", what: `what is deleted together with ${id}` }],
  ]);

  await box.apply(widget({}), "team");
  expect(await box.plan(CHART).then((one) => [one.code, fatesIn(one)])).toEqual([
    1,
    [`${id} delete prune data-loss`, `Widget/web delete ${id} prune`],
  ]);
  const url = await box.urlOf(widget({}));
  await deployChart(box);
  await eventually(async () => expect((await box.api.send("GET", url)).status).toBe(404));
});

fluxTest("a pruned Kustomization takes its inventory and its releases along, all the way down", async ({ box }) => {
  await installFlux(box);
  await initRepository(box);
  const { namespace } = box;
  const child = (name: string, spec = {}) =>
    kustomization(name, namespace, { path: `./${name}`, targetNamespace: namespace, ...spec });
  const kept = { annotations: { "helm.sh/resource-policy": "keep" } };
  writeChart(box, {}, { "data.yaml": stringify(claim()), "archive.yaml": stringify(claim("archive", kept)) }, "claims");
  const spec = {
    interval: "10m",
    chart: { spec: { chart: "./claims", sourceRef: { kind: "GitRepository", name: "deploy" } } },
  };
  const spared = configMap({ a: "1" }, "spared", { annotations: { "kustomize.toolkit.fluxcd.io/prune": "disabled" } });
  box.write("inner/all.yaml", configMap({ a: "1" }, "inner"), spared, {
    apiVersion: "helm.toolkit.fluxcd.io/v2",
    kind: "HelmRelease",
    metadata: { name: "app" },
    spec,
  });
  box.write("outer/all.yaml", child("inner"));
  box.write("orphan/all.yaml", claim("orphan"));
  box.write("root/stays.yaml", configMap({ a: "1" }, "stays", { namespace }));
  box.write("root/children.yaml", child("outer"), child("orphan", { deletionPolicy: "Orphan" }));
  const root = await bootstrap(box, { path: "./root" });
  remove(box, "root/children.yaml");

  const planned = await box.plan("--context viewer");
  expect([planned.code, planned.report.unchecked, fatesIn(planned).sort()]).toEqual([
    1,
    [],
    [
      "ConfigMap/inner delete Kustomization/inner prune",
      "HelmRelease/app delete Kustomization/inner prune",
      "Kustomization/inner delete Kustomization/outer prune",
      "Kustomization/orphan delete prune",
      "Kustomization/outer delete prune",
      "PersistentVolumeClaim/data delete HelmRelease/app prune data-loss",
    ],
  ]);
  expect(planned.report.objects.filter(({ name }: any) => name === "data")).toHaveLength(1);
  await reconcileAll(box, root);
  const objects = [configMap({ a: "1" }, "inner"), claim(), spared, claim("archive"), claim("orphan")];
  expect(await Promise.all(objects.map((one) => box.isGone(one)))).toEqual([true, true, false, false, false]);
});

fluxTest("force replaces what the server refuses to change, and also deletes on a plain mistake", async ({ box }) => {
  await installFlux(box);
  await initRepository(box);
  const [web, api, data, typo] = [deployment(), deployment({ name: "api" }), claim(), deployment({ name: "typo" })];
  const write = () => box.write("forced/all.yaml", web, api, data, typo);
  write();
  const root = await bootstrap(box, { path: "./forced", targetNamespace: box.namespace, force: true });
  const uids = () => Promise.all([web, api, data, typo].map(async (one) => (await box.live(one))?.metadata.uid));
  const before = await uids();
  web.spec.selector.matchLabels.app = web.spec.template.metadata.labels.app = "front";
  api.spec.replicas = 3;
  data.spec.accessModes = ["ReadWriteMany"];
  typo.spec.template.spec.restartPolicy = "Allways";
  write();

  for (const user of ["viewer", "admin"]) {
    const planned = await box.plan(`--context ${user}`);
    expect([planned.code, planned.the["Deployment/web"].restarts, fatesIn(planned).sort()], user).toEqual([
      1,
      true,
      [
        "Deployment/api update",
        "Deployment/typo invalid invalid replace",
        "Deployment/web replace replace",
        "PersistentVolumeClaim/data replace data-loss replace",
      ],
    ]);
  }
  await expect(reconcileAll(box, root)).rejects.toThrow("Allways");
  expect(await box.live(typo)).toBeUndefined();
  typo.spec.template.spec.restartPolicy = "Always";
  write();
  await reconcileAll(box, root);
  expect((await uids()).map((uid, index) => uid === before[index])).toEqual([false, true, false, false]);
});

fluxTest("with --since, an object that is copied from an untouched source is a duplicate", async ({ box }) => {
  await installFlux(box);
  await initRepository(box);
  for (const name of ["east", "west"]) {
    box.write(`${name}/all.yaml`, configMap({ a: "1" }, name));
    await bootstrap(box, { path: `./${name}`, targetNamespace: box.namespace }, name);
  }
  await commit(box);
  box.write("west/copy.yaml", configMap({ a: "1" }, "east"));
  const { findings } = await box.plan("--since main");
  expect(findings).toMatchObject([
    { code: "duplicate", file: "west/copy.yaml", message: expect.stringContaining("/east") },
  ]);
});
