import { describe, expect } from "vitest";
import { test } from "../support/fixtures";
import { configMap, deployment, widgets } from "../support/objects";
import { eventually } from "../support/process";
import type { Sandbox } from "../support/sandbox";
import { Product } from "../writes/product";
import { comparable } from "../writes/twins";

const CLIENT_SIDE = "kubectl-client-side-apply";
const entriesOf = async (box: Sandbox, object: object) =>
  Object.keys(comparable(await box.live(object))!.owners).sort();

/** Runs the command at the end of a message. */
async function follow(box: Sandbox, message: string): Promise<void> {
  const { code, stderr } = await box.fieldwise(`${/: fieldwise (.*)$/.exec(message)![1]} --yes`);
  expect([code, stderr]).toEqual([0, ""]);
}

describe.for([CLIENT_SIDE, "ci"])("with the client-side deployer %s,", (manager) => {
  test("retiring into it lets its next run delete the stale manager's fields", async ({ box }) => {
    const deploy = `apply --field-manager ${manager} -f ${box.write("map.yaml", configMap({ a: "1" }))}`;
    await box.kubectl(deploy);
    await box.apply(configMap({ a: "1", stale: "1", shared: "1" }), "old-ci");
    await box.apply(configMap({ shared: "1" }), "add-on");
    expect(await box.fieldwise(`retire cm/settings old-ci --into ${manager} --yes`)).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/deletes\s\.data\.stale\./),
    });
    expect(await entriesOf(box, configMap({}))).toEqual(["add-on Apply ", `${manager} Update `]);
    expect((await box.live(configMap({}))).data).toEqual({ a: "1", stale: "1", shared: "1" });
    await box.kubectl(deploy);
    expect((await box.live(configMap({}))).data).toEqual({ a: "1", shared: "1" });
  });

  test("retiring it into itself is neither advised nor done", async ({ box }) => {
    await box.kubectl(`apply --field-manager ${manager} -f -`, configMap({ a: "1" }));
    const { findings } = await box.check(`${box.write("map.yaml", configMap({ a: "2" }))} --field-manager ${manager}`);
    expect(findings).toMatchObject([{ code: "conflict", message: expect.not.stringContaining("retire") }]);
    expect((await box.check("map.yaml --field-manager auto")).verdicts).toEqual(["update"]);
    expect(await box.fieldwise(`retire cm/settings ${manager} --into ${manager} --yes`)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("fieldwise migrate"),
    });
    expect(await entriesOf(box, configMap({}))).toEqual([`${manager} Update `]);
  });
});

test("a client-side heir with no annotation is refused, and retiring alone works", async ({ box }) => {
  const annotations = { "meta.helm.sh/release-name": "shop" };
  await box.kubectl("create --field-manager helm -f -", configMap({ a: "1" }, "settings", { annotations }));
  await box.apply(configMap({ stale: "1" }), "old-ci");
  for (const heir of ["helm", CLIENT_SIDE]) {
    expect(await box.fieldwise(`retire cm/settings old-ci --into ${heir} --yes`)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("Retire without --into"),
    });
  }
  expect((await box.fieldwise("retire cm/settings old-ci --yes")).code).toBe(0);
  expect(await entriesOf(box, configMap({}))).toEqual(["helm Update "]);
});

describe("after migrate", () => {
  const revise = (box: Sandbox) => {
    const metadata = { annotations: { "deployment.kubernetes.io/revision": "1" } };
    return box.patch(deployment(), "kube-controller-manager", { metadata }, "status");
  };

  test.for([true, false])("the unchanged file is clean (with a controller: %s)", async (hasController, { box }) => {
    await box.kubectl(`apply -f ${box.write("web.yaml", deployment())}`);
    if (hasController) await revise(box);
    expect((await box.fieldwise("migrate web.yaml --field-manager ci --yes")).code).toBe(0);
    for (const flags of ["", " --server"])
      expect(await box.check(`web.yaml --field-manager ci --strict${flags}`)).toMatchObject({ code: 0, brief: [] });
  });

  test("the heir is the deployer, even if an older entry holds most of the fields", async ({ box }) => {
    await box.kubectl(`create -f ${box.write("web.yaml", deployment())}`);
    await box.kubectl("apply -f web.yaml");
    expect((await box.fieldwise("migrate web.yaml --field-manager ci --yes")).code).toBe(0);
    const { report } = await box.check("web.yaml --field-manager auto");
    expect(report.objects).toMatchObject([{ manager: "ci", mode: "server-side" }]);
  });

  test("a field that a controller keeps comes with no advice to retire it", async ({ box }) => {
    await box.kubectl("apply -f -", deployment({ metadata: { annotations: { note: "old" } } }));
    await revise(box);
    await box.fieldwise(`migrate ${box.write("web.yaml", deployment())} --field-manager ci --yes`);
    const { findings } = await box.check("web.yaml --field-manager ci");
    expect(findings.map(({ code }) => code)).toContain("survives");
    expect(JSON.stringify(findings)).not.toContain("retire");
  });
});

