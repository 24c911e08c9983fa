import { describe, expect } from "vitest";
import { test } from "../support/fixtures";
import { configMap, deployment, IMAGE, imageOf, widgets } from "../support/objects";
import type { Sandbox } from "../support/sandbox";
import { Product } from "../writes/product";
import { comparable, RECORD } from "../writes/twins";

const CLIENT_SIDE = "kubectl-client-side-apply";
const named = (object: any, name: string) => ({ ...object, metadata: { ...object.metadata, name } });
const entriesOf = async (box: Sandbox, object: object) =>
  Object.keys(comparable(await box.live(object))!.owners).sort();
const withEnv = (...names: string[]) => deployment({ container: { env: names.map((name) => ({ name, value: "x" })) } });

/** Runs a command that has to be refused, and returns what it said. */
async function refusal(box: Sandbox, object: object, args: string): Promise<string> {
  const before = await box.live(object);
  const { code, stdout, stderr } = await box.fieldwise(`${args} --yes`);
  expect([code, stderr]).toEqual([2, expect.stringContaining("Nothing was written")]);
  expect(await box.live(object)).toEqual(before);
  return stdout;
}

describe("for a client-side deployer", () => {
  test("a dropped variable is deleted, and kubectl then finds nothing to do", async ({ box }) => {
    await box.kubectl("apply -f -", withEnv("LOG", "BYPASS"));
    const { code, stdout } = await box.fieldwise(
      `apply ${box.write("web.yaml", withEnv("LOG"))} --field-manager auto --yes`,
    );
    expect([code, stdout]).toEqual([0, expect.stringContaining(`as ${CLIENT_SIDE}`)]);
    const live = await box.live(withEnv());
    expect([live.spec.template.spec.containers[0].env, live.metadata.generation]).toEqual([
      [{ name: "LOG", value: "x" }],
      2,
    ]);
    expect(await entriesOf(box, live)).toEqual([`${CLIENT_SIDE} Update `]);
    expect(await box.kubectl("apply -f web.yaml")).toContain("unchanged");
    expect((await box.fieldwise("apply web.yaml --field-manager auto")).stdout).toContain("Nothing to write");
  });

  test("another manager's value is replaced only by taking it over", async ({ box }) => {
    await box.kubectl(`apply -f ${box.write("web.yaml", deployment())}`);
    await box.kubectl("set image deployment/web web=hotfix");
    expect((await box.fieldwise("apply web.yaml --field-manager auto --yes")).code).toBe(1);
    expect(imageOf(await box.live(deployment()))).toBe("hotfix");
    expect((await box.fieldwise(`apply web.yaml --field-manager auto --yes --force-field ${IMAGE}`)).code).toBe(0);
    expect(imageOf(await box.live(deployment()))).toBe("example.com/web:1");
    expect(await box.owners(deployment())).toEqual([CLIENT_SIDE]);
  });

  test("a new object is created as kubectl creates it, with what the server generates left to it", async ({ box }) => {
    const pod = { restartPolicy: "Never", containers: [{ name: "run", image: "run:1" }] };
    const job = { apiVersion: "batch/v1", kind: "Job", metadata: {}, spec: { template: { spec: pod } } };
    const spec = { type: "NodePort", clusterIP: "", ports: [{ port: 80 }] };
    const product = new Product(box);
    for (const object of [job, { apiVersion: "v1", kind: "Service", metadata: {}, spec }]) {
      for (const name of ["first", "second"])
        expect(await product.apply(named(object, name), { manager: "ci", mode: "client-side" }, [])).toEqual({
          done: true,
        });
      await box.kubectl("apply --field-manager ci -f -", named(object, "twin"));
      const [made, twin] = [await box.live(named(object, "second")), await box.live(named(object, "twin"))];
      const withoutUid = (live: any) =>
        comparable(JSON.parse(JSON.stringify(live).replaceAll(live.metadata.uid, "UID")));
      expect(withoutUid(made)).toEqual(withoutUid(twin));
    }
  });

  test("a field that the server itself drops keeps the owner that it would keep under kubectl", async ({ box }) => {
    const service = (name: string, type: string) => ({
      apiVersion: "v1",
      kind: "Service",
      metadata: { name },
      spec: { type, ports: [{ port: 80 }] },
    });
    for (const name of ["subject", "twin"]) {
      await box.kubectl("apply -f -", service(name, "NodePort"));
      await box.patch(service(name, ""), "tuner", { spec: { externalTrafficPolicy: "Local" } });
    }
    expect(await new Product(box).apply(service("subject", "ClusterIP"), undefined, [])).toEqual({ done: true });
    await box.kubectl("apply -f -", service("twin", "ClusterIP"));
    expect(comparable(await box.live(service("subject", "")))).toEqual(comparable(await box.live(service("twin", ""))));
  });

  test("a new object follows its client-side neighbour", async ({ box }) => {
    await box.kubectl("apply --field-manager ci -f -", configMap({ a: "1" }));
    box.write("all.yaml", configMap({ a: "1" }), deployment());
    expect((await box.fieldwise("apply all.yaml --field-manager auto --yes")).code).toBe(0);
    expect(await entriesOf(box, deployment())).toEqual(["ci Update "]);
    expect(await box.kubectl("apply --field-manager ci -f all.yaml")).toContain("deployment.apps/web unchanged");
  });

  test("an object that needs a Namespace of the same input is created client-side too", async ({ box }) => {
    const name = `${box.namespace}-new`;
    const inside = configMap({ a: "1" }, "settings", { namespace: name });
    box.write("all.yaml", inside, { apiVersion: "v1", kind: "Namespace", metadata: { name } });
    expect((await box.fieldwise(`apply all.yaml --field-manager ${CLIENT_SIDE} --yes`)).code).toBe(0);
    expect(await entriesOf(box, inside)).toEqual([`${CLIENT_SIDE} Update `]);
    expect(await box.kubectl("apply -f all.yaml")).toBe(`configmap/settings unchanged\nnamespace/${name} unchanged\n`);
  });

  test("Argo CD's marks stay, and it is still taken for client-side", async ({ box }) => {
    const annotations = { "argocd.argoproj.io/tracking-id": `shop:/ConfigMap:${box.namespace}/settings` };
    await box.kubectl(
      "apply --field-manager argocd-controller -f -",
      configMap({ a: "1", b: "1" }, "settings", { annotations }),
    );
    box.write("map.yaml", configMap({ a: "2" }));
    expect(await refusal(box, configMap({}), "apply map.yaml")).toContain('deployed by "argocd-controller"');
    expect((await box.fieldwise("apply map.yaml --field-manager auto --yes")).code).toBe(0);
    const live = await box.live(configMap({}));
    expect([live.data, live.metadata.annotations]).toEqual([{ a: "2" }, expect.objectContaining(annotations)]);
    expect(await entriesOf(box, live)).toEqual(["argocd-controller Update "]);
  });

  test("an object whose owners are not recorded stays that way", async ({ box }) => {
    await box.kubectl("apply -f -", configMap({ a: "1", b: "1" }));
    await box.patch(configMap({}), "reset", { metadata: { managedFields: [{}] } });
    box.write("map.yaml", configMap({ a: "2" }));
    expect((await box.fieldwise(`apply map.yaml --field-manager ${CLIENT_SIDE} --yes`)).code).toBe(0);
    const live = await box.live(configMap({}));
    expect([live.data, live.metadata.managedFields]).toEqual([{ a: "2" }, undefined]);
  });

  test("a user who may only get and patch the object can write it", async ({ box }) => {
    const user = `patcher-${box.namespace}`;
    const rules = [{ apiGroups: [""], resources: ["configmaps"], verbs: ["patch", "get"] }];
    await box.api.grant({ kind: "User", name: user }, rules, box.namespace);
    box.configure({ users: [user] });
    await box.kubectl("apply -f -", configMap({ a: "1", b: "1" }));
    box.write("map.yaml", configMap({ a: "2" }));
    expect((await box.fieldwise(`apply map.yaml --field-manager auto --yes --context ${user}`)).code).toBe(0);
    expect((await box.live(configMap({}))).data).toEqual({ a: "2" });
  });

  test("a duplicate key is refused where it changes, and passed over where it does not", async ({ box }) => {
    box.write("web.yaml", withEnv("A", "B", "B"));
    expect(await refusal(box, withEnv(), `apply web.yaml --field-manager ${CLIENT_SIDE}`)).toMatch(/name="B".*twice/);
    await box.kubectl("apply -f web.yaml");
    const next = withEnv("A", "B", "B");
    next.spec.replicas = 3;
    expect((await box.fieldwise(`apply ${box.write("web.yaml", next)} --field-manager auto --yes`)).code).toBe(0);
    expect((await box.live(next)).spec).toMatchObject(next.spec);
  });

  test("a change after which kubectl's next run would put an item back is refused", async ({ box }) => {
    const [tcp, udp] = ["TCP", "UDP"].map((protocol) => ({ name: protocol.toLowerCase(), port: 53, protocol }));
    const service = (...ports: object[]) => ({
      apiVersion: "v1",
      kind: "Service",
      metadata: { name: "dns" },
      spec: { ports },
    });
    const metrics = { name: "metrics", port: 9153 };
    await box.kubectl("apply -f -", service(tcp, udp, metrics));
    const apply = `apply ${box.write("dns.yaml", service(tcp, metrics))} --field-manager auto`;
    expect(await refusal(box, service(), apply)).toContain('protocol="TCP"] although the file has it');

    await box.patch(service(), "kubectl-edit", { spec: { ports: [tcp, metrics] } });
    await box.kubectl("apply set-last-applied -f dns.yaml");
    expect((await box.fieldwise(`${apply} --yes`)).code).toBe(0);
    expect((await box.live(service())).spec.ports).toMatchObject([tcp, metrics]);
  });

  test("dropping one of two variables with one name is refused, since kubectl deletes both", async ({ box }) => {
    const env = ["one", "two"].map((value) => ({ name: "A", value }));
    await box.kubectl("apply -f -", deployment({ container: { env } }));
    box.write("web.yaml", deployment({ container: { env: env.slice(1) } }));
    expect(await refusal(box, deployment(), "apply web.yaml --field-manager auto")).toContain(
      "although the file has it",
    );
  });

  test("emptying a map of a custom resource is refused, and removing it works", async ({ box }) => {
    const { crd, widget } = widgets(box.namespace, {
      size: { type: "string" },
      limits: { type: "object", additionalProperties: { type: "string" } },
    });
    await box.api.install(crd);
    await box.kubectl("apply -f -", widget({ size: "s", limits: { cpu: "1" } }));
    box.write("web.yaml", widget({ size: "s", limits: {} }));
    expect(await refusal(box, widget({}), "apply web.yaml --field-manager auto")).toContain(
      "leaves .spec.limits empty",
    );
    // This is why: the server's own apply cannot empty it either.
    await box.apply(widget({ limits: { cpu: "1" } }, "other"), "ci");
    await expect(box.apply(widget({ limits: {} }, "other"), "ci")).rejects.toThrow('"null"');
    box.write("web.yaml", widget({ size: "s" }));
    expect((await box.fieldwise("apply web.yaml --field-manager auto --yes")).code).toBe(0);
    expect((await box.live(widget({}))).spec).toEqual({ size: "s" });
  });

  test("Helm's client-side mode is refused", async ({ box }) => {
    const annotations = { "meta.helm.sh/release-name": "shop" };
    await box.kubectl("create --field-manager helm -f -", configMap({ a: "1" }, "settings", { annotations }));
    box.write("map.yaml", configMap({ a: "2" }));
    expect(await refusal(box, configMap({}), "apply map.yaml --field-manager auto")).toContain("the Helm release shop");
  });
});

