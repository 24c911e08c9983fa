// With the real controllers. SCAN_MANIFESTS may name more files to deploy, separated as in PATH.
import { readFileSync } from "node:fs";
import { delimiter } from "node:path";
import { afterAll, beforeAll, expect, inject, test as base } from "vitest";
import { startControlPlane, type ControlPlane } from "../support/control-plane";
import { briefChange, scanOf, startWatch } from "../support/inventory";
import { LspClient } from "../support/lsp-client";
import { autoscaler, claim, deployment } from "../support/objects";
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

test("a plan says which pods are replaced and which claims go, as the controllers then do it", async () => {
  const own = await Sandbox.create(plane!, inject("render"));
  const data = { metadata: { name: "data" }, spec: claim().spec };
  const workload = (kind: string, name: string, spec: object = {}) => {
    const base = deployment({ name, replicas: 1 });
    return {
      ...base,
      kind,
      spec: { ...base.spec, ...(kind === "StatefulSet" && { podManagementPolicy: "Parallel" }), ...spec },
    };
  };
  const retention = { whenScaled: "Delete" };
  const workloads = [
    workload("Deployment", "rolling", { strategy: { type: "Recreate" } }),
    workload("Deployment", "paused", { strategy: { type: "Recreate" } }),
    workload("Deployment", "parked", { replicas: 0 }),
    workload("ReplicaSet", "bare"),
    workload("StatefulSet", "ordered"),
    workload("StatefulSet", "manual", { updateStrategy: { type: "OnDelete" } }),
    workload("StatefulSet", "held", { updateStrategy: { rollingUpdate: { partition: 1 } } }),
  ];
  const shrinking = workload("StatefulSet", "shrinking", {
    replicas: 2,
    volumeClaimTemplates: [data],
    persistentVolumeClaimRetentionPolicy: retention,
  });
  const apply = () => own.kubectl(`apply --server-side -f ${own.write("all.yaml", ...workloads, shrinking)}`);
  const pods = async (): Promise<any[]> => JSON.parse(await own.kubectl("get pods -o json")).items;
  await apply();
  await eventually(async () => expect(await pods()).toHaveLength(8), 60_000);
  // No kubelet runs, and a StatefulSet replaces only pods that are ready.
  const ready = {
    status: {
      phase: "Running",
      conditions: [{ type: "Ready", status: "True", lastTransitionTime: "2020-01-01T00:00:00Z" }],
    },
  };
  for (const pod of await pods()) await own.patch(pod, "kubelet", ready, "status");

  for (const { spec } of workloads) spec.template.spec.containers[0].image = "example.com/web:2";
  workloads[1].spec.paused = true;
  shrinking.spec.replicas = 1;
  const { code, report, brief } = await own.plan(`${own.write("all.yaml", ...workloads, shrinking)} --context viewer`);
  expect([code, brief]).toEqual([1, ["data-loss .spec.replicas"]]);
  const restarting = report.objects.filter(({ restarts }: any) => restarts).map(({ name }: any) => name);
  await apply();
  await eventually(async () => {
    expect(await own.isGone(claim("data-shrinking-1"))).toBe(true);
    const renewed = (await pods()).filter(({ spec }) => spec.containers[0].image.endsWith(":2"));
    expect(renewed.map(({ metadata }) => metadata.labels.app).sort()).toEqual(restarting.toSorted());
  }, 60_000);
  expect(restarting).toEqual(["rolling", "ordered"]);
  await own.kubectl(`delete namespace ${own.namespace}`);
});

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