test.for(["kubectl", "ci"])(
  "where %s may be followed by a client-side run, replicas are released before they are removed",
  async (manager, { box }) => {
    await box.kubectl(`apply -f ${box.write("web.yaml", deployment())}`);
    if (manager === "kubectl") await box.kubectl("apply --server-side -f web.yaml");
    else await box.apply(deployment(), manager);
    await box.autoscale(deployment(), 10);
    const product = new Product(box);
    const { deployer, fixes } = await product.check(deployment());
    expect([deployer, fixes.map(({ file }) => file.spec.replicas)]).toEqual([{ manager, mode: "server-side" }, [10]]);

    const entries = await entriesOf(box, deployment());
    await follow(box, (await box.check("web.yaml --field-manager auto")).findings[0].message);
    expect(await entriesOf(box, deployment())).toEqual(entries);
    await box.kubectl("apply -f -", deployment({ replicas: null }));
    expect((await box.live(deployment())).spec.replicas).toBe(10);
  },
);

test("a release holds for a client-side pipeline that has only ever run an unchanged text", async ({ box }) => {
  await box.kubectl(`apply -f ${box.write("web.yaml", deployment())}`);
  await box.autoscale(deployment(), 10);
  await box.kubectl("apply --field-manager ci -f web.yaml");
  expect((await box.fieldwise("release deploy/web --field .spec.replicas --field-manager ci --yes")).code).toBe(0);
  await box.kubectl("apply --field-manager ci -f -", deployment({ replicas: null }));
  expect((await box.live(deployment())).spec.replicas).toBe(2);
});

describe("an entry in an old version", () => {
  /** Installs a kind whose v1 has a defaulted field that its v1beta1 lacks. */
  async function twoVersions(box: Sandbox, extra: object) {
    const { crd, widget } = widgets(box.namespace, { size: { type: "string" }, ...extra });
    const [old] = widgets(box.namespace, { size: { type: "string" } }).crd.spec.versions;
    const versions = [{ ...old, name: "v1beta1", storage: false }, ...crd.spec.versions];
    await box.api.install({ ...crd, spec: { ...crd.spec, versions } });
    const oldWidget = (spec: object) => ({ ...widget(spec), apiVersion: `${crd.spec.group}/v1beta1` });
    const removeOld = async () => {
      await box.api.install(crd);
      await eventually(async () => {
        const { versions: served } = await box.api.must("GET", `/apis/${crd.spec.group}`);
        expect(served).toHaveLength(1);
        await expect(box.apply(widget({ size: "s" }), "ci")).rejects.toThrow("invalid group/version");
      });
    };
    return { widget, oldWidget, removeOld };
  }
  const DEPLOY = "apply --server-side --field-manager ci -f web.yaml";

  test("that lacks a new field is moved by the advised command, even if it is the only one", async ({ box }) => {
    const { widget, oldWidget } = await twoVersions(box, { policy: { type: "string", default: "deny" } });
    await box.apply(oldWidget({ size: "s" }), "ci");
    box.write("web.yaml", widget({ size: "m" }));
    await expect(box.kubectl(DEPLOY)).rejects.toThrow("field not declared in schema");
    const { findings } = await box.check("web.yaml --field-manager ci");
    expect(findings).toMatchObject([{ code: "invalid", managers: ["ci"] }]);
    await follow(box, findings[0].message);
    await box.kubectl(DEPLOY);
    expect((await box.live(widget({}))).spec).toEqual({ size: "m", policy: "deny" });
  });

  test.for(["", " --server"])(
    "that was removed is named by check%s, and moved with its like",
    async (flag, { box }) => {
      const { widget, oldWidget, removeOld } = await twoVersions(box, {});
      await box.apply(widget({ size: "s" }), "ci");
      for (const name of ["operator-a", "operator-b"])
        await box.patch(oldWidget({}), name, { metadata: { labels: { [name]: "seen" } } });
      await removeOld();
      const { findings } = await box.check(`${box.write("web.yaml", widget({ size: "m" }))} --field-manager ci${flag}`);
      expect(findings).toMatchObject([{ code: flag ? "invalid" : "unknown", managers: ["operator-a"] }]);
      await follow(box, findings[0].message);
      await box.kubectl(DEPLOY);
      expect(await entriesOf(box, widget({}))).toEqual(["ci Apply ", "operator-a Update ", "operator-b Update "]);
    },
  );

  test("of a client-side deployer stops an Apply until it is moved, and stays client-side", async ({ box }) => {
    const { widget, oldWidget } = await twoVersions(box, { policy: { type: "string", default: "deny" } });
    await box.kubectl("apply -f -", oldWidget({ size: "s" }));
    const apply = `apply ${box.write("web.yaml", widget({ size: "m" }))} --field-manager auto --yes`;
    const { code, stdout } = await box.fieldwise(apply);
    expect(code).toBe(2);
    await follow(box, stdout.trim());
    expect((await box.fieldwise(apply)).code).toBe(0);
    expect(await entriesOf(box, widget({}))).toEqual([`${CLIENT_SIDE} Update `]);
  });
});