describe("on a client-side object, without auto,", () => {
  test("the default manager writes as the deployer, unless that deletes something", async ({ box }) => {
    await box.kubectl("apply -f -", withEnv("LOG"));
    expect((await box.fieldwise(`apply ${box.write("web.yaml", withEnv("LOG", "MORE"))} --yes`)).code).toBe(0);
    expect(await entriesOf(box, withEnv())).toEqual([`${CLIENT_SIDE} Update `]);
    box.write("web.yaml", withEnv("MORE"));
    expect(await refusal(box, withEnv(), "apply web.yaml")).toMatch(/name="LOG".*--field-manager auto/);
    expect((await box.fieldwise("apply web.yaml --field-manager auto --yes")).code).toBe(0);
  });

  test.for(["ci", "kubectl"])("the manager %s is refused until the object is migrated", async (manager, { box }) => {
    await box.kubectl("apply -f -", configMap({ a: "1", b: "1" }));
    const args = `${box.write("map.yaml", configMap({ a: "2" }))} --field-manager ${manager}`;
    expect(await refusal(box, configMap({}), `apply ${args} --force-conflicts`)).toContain("migrate");
    for (const verb of ["migrate", "apply"]) expect((await box.fieldwise(`${verb} ${args} --yes`)).code).toBe(0);
    const live = await box.live(configMap({}));
    expect([live.data, await entriesOf(box, live)]).toEqual([{ a: "2" }, [`${manager} Apply `]]);
  });

  test("a second manager may still apply fields of its own", async ({ box }) => {
    await box.kubectl(`apply -f ${box.write("map.yaml", configMap({ a: "1" }))}`);
    for (const extra of ["1", "2"]) {
      box.write("extra.yaml", configMap({ extra }));
      expect((await box.fieldwise("apply extra.yaml --field-manager tuner --yes")).code).toBe(0);
    }
    expect(await box.kubectl("apply -f map.yaml")).toContain("unchanged");
    expect((await box.live(configMap({}))).data).toEqual({ a: "1", extra: "2" });
  });
});

