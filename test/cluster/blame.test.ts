import { expect } from "vitest";
import { test } from "../support/fixtures";
import { deployment } from "../support/objects";

test("blame names every owner of each line, for a file and for a live object", async ({ box }) => {
  await box.apply(deployment(), "ci");
  await box.apply(deployment({ replicas: null }), "platform");
  await box.autoscale(deployment(), 10);
  await box.kubectl("label deployment/web team=shop");
  const file = await box.fieldwise(`blame ${box.write("web.yaml", deployment())}`);
  expect(file.code).toBe(0);
  expect(file.stdout).toMatch(/^kube-controller-manager \(scale\) +6 \| +replicas: 2$/m);
  expect(file.stdout).toMatch(/^ci, platform +17 \| +image: example.com\/web:1$/m);
  expect(file.stdout).toMatch(/^ +4 \| +name: web$/m);
  const live = await box.fieldwise("blame deploy/web");
  expect(live.stdout).toMatch(/^kubectl-label +\| +team: shop$/m);
  expect(live.stdout).toMatch(/^ +\| +revisionHistoryLimit: 10$/m);
  expect(live.stdout).toMatch(/^kubectl-label: Update, .*; someone who ran kubectl label$/m);
});
