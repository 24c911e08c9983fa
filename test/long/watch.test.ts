import { expect } from "vitest";
import { renderTest, test } from "../support/fixtures";
import { briefChange, startWatch } from "../support/inventory";
import { configMap, deployment, IMAGE } from "../support/objects";
import { leaksIn, PLANTED } from "../support/planted";
import { eventually } from "../support/process";
import type { Sandbox } from "../support/sandbox";
import { installChart } from "../support/story";

const force = (box: Sandbox, object: object, manager: string) =>
  box.api.apply(object, manager, box.namespace, "&force=true");

test("each change of a value or an owner is one line, and status is none", async ({ box }) => {
  await box.apply(deployment(), "ci");
  const watch = await startWatch(box, "deployments -o json");
  await box.patch(deployment(), "kube-controller-manager", { status: { replicas: 2 } }, "status");
  await box.kubectl("set image deployment/web web=example.com/web:2");
  await box.apply({ ...deployment(), spec: { replicas: 2 } }, "platform");
  await box.kubectl("label deployment/web team=shop");
  await box.kubectl("label deployment/web team-");
  await box.apply(deployment({ name: "api" }), "ci");
  await box.kubectl("delete deployment/api");
  const changes = await watch.changes(6);
  expect(changes.map(briefChange)).toEqual([
    `${IMAGE} "example.com/web:1"→"example.com/web:2" ci→kubectl-set`,
    ".spec.replicas 2→2 ci→ci,platform",
    '.metadata.labels.team null→"shop" →kubectl-label',
    '.metadata.labels.team "shop"→null kubectl-label→',
    "created",
    "deleted",
  ]);
  expect(changes[0]).toMatchObject({ kind: "Deployment", namespace: box.namespace, name: "web", afterGap: false });
  expect(await watch.stop()).toBe(0);
});

test("a fight is contested from its third handover, and ends by the advice", async ({ box }) => {
  await box.apply(deployment(), "ci");
  const [json, text] = await Promise.all([startWatch(box, "deploy/web -o json"), startWatch(box, "deploy/web")]);
  for (let round = 0; round < 2; round++) {
    await box.autoscale(deployment(), 10);
    await force(box, deployment(), "ci");
  }
  await box.autoscale(deployment(), 10);
  await force(box, deployment({ replicas: null }), "ci");
  await box.kubectl("label deployment/web done=yes");
  expect((await json.changes(6)).map(briefChange)).toEqual([
    ".spec.replicas 2→10 ci→kube-controller-manager",
    ".spec.replicas 10→2 kube-controller-manager→ci",
    ".spec.replicas 2→10 ci→kube-controller-manager contested",
    ".spec.replicas 10→2 kube-controller-manager→ci contested",
    ".spec.replicas 2→10 ci→kube-controller-manager contested",
    '.metadata.labels.done null→"yes" →kubectl-label',
  ]);
  await text.says(".metadata.labels.done");
  expect(text.stdout).toMatch(
    /^\d\d:\d\d:\d\d Deployment\/web in \S+ \.spec\.replicas: 2 → 10, from ci to kube-controller-manager \(scale\)$/m,
  );
  const advice = /remove the field from what "ci" deploys, and leave it to "kube-controller-manager"/g;
  expect(text.stdout.replace(/\s+/g, " ").match(advice)).toHaveLength(1);
});

renderTest(
  "in the editor, a fight over a chart's field stands on its line of the values",
  async ({ box, startLsp }) => {
    await installChart(box);
    const [file, workload] = ["chart/values.yaml", deployment({ name: "shop-checkout" })];
    const release = { helm: "chart", release: "shop", namespace: box.namespace, values: ["chart/values-prod.yaml"] };
    const lsp = await startLsp({ sources: [release] });
    await lsp.open(file, box.read(file));
    for (let round = 0; round < 2; round++) {
      await box.autoscale(workload, 10);
      await box.helm("upgrade shop ./chart --values chart/values-prod.yaml --force-conflicts");
    }
    await eventually(() =>
      expect(lsp.diagnostics(file)).toMatchObject([
        { code: "contested", range: { start: lsp.positionOf(file, "replica") } },
      ]),
    );
    expect(await lsp.hover(file, "replica")).toContain("from `kube-controller-manager (scale)` to `helm`");
  },
);

test("a Secret's changes are shown by key only", async ({ box }) => {
  const secret = (round: number) => ({
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: "db" },
    stringData: { password: PLANTED + round },
  });
  await box.kubectl("apply -f -", secret(0));
  const [json, text] = await Promise.all([startWatch(box, "secrets -o json"), startWatch(box, "secret/db")]);
  await box.kubectl("apply -f -", secret(1));
  const [change] = await json.changes(1);
  expect([change.path, "old" in change, "new" in change]).toEqual([".data.password", false, false]);
  await text.says(".data.password: the hidden value changed");
  expect(leaksIn(json.stdout + text.stdout)).toEqual([]);
});

test("an expired watch is said to have a gap, and what differs is shown", async ({ box, proxy }) => {
  await box.apply(configMap({ a: "1" }), "ci");
  const watch = await startWatch(box, "configmaps -o json");
  await eventually(() => expect(proxy.watches.size).toBe(1));
  proxy.silenceWatches();
  for (const a of ["2", "3"]) await box.apply(configMap({ a }), "ci");
  const status = { kind: "Status", code: 410, reason: "Expired", message: "too old resource version" };
  for (const { response } of proxy.watches) response.end(`${JSON.stringify({ type: "ERROR", object: status })}\n`);
  expect(await watch.changes(1)).toMatchObject([{ old: "1", new: "3", afterGap: true }]);
  await watch.says("may have been missed");
  await box.apply(configMap({ a: "4" }), "ci");
  expect((await watch.changes(2))[1]).toMatchObject({ old: "3", new: "4", afterGap: false });
});

test("a user who may only get an object is told that reads stand in for the watch", async ({ box }) => {
  await box.apply(configMap({ a: "1" }), "ci");
  const rules = [{ apiGroups: [""], resources: ["configmaps"], verbs: ["get"] }];
  await box.api.grant({ kind: "User", name: "getter" }, rules, box.namespace);
  box.configure({ users: ["getter"] });
  const watch = await startWatch(box, "configmap/settings --context getter -o json");
  expect(watch.stderr).toContain("Ask for the watch permission");
  await box.apply(configMap({ a: "2" }), "ci");
  expect(await watch.changes(1)).toMatchObject([{ old: "1", new: "2", afterGap: true }]);
  expect(await box.fieldwise("watch configmaps --context getter")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("You are not allowed to list configmaps"),
  });
});

test("--for ends it, and a time that is none is refused", async ({ box }) => {
  expect(await box.fieldwise("watch configmap/later --for 200ms")).toMatchObject({
    code: 0,
    stdout: "",
    stderr: expect.stringContaining("It will be watched once it is created"),
  });
  for (const time of ["0", "soon", "5d", "1m30"])
    expect(await box.fieldwise(`watch configmaps --for ${time}`), time).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("such as 5s"),
    });
});