describe("for a server-side deployer", () => {
  test("a client-side entry that kubectl would absorb has to be migrated first", async ({ box }) => {
    await box.kubectl("apply -f -", configMap({ a: "1", b: "1", old: "1" }));
    await box.apply(configMap({ a: "1", b: "1" }), "ci");
    const args = `${box.write("map.yaml", configMap({ a: "1", b: "1", c: "1" }))} --field-manager auto`;
    expect(await refusal(box, configMap({}), `apply ${args}`)).toContain("would take them over");
    for (const verb of ["migrate", "apply"]) expect((await box.fieldwise(`${verb} ${args} --yes`)).code).toBe(0);
    const live = await box.live(configMap({}));
    await box.kubectl("apply --server-side --field-manager ci -f map.yaml");
    expect([live.data, await box.live(configMap({}))]).toEqual([{ a: "1", b: "1", c: "1" }, live]);
  });

  test("the annotation that kubectl keeps holds nothing of Fieldwise's binding", async ({ box }) => {
    for (const flags of ["", " --server-side"]) await box.kubectl(`apply -f -${flags}`, configMap({ a: "1" }));
    expect((await box.fieldwise(`apply ${box.write("map.yaml", configMap({ a: "2" }))} --yes`)).code).toBe(0);
    const live = await box.live(configMap({}));
    expect(live.metadata.annotations[RECORD]).not.toMatch(/uid|resourceVersion/);
    await box.kubectl("apply --server-side -f map.yaml");
    expect([live.data, await box.live(configMap({}))]).toEqual([{ a: "2" }, live]);
  });
});

