import { describe, expect } from "vitest";
import { parse } from "yaml";
import { test } from "../support/fixtures";
import { configMap, deployment, IMAGE, widgets } from "../support/objects";
import type { Sandbox } from "../support/sandbox";

const CLIENT_SIDE = "kubectl-client-side-apply";

/** A built-in kind and a custom resource, each with replicas and one more field that a file may drop. */
const KINDS = {
  async Deployment() {
    const make = (replicas: number | null, extra = true) =>
      deployment({ replicas, container: extra ? { args: ["--old"] } : {} });
    return {
      type: "deploy",
      make,
      extra: IMAGE.replace("image", "args"),
      extraOf: (live: any) => live.spec.template.spec.containers[0].args,
    };
  },
  async "custom resource"(box: Sandbox) {
    const { crd, widget, type } = widgets(box.namespace);
    await box.api.install(crd);
    const make = (replicas: number | null, extra = true) =>
      widget({ size: "s", ...(replicas ? { replicas } : {}), ...(extra ? { colour: "blue" } : {}) });
    return { type, make, extra: ".spec.colour", extraOf: (live: any) => live.spec.colour };
  },
};

/** Runs a verb that may change owners only, and holds it to that. */
async function reassign(box: Sandbox, object: object, args: string): Promise<string> {
  const before = await box.live(object);
  expect((await box.fieldwise(args)).code).toBe(2);
  expect(await box.live(object)).toEqual(before);
  const { code, stdout, stderr } = await box.fieldwise(`${args} --yes`);
  expect([code, stderr]).toEqual([0, ""]);
  const after = await box.live(object);
  // Pods are replaced only when the template in the spec changes.
  expect([after.spec, after.data, after.metadata.labels]).toEqual([before.spec, before.data, before.metadata.labels]);
  expect((await box.owners(object)).join()).not.toMatch(/fieldwise/i);
  return stdout;
}

describe.each(Object.entries(KINDS))("on a %s", (_name, prepare) => {
  test("release keeps replicas through the next server-side apply", async ({ box }) => {
    const { type, make } = await prepare(box);
    await box.apply(make(5), "ci");
    box.write("web.yaml", make(null));
    expect((await box.check("web.yaml --field-manager ci")).brief).toEqual(["removal .spec.replicas"]);
    await reassign(box, make(5), `release ${type}/web --field .spec.replicas --field-manager ci`);
    expect([await box.owners(make(5)), await box.owners(make(5), "spec", "replicas")]).toEqual([["ci"], []]);
    expect(await box.check("web.yaml --field-manager ci")).toMatchObject({ code: 0, brief: [] });
    await box.kubectl("apply --server-side --field-manager=ci -f web.yaml");
    expect((await box.live(make(5))).spec.replicas).toBe(5);
  });

  test("release keeps replicas through the next client-side apply, whoever owns them", async ({ box }) => {
    const { type, make } = await prepare(box);
    await box.kubectl("apply -f -", make(2));
    await box.autoscale(make(2), 10);
    box.write("web.yaml", make(null));
    expect((await box.check("web.yaml --client-side")).brief).toEqual([
      "removal .spec.replicas kube-controller-manager",
    ]);
    await reassign(box, make(2), `release ${type}/web --field .spec.replicas --field-manager ${CLIENT_SIDE}`);
    expect(await box.owners(make(2))).toEqual(["kube-controller-manager", CLIENT_SIDE]);
    await box.kubectl("apply -f web.yaml");
    expect((await box.live(make(2))).spec.replicas).toBe(10);
  });

  test("migrate hands over what was written, and previews the next apply's deletions", async ({ box }) => {
    const { make, extra, extraOf } = await prepare(box);
    await box.kubectl("apply -f -", make(5));
    box.write("web.yaml", make(6, false));
    expect(await reassign(box, make(5), "migrate web.yaml --field-manager ci")).toContain(
      `deletes the fields that are not in the file: ${extra},`,
    );
    expect(await box.owners(make(5))).toEqual(["ci"]);
    expect((await box.check("web.yaml --field-manager ci")).brief).toEqual([`removal ${extra}`]);
    await box.kubectl("apply --server-side --field-manager=ci -f web.yaml");
    const live = await box.live(make(5));
    expect([live.spec.replicas, extraOf(live)]).toEqual([6, undefined]);
    expect((await box.fieldwise("migrate web.yaml --field-manager ci")).stdout).toContain("nothing to migrate");
  });

  test("after migrate, a pipeline that is still client-side does no harm", async ({ box }) => {
    const { make } = await prepare(box);
    await box.kubectl(`apply -f ${box.write("web.yaml", make(5))}`);
    await reassign(box, make(5), "migrate web.yaml");
    const { spec } = await box.live(make(5));
    await box.kubectl("apply -f web.yaml");
    expect((await box.live(make(5))).spec).toEqual(spec);
  });

  test("retire --into lets the deployer delete a field that survives", async ({ box }) => {
    const { type, make, extra, extraOf } = await prepare(box);
    await box.apply(make(5), "old-ci");
    await box.apply(make(5), "ci");
    box.write("web.yaml", make(5, false));
    expect((await box.check("web.yaml --field-manager ci")).brief).toEqual([`survives ${extra} old-ci`]);
    await reassign(box, make(5), `retire ${type}/web old-ci --into ci`);
    expect(await box.owners(make(5))).toEqual(["ci"]);
    await box.kubectl("apply --server-side --field-manager=ci -f web.yaml");
    expect(extraOf(await box.live(make(5)))).toBeUndefined();
  });

  test("retire alone leaves the values unowned, under either kind of deployer", async ({ box }) => {
    const { type, make, extraOf } = await prepare(box);
    await box.kubectl(`apply -f ${box.write("web.yaml", make(5, false))}`);
    await box.apply(make(5), "old-ci");
    await reassign(box, make(5), `retire ${type}/web old-ci`);
    expect(await box.owners(make(5))).toEqual([CLIENT_SIDE]);
    for (const flags of ["", " --server-side"]) await box.kubectl(`apply -f web.yaml${flags}`);
    expect(extraOf(await box.live(make(5)))).toBeDefined();
  });

  test("extract gives a manifest whose apply changes nothing", async ({ box }) => {
    const { type, make } = await prepare(box);
    await box.apply(make(5), "ci");
    await box.autoscale(make(5), 10);
    const { stdout } = await box.fieldwise(`extract ${type}/web --field-manager ci`);
    expect(parse(stdout)).toEqual({ ...make(null), metadata: { name: "web", namespace: box.namespace } });
    const before = await box.live(make(5));
    await box.kubectl("apply --server-side --field-manager=ci -f -", stdout);
    expect(await box.live(make(5))).toEqual(before);
  });
});

