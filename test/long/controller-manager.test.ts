// With the real controllers. SCAN_MANIFESTS may name more files to deploy, separated as in PATH.
import { readFileSync } from "node:fs";
import { delimiter } from "node:path";
import { afterAll, beforeAll, expect, inject, test as base } from "vitest";
import { startControlPlane, type ControlPlane } from "../support/control-plane";
import { briefChange, scanOf, startWatch } from "../support/inventory";
import { LspClient } from "../support/lsp-client";
import { autoscaler, deployment } from "../support/objects";
import { eventually } from "../support/process";
import { controllerManagerProgram, kubernetesPrograms, orSkip } from "../support/programs";
import { Sandbox } from "../support/sandbox";
import { installChart } from "../support/story";

const controllerManager = inject("render") && (await orSkip("the tests with controllers", controllerManagerProgram()));
const test = base.skipIf(!controllerManager);
let plane: ControlPlane | undefined;
let box: Sandbox;

beforeAll(async () => {
  if (!controllerManager) return;
  plane = await startControlPlane(await kubernetesPrograms());
  plane.startControllers(controllerManager);
  box = await Sandbox.create(plane, inject("render"), "shop");
});
afterAll(() => plane?.stop());

const itemsOf = async (types: string): Promise<any[]> => JSON.parse(await box.kubectl(`get ${types} -A -o json`)).items;

/** Until each Deployment has been acted on, and each Service has its endpoints. */
function controllersCaughtUp(): Promise<void> {
  return eventually(async () => {
    for (const { metadata, status } of await itemsOf("deployments"))
      expect([status.observedGeneration, status.replicas > 0]).toEqual([metadata.generation, true]);
    const selecting = (await itemsOf("services")).filter(({ spec }) => spec.selector);
    expect((await itemsOf("endpointslices")).length).toBeGreaterThanOrEqual(selecting.length);
  }, 120_000);
}

test("a deployed cluster has no warning, and then exactly the hand edits", async () => {
  const manifests = ["examples/web.yaml", ...(process.env.SCAN_MANIFESTS?.split(delimiter).filter(Boolean) ?? [])];
  for (const file of manifests)
    await box.kubectl("apply --server-side --field-manager=ci -f -", readFileSync(file, "utf8"));
  await installChart(box);
  await box.kubectl("apply -f -", deployment({ name: "legacy" }));
  await box.apply(deployment({ name: "unsized", replicas: null }), "ci");
  await box.kubectl("expose deployment/legacy --port=80");
  await box.kubectl("create cronjob nightly --image=example.com/job:1 --schedule=@daily");
  await box.kubectl("create job once --from=cronjob/nightly");
  await box.kubectl("rollout restart deployment/legacy");
  await controllersCaughtUp();
  const before = await scanOf(box, "-A --strict");
  expect([before.code, before.report.unchecked, before.brief]).toEqual([
    0,
    [],
    ["Deployment/legacy client-side kubectl-client-side-apply"],
  ]);
  expect(before.report.managers.map(({ name }: any) => name)).toContain("kube-controller-manager");

  const planted: string[] = [];
  for (const live of await itemsOf("deployments")) {
    const { metadata, spec } = live;
    const ownsReplicas = (await box.owners(live, "spec", "replicas")).length > 0;
    const target = `deployment/${metadata.name} -n ${metadata.namespace}`;
    const [{ name }] = spec.template.spec.containers;
    await box.kubectl(`set image ${target} ${name}=example.com/hotfix:1`);
    await box.kubectl(`scale ${target} --replicas=${spec.replicas + 1}`);
    await box.kubectl(`annotate ${target} incident=4711`);
    // The server records a scaling only if the replicas had an owner before.
    expect(await box.owners(live, "spec", "replicas")).toEqual(ownsReplicas ? ["kubectl"] : []);
    const edits = [
      `.spec.template.spec.containers[name="${name}"].image kubectl-set`,
      ...(ownsReplicas ? [".spec.replicas kubectl"] : []),
      ".metadata.annotations.incident kubectl-annotate",
    ];
    planted.push(...edits.map((edit) => `Deployment/${metadata.name} hand-edit ${edit}`));
  }
  await controllersCaughtUp();
  const after = await scanOf(box, "-A");
  expect(after.warnings).toEqual(planted.sort());
  console.log(`${before.report.scanned} objects had no warning; then ${planted.length} hand edits were found.`);
});

test("an autoscaler's minReplicas and a forcing applier are contested, until the advice is followed", async () => {
  const own = await Sandbox.create(plane!);
  const deploy = `apply --server-side --force-conflicts --field-manager=ci -f ${own.write("web.yaml", deployment())}`;
  await own.kubectl(deploy);
  const watch = await startWatch(own, "deployment/web -o json");
  const lsp = await LspClient.start(own, { fieldManager: "ci", applyMode: "forced" });
  try {
    await lsp.open("web.yaml", own.read("web.yaml"));
    const scaledUp = () => eventually(async () => expect((await own.live(deployment())).spec.replicas).toBe(4));
    await own.apply({ ...autoscaler(), spec: { ...autoscaler().spec, minReplicas: 4 } }, "ci");
    await scaledUp();
    await own.kubectl(deploy);
    await scaledUp();
    await watch.says('"contested":true');
    await eventually(() => expect(lsp.brief("web.yaml")).toContain("6 contested"));

    own.write("web.yaml", deployment({ replicas: null }));
    await own.kubectl(deploy);
    await own.kubectl("label deployment/web done=yes");
    await watch.says(".metadata.labels.done");
    expect((await watch.changes(4)).map(briefChange).filter((line) => line.startsWith(".spec"))).toEqual([
      ".spec.replicas 2→4 ci→kube-controller-manager",
      ".spec.replicas 4→2 kube-controller-manager→ci",
      ".spec.replicas 2→4 ci→kube-controller-manager contested",
    ]);
  } finally {
    await lsp.stop();
  }
});

test("a watch survives a restart of the API server, and says what it may have missed", async () => {
  const own = await Sandbox.create(plane!);
  await own.apply(deployment(), "ci");
  const watch = await startWatch(own, "deployments -o json");
  await plane!.restartApiServer(() => watch.says("cannot be watched"));
  await eventually(() => own.kubectl("scale deployment/web --replicas=3"));
  await watch.says("may have been missed");
  await watch.says(/"path":".spec.replicas".*"old":2,"new":3/);
  await own.kubectl("scale deployment/web --replicas=4");
  await watch.says(/"old":3,"new":4,.*"afterGap":false/);
  expect(await watch.stop()).toBe(0);
});