describe("with entries of both kinds, the deployer is the one that ran last", () => {
  const HISTORIES: Record<string, (box: Sandbox) => Promise<unknown>> = {
    "a bare server-side apply as kubectl, between client-side runs": async (box) => {
      await box.kubectl("apply -f -", deployment());
      await box.apply(deployment({ image: "web:2" }), "kubectl");
    },
    "kubectl apply --server-side, then plain kubectl apply": async (box) => {
      for (const flags of [" --server-side", ""])
        await box.kubectl(`apply -f -${flags}`, deployment({ image: "web:2" }));
    },
    "a server-side pipeline, then plain kubectl apply": async (box) => {
      for (const flags of [" --server-side --field-manager ci", ""])
        await box.kubectl(`apply -f -${flags}`, deployment({ image: "web:2" }));
    },
  };

  test.for(Object.entries(HISTORIES))("after %s", async ([, play], { box }) => {
    await play(box);
    await box.autoscale(deployment(), 10);
    const { deployer, fixes } = await new Product(box).check(deployment({ image: "web:2" }));
    expect(deployer).toEqual({ manager: CLIENT_SIDE, mode: "client-side" });
    expect(fixes.map(({ file }) => file.spec.replicas)).toEqual([10]);

    expect((await box.fieldwise("release deploy/web --field .spec.replicas --client-side --yes")).code).toBe(0);
    await box.kubectl("apply -f -", deployment({ image: "web:2", replicas: null }));
    expect((await box.live(deployment())).spec.replicas).toBe(10);
  });
});