test("a migrated Service keeps its address and node port", async ({ box }) => {
  const service = {
    apiVersion: "v1",
    kind: "Service",
    metadata: { name: "web" },
    spec: { type: "NodePort", ports: [{ port: 80 }] },
  };
  await box.kubectl(`apply -f ${box.write("service.yaml", service)}`);
  const { spec } = await box.live(service);
  await reassign(box, service, "migrate service.yaml --field-manager ci");
  await box.kubectl("apply --server-side --field-manager=ci -f service.yaml");
  expect((await box.live(service)).spec).toEqual(spec);
});

test("retiring a name into itself ends its conflict with itself, and keeps Helm's marks", async ({ box }) => {
  const marks = {
    labels: { "app.kubernetes.io/managed-by": "Helm" },
    annotations: { "meta.helm.sh/release-name": "shop" },
  };
  await box.kubectl("create --field-manager=helm -f -", configMap({ level: "info" }, "settings", marks));
  box.write("map.yaml", configMap({ level: "debug" }, "settings", marks));
  const [{ message }] = (await box.check("map.yaml --field-manager helm")).findings;
  await reassign(box, configMap({}), /fieldwise (retire .*)$/.exec(message)![1]);
  await box.kubectl("apply --server-side --field-manager=helm -f map.yaml");
  expect(await box.live(configMap({}))).toMatchObject({ metadata: marks, data: { level: "debug" } });
});

test("releasing the last field of a map lets go of the map too", async ({ box }) => {
  const limited = deployment({ container: { resources: { limits: { memory: "1Gi" } } } });
  await box.kubectl("apply -f -", limited);
  await reassign(
    box,
    limited,
    `release deploy/web --client-side --field ${IMAGE.replace("image", "resources.limits.memory")}`,
  );
  for (const flags of ["", " --server-side"]) await box.kubectl(`apply -f -${flags}`, deployment());
  expect((await box.live(limited)).spec.template.spec.containers[0].resources).toEqual({ limits: { memory: "1Gi" } });
});

test("what cannot be done safely is refused with the reason", async ({ box }) => {
  await box.apply(configMap({ level: "info" }), "ci");
  await box.apply(deployment(), "ci");
  await box.kubectl("create secret generic login --from-literal=a=b");
  for (const [args, message] of [
    ["retire cm/settings ci --yes", "no manager at all"],
    ["release cm/settings --field .data.level --field-manager ci --yes", "no manager at all"],
    ["retire cm/settings nobody --yes", 'Name one of its managers: "ci"'],
    ["release cm/settings --field .data.levle --field-manager ci --yes", '"ci" does not own .data.levle'],
    [`release deploy/web --field ${IMAGE.replace("image", "name")} --field-manager ci --yes`, "Release the whole item"],
    ["extract secret/login --field-manager kubectl-create", "never shows the values of a Secret"],
  ]) {
    expect(await box.fieldwise(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  }
  expect(await box.owners(configMap({}))).toEqual(["ci"]);
});
