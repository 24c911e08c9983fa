import { expect } from "vitest";
import { test } from "../support/fixtures";
import { configMap, deployment } from "../support/objects";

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

test("blame takes several objects, a type alone, and gives JSON without values", async ({ box }) => {
  await box.apply(configMap({ level: "verbose" }, "a", { labels: { team: "shop" } }), "ci");
  await box.apply(configMap({ level: "verbose" }, "b"), "platform");
  await box.apply(deployment(), "ci");
  const blame = async (args: string) => {
    const { code, stdout } = await box.fieldwise(`blame ${args} -o json`);
    expect(stdout).not.toContain("verbose");
    const { objects } = JSON.parse(stdout);
    return { code, objects, names: objects.map(({ name }: any) => name) };
  };
  const { objects, names } = await blame("configmaps deploy/web");
  expect(names).toEqual(["a", "b", "web"]);
  expect(objects[1].managers).toMatchObject([{ name: "platform", operation: "Apply", subresource: null }]);
  expect(objects[1].fields).toContainEqual({ path: ".data.level", managers: ["platform"] });
  expect((await blame("configmaps -l team=shop")).names).toEqual(["a"]);
  expect(await blame("cm/none cm/b")).toMatchObject({ code: 2, names: ["b"] });
  const ofFile = await blame(box.write("b.yaml", configMap({ level: "quiet" }, "b")));
  expect(ofFile.objects[0].fields).toContainEqual({ path: ".data.level", managers: ["platform"], line: 6 });
  expect((await box.fieldwise("blame configmaps")).stdout.match(/^ConfigMap\/\w/gm)).toHaveLength(2);
});
