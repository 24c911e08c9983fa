import { describe, expect } from "vitest";
import { renderTest, test } from "../support/fixtures";
import { configMap, deployment, widgets } from "../support/objects";
import { run } from "../support/process";
import type { FaultProxy } from "../support/proxy";
import type { Sandbox } from "../support/sandbox";

const ANNOTATION = "kubectl.kubernetes.io/last-applied-configuration";
const POD = ".spec.template.spec";
const PORTS = {
  metrics: { name: "metrics", port: 9153 },
  tcp: { name: "tcp", port: 53, protocol: "TCP" },
  udp: { name: "udp", port: 53, protocol: "UDP" },
};

function service(name: string, ...ports: (keyof typeof PORTS)[]): any {
  return { apiVersion: "v1", kind: "Service", metadata: { name }, spec: { ports: ports.map((port) => PORTS[port]) } };
}

/** A Deployment with variables given as "A=1 B=2". */
function withEnv(name: string, variables: string): any {
  const env = variables.split(" ").map((pair) => ({ name: pair.split("=")[0], value: pair.split("=")[1] }));
  return deployment({ name, container: { env } });
}

function withSpec(name: string, spec: object, pod: object = {}): any {
  const object = deployment({ name });
  Object.assign(object.spec, spec);
  Object.assign(object.spec.template.spec, pod);
  return object;
}

function tryKubectl(box: Sandbox, args: string) {
  return run(box.info.kubectl, args.split(" "), { cwd: box.cwd, env: box.env });
}

/** The findings without the server and with it, which have to be the same. */
async function checkBothWays(box: Sandbox, args: string) {
  const [local, confirmed] = await Promise.all([box.check(`${args} --context viewer`), box.check(`${args} --server`)]);
  const ownership = (brief: string[]) => brief.filter((found) => !found.startsWith("server-warning"));
  expect(ownership(confirmed.brief)).toEqual(local.brief);
  return local;
}

/** The writes that reach the server during `action`, by object. */
async function requestsOf(proxy: FaultProxy, action: () => Promise<unknown>) {
  const start = proxy.seen.length;
  await action();
  const writes = proxy.seen.slice(start).filter(({ method }) => method !== "GET");
  return Object.fromEntries(
    writes.map(({ method, url, body, request }) => {
      const { pathname, searchParams } = new URL(url, proxy.url);
      const sent = JSON.parse(body);
      const details = { type: request.headers["content-type"], query: Object.fromEntries(searchParams), sent };
      return [`${method} ${pathname} ${sent.metadata?.name ?? ""}`, details];
    }),
  );
}

test("--server and diff send the requests that kubectl sends", async ({ box, proxy }) => {
  const { crd, widget } = widgets(box.namespace, {
    size: { type: "integer" },
    free: { type: "object", "x-kubernetes-preserve-unknown-fields": true },
  });
  await box.api.install(crd);
  const finalizers = (...names: string[]) => ({ finalizers: names.map((name) => `example.com/${name}`) });
  const budget = (matchLabels: object) => ({
    apiVersion: "policy/v1",
    kind: "PodDisruptionBudget",
    metadata: { name: "replaced" },
    spec: { selector: { matchLabels } },
  });
  const long = Array.from({ length: 14 }, (_, index) => `V${index}=1`).join(" ");
  const awkward = { "a.b": "<a href='x'>&\u2028\u0001\b\f é😀", A: "a\tb\\\n", 10: "", 9: "" };
  const changes = [
    [service("drops-twin", "metrics", "tcp", "udp"), service("drops-twin", "metrics", "tcp")],
    [service("adds-twin", "tcp"), service("adds-twin", "udp", "tcp")],
    [withEnv("reordered", "A=1 B=1 C=1 Z=1 D=1"), withEnv("reordered", "C=2 E=1 A=1")],
    [withEnv("repeated", "A=1 A=2 B=1"), withEnv("repeated", "A=3 A=4 B=1")],
    [withEnv("long", `${long} A=1 A=2`), withEnv("long", `${long} A=1 A=3`)],
    [withSpec("strategy", {}), withSpec("strategy", { strategy: { type: "Recreate" } })],
    [
      withSpec("volume", {}, { volumes: [{ name: "v", emptyDir: {} }] }),
      withSpec("volume", { replicas: null }, { volumes: [{ name: "v", secret: { secretName: "s" } }] }),
    ],
    [configMap({}, "values", finalizers("c", "a", "b")), configMap({}, "values", finalizers("d", "a"))],
    [configMap({ a: "1" }, "text"), configMap(awkward, "text", { annotations: { empty: null } })],
    [budget({ a: "1", b: "1" }), budget({ a: "1" })],
    [
      widget({ size: 1, free: { a: { b: 1, c: 1 }, list: [1], none: null } }, "custom"),
      widget(
        { free: { a: { b: null }, list: [{ x: null }], none: null, e: {}, "😀": 1e21, "\uff21": 1e-7 } },
        "custom",
      ),
    ],
    [widget({ size: 1 }, "large"), widget({ size: 9007199254740993n }, "large")],
  ];
  const unchanged = withEnv("unchanged", "A=1");
  const created = configMap({ a: "1", b: null }, "created", { resourceVersion: "5", labels: null });
  await box.kubectl(`apply -f ${box.write("before.yaml", unchanged, ...changes.map(([before]) => before))}`);
  box.write("after.yaml", unchanged, created, ...changes.map(([, after]) => after));

  const real = await requestsOf(proxy, () => box.kubectl("apply --dry-run=server -f after.yaml"));
  expect(Object.keys(real)).toHaveLength(changes.length + 1);
  expect(await requestsOf(proxy, () => box.check("after.yaml --client-side --server"))).toEqual(real);
  expect(await requestsOf(proxy, () => box.fieldwise("diff after.yaml --client-side"))).toEqual(real);
});

renderTest("a client-side Helm release is patched in the same way, without the annotation", async ({ box, proxy }) => {
  const template = (targetPort: number, extra = {}) => {
    const ports = [PORTS.tcp, { ...PORTS.udp, targetPort }];
    box.write("dns/templates/service.yaml", { ...service("dns"), spec: { ports, ...extra } });
  };
  box.write("dns/Chart.yaml", { apiVersion: "v2", name: "dns", version: "1.0.0" });
  template(53);
  expect((await box.helm("install dns ./dns --server-side=false")).code).toBe(0);
  template(1053, { leftover: null });
  const sent = await requestsOf(proxy, async () => {
    const { brief } = await box.check("--helm dns --release dns --server");
    expect(brief).toEqual(['removal .spec.ports[port=53,protocol="TCP"].targetPort']);
  });
  expect(Object.keys(sent)).toHaveLength(1);
  expect(JSON.stringify(sent)).not.toContain(ANNOTATION);
  expect((await box.helm("upgrade dns ./dns")).code).toBe(0);
  expect((await box.live(service("dns"))).spec.ports.map((port: any) => port.targetPort)).toEqual([1053, 53]);
});

describe("items that share a merge key", () => {
  test("dropping one port deletes its twin, which server-side apply keeps", async ({ box }) => {
    const names = async (name: string) => (await box.live(service(name))).spec.ports.map((port: any) => port.name);
    for (const name of ["plain", "advised"]) {
      await box.kubectl("apply -f-", service(name, "metrics", "tcp", "udp"));
      box.write(`${name}.yaml`, service(name, "metrics", "tcp"));
    }
    const { brief, findings } = await checkBothWays(box, "plain.yaml --client-side");
    expect(brief).toEqual([
      'removal .spec.ports[port=53,protocol="UDP"]',
      'removal .spec.ports[port=53,protocol="TCP"]',
    ]);
    expect(findings[1].message).toMatch(/only by port.*kubectl apply --server-side/);
    expect((await box.fieldwise("diff plain.yaml --client-side")).stdout).toMatch(/^-.*name: tcp$/m);

    await box.kubectl("apply -f plain.yaml");
    expect(await names("plain")).toEqual(["metrics"]);
    await box.kubectl("apply --server-side -f advised.yaml");
    expect(await names("advised")).toEqual(["metrics", "tcp"]);
  });

  test("a change to one port lands on its twin", async ({ box }) => {
    const twins = (targetPort: number) => {
      const ports = [
        { ...PORTS.tcp, targetPort: 5353 },
        { ...PORTS.udp, targetPort },
      ];
      return { ...service("dns"), spec: { ports } };
    };
    await box.kubectl("apply -f-", twins(5353));
    box.write("dns.yaml", twins(1053));
    const { brief, findings } = await checkBothWays(box, "dns.yaml --client-side");
    expect(brief).toEqual(['removal .spec.ports[port=53,protocol="TCP"].targetPort']);
    expect(findings[0].message).toContain("only by port");
    await box.kubectl("apply -f dns.yaml");
    expect((await box.live(twins(0))).spec.ports.map((port: any) => port.targetPort)).toEqual([1053, 5353]);
  });

  test("dropping a repeated variable deletes both, and a second apply restores one", async ({ box }) => {
    const env = async () => (await box.live(deployment())).spec.template.spec.containers[0].env;
    await box.kubectl("apply -f-", withEnv("web", "A=1 A=2"));
    box.write("web.yaml", withEnv("web", "A=2"));
    const { brief, findings } = await checkBothWays(box, "web.yaml --client-side");
    expect(brief).toEqual([`removal ${POD}.containers[name="web"].env[name="A"]`]);
    expect(findings[0].message).toContain("run kubectl apply a second time");
    await box.kubectl("apply -f web.yaml");
    expect(await env()).toBeUndefined();
    await box.kubectl("apply -f web.yaml");
    expect(await env()).toEqual([{ name: "A", value: "2" }]);
  });

  test("in a long list, a change that depends on kubectl's sort is unknown, and nothing is sent", async ({
    box,
    proxy,
  }) => {
    const long = Array.from({ length: 14 }, (_, index) => `V${index}=1`).join(" ");
    await box.kubectl("apply -f-", withEnv("web", `A=1 A=2 ${long}`));
    box.write("web.yaml", withEnv("web", `A=1 A=2 ${long} B=1`));
    const sent = await requestsOf(proxy, async () => {
      const { brief } = await checkBothWays(box, "web.yaml --client-side");
      expect(brief).toEqual([`unknown ${POD}.containers[name="web"].env`]);
    });
    expect(sent).toEqual({});
  });
});

describe("what kubectl refuses is invalid, and the advice helps", () => {
  const sidecar = (env: object[]) =>
    withSpec("web", {}, { containers: ["web", "side"].map((name) => ({ name, image: "a", env })) });
  const secrets = (...imagePullSecrets: object[]) => withSpec("web", {}, { imagePullSecrets });
  const record = (text: string) => ["annotate", "--overwrite", "deployment/web", `${ANNOTATION}=${text}`];

  test.for([
    {
      name: "two items with one key, and another between them",
      before: service("web", "tcp"),
      after: service("web", "tcp", "metrics", "udp"),
      path: ".spec.ports",
      advice: "kubectl apply --server-side",
    },
    {
      name: "an item that was deleted on the cluster and has changed in the file",
      before: sidecar([{ name: "A" }, { name: "B" }]),
      edit: ["patch", "deployment/web", "--type=json", '-p[{"op":"remove","path":"/spec/template/spec/containers/1"}]'],
      after: sidecar([{ name: "A" }]),
      path: `${POD}.containers[name="side"]`,
      advice: "kubectl apply set-last-applied",
    },
    {
      name: "a live item without its key",
      before: secrets({}),
      after: secrets({ name: "a" }),
      path: `${POD}.imagePullSecrets`,
      advice: "kubectl replace --save-config",
    },
    {
      name: "a last-applied annotation that is no JSON",
      before: deployment(),
      edit: record("{"),
      after: deployment(),
      path: ".metadata.name",
      advice: "kubectl apply set-last-applied",
    },
    {
      name: "a last-applied annotation with items of another shape",
      before: deployment(),
      edit: record('{"spec":{"template":{"spec":{"containers":["web"]}}}}'),
      after: deployment(),
      path: `${POD}.containers`,
      advice: "kubectl apply set-last-applied",
    },
    {
      name: "an object too big for its copy in the annotation",
      before: configMap({}),
      after: configMap({ board: "x".repeat(300_000) }),
      path: ".metadata.annotations",
      advice: "kubectl apply --server-side",
    },
  ])("$name", async ({ before, edit, after, path, advice }, { box }) => {
    await box.kubectl("apply -f-", before);
    if (edit) await box.kubectl(edit);
    box.write("after.yaml", after);
    expect((await tryKubectl(box, "apply -f after.yaml")).code).toBe(1);
    const { brief, findings } = await checkBothWays(box, "after.yaml --client-side");
    expect(brief).toEqual([`invalid ${path}`]);
    expect(findings[0].message).toContain(advice);

    await box.kubectl(`${advice.replace("kubectl ", "")} -f after.yaml`);
    if (!advice.includes("server-side")) await box.kubectl("apply -f after.yaml");
  });

  test("the limit on annotations is met to the byte", async ({ box }) => {
    const padded = (length: number) => configMap({ board: `é<${"x".repeat(length)}` });
    await box.kubectl("apply -f-", padded(0));
    const room =
      256 * 1024 - Buffer.byteLength(ANNOTATION + (await box.live(padded(0))).metadata.annotations[ANNOTATION]);
    for (const [length, code] of [
      [room + 1, 1],
      [room, 0],
    ]) {
      box.write("big.yaml", padded(length));
      expect((await checkBothWays(box, "big.yaml --client-side")).code).toBe(code);
      expect((await tryKubectl(box, "apply -f big.yaml")).code).toBe(code);
    }
  });
});

test("what kubectl accepts is not invalid", async ({ box }) => {
  const { crd, widget } = widgets(box.namespace);
  await box.api.install(crd);
  box.write(
    "accepted.yaml",
    widget({ leftover: null }, "null-field"),
    { ...widget({}, "discarded-status"), status: { replicas: "many" } },
    deployment({ name: "null-field", container: { leftover: null } }),
    withEnv("repeated", "A=1 B=1 A=2"),
    configMap({}, "pasted", { managedFields: [], creationTimestamp: null }),
  );
  for (const verdict of ["create", "unchanged"]) {
    expect((await checkBothWays(box, "accepted.yaml --client-side")).verdicts).toEqual(Array(5).fill(verdict));
    await box.kubectl("apply -f accepted.yaml");
  }
});

test("a dropped field that gets its old value back is no removal, and the dry run adds the loss of a default", async ({
  box,
}) => {
  await box.kubectl("apply -f-", withSpec("web", { replicas: 1 }));
  box.write("web.yaml", withSpec("web", { replicas: undefined, strategy: { type: "Recreate" } }));
  expect((await box.check("web.yaml --client-side")).brief).toEqual([]);
  expect((await box.check("web.yaml --client-side --server")).brief).toEqual(["removal .spec.strategy.rollingUpdate"]);
});

test("an overwrite names a manager whose entry a write through scale has split in two", async ({ box }) => {
  const { crd, widget } = widgets(box.namespace, {
    replicas: { type: "integer" },
    size: { type: "string" },
    colour: { type: "string" },
  });
  await box.api.install(crd);
  await box.apply(widget({ size: "s" }), "ci");
  await box.patch(widget({}), "operator", { spec: { replicas: 0, colour: "red" } });
  await box.autoscale(widget({}), 0);
  expect(await box.owners(widget({}))).toEqual(["ci", "operator", "operator"]);
  box.write("web.yaml", widget({ replicas: 1, colour: "blue" }));
  expect((await checkBothWays(box, "web.yaml --client-side")).brief.toSorted()).toEqual([
    "overwrite .spec.colour operator",
    "overwrite .spec.replicas operator",
  ]);
});

test("an empty struct is a value, which overwrites an owned field that is absent", async ({ box }) => {
  const secured = (securityContext: object) => deployment({ container: { securityContext } });
  for (const context of [{ runAsUser: 0 }, {}]) await box.apply(secured(context), "ci");
  box.write("web.yaml", secured({}));
  expect((await checkBothWays(box, "web.yaml --client-side")).brief).toEqual([
    `overwrite ${POD}.containers[name="web"].securityContext ci`,
  ]);
});

describe("a dropped service account", () => {
  const ACCOUNT = "serviceAccountName";

  /** One object of each kind with a pod spec. The pod spec of the last two cannot be changed. */
  function workloads(fields: object): any[] {
    const spec = { containers: [{ name: "web", image: "a" }], automountServiceAccountToken: false, ...fields };
    const template = { metadata: { labels: { app: "web" } }, spec };
    const selected = { selector: { matchLabels: { app: "web" } }, template };
    const job = { template: { spec: { ...spec, restartPolicy: "Never" } } };
    return Object.entries({
      "apps/v1 Deployment": { spec: selected },
      "apps/v1 StatefulSet": { spec: { ...selected, serviceName: "web" } },
      "apps/v1 DaemonSet": { spec: selected },
      "apps/v1 ReplicaSet": { spec: selected },
      "v1 ReplicationController": { spec: { template } },
      "v1 PodTemplate": { template },
      "batch/v1 CronJob": { spec: { schedule: "@daily", jobTemplate: { spec: job } } },
      "batch/v1 Job": { spec: job },
      "v1 Pod": { spec },
    }).map(([type, content]) => {
      const [apiVersion, kind] = type.split(" ");
      return { apiVersion, kind, metadata: { name: "web" }, ...content };
    });
  }

  async function accounts(box: Sandbox): Promise<string[]> {
    const live = await Promise.all(workloads({}).map((object) => box.live(object)));
    return live.map((object) => /"serviceAccountName":"(.*?)"/.exec(JSON.stringify(object))?.[1] ?? "default");
  }

  test.for([
    { mode: "server-side", name: ACCOUNT },
    { mode: "client-side", name: ACCOUNT },
    { mode: "server-side", name: "serviceAccount" },
  ])("survives a $mode apply without $name, until the advice is followed", async ({ mode, name }, { box }) => {
    const [apply, check] =
      mode === "server-side" ? ["apply --server-side -f", "all.yaml"] : ["apply -f", "all.yaml --client-side"];
    for (const account of ["privileged", "default"]) await box.kubectl(`create serviceaccount ${account}`);
    await box.kubectl(`${apply} ${box.write("all.yaml", ...workloads({ [name]: "privileged" }))}`);
    box.write("all.yaml", ...workloads({}));
    const { findings } = await checkBothWays(box, check);
    expect(findings.map(({ code, path }) => `${code} ${path.split(".").at(-1)}`)).toEqual(
      Array(9).fill(`survives ${name}`),
    );
    expect(findings.map(({ message }) => /serviceAccountName: default|create it again/.exec(message)?.[0])).toEqual([
      ...Array(7).fill("serviceAccountName: default"),
      ...Array(2).fill("create it again"),
    ]);
    await box.kubectl(`${apply} all.yaml`);
    expect(await accounts(box)).toEqual(Array(9).fill("privileged"));

    box.write("all.yaml", ...workloads({ [ACCOUNT]: "default" }).slice(0, 7), ...workloads({}).slice(7));
    await box.kubectl("delete job/web pod/web");
    await box.kubectl(`${apply} all.yaml`);
    expect(await accounts(box)).toEqual(Array(9).fill("default"));
  });

  test.for(["--server-side", "--server-side=false"])("is removed along with its alias (%s)", async (flag, { box }) => {
    await box.kubectl(`apply ${flag} -f-`, withSpec("web", {}, { [ACCOUNT]: "a", serviceAccount: "a" }));
    box.write("web.yaml", deployment());
    const { brief } = await checkBothWays(box, flag === "--server-side" ? "web.yaml" : "web.yaml --client-side");
    expect(brief.toSorted()).toEqual([`removal ${POD}.serviceAccount`, `removal ${POD}.${ACCOUNT}`]);
    await box.kubectl(`apply ${flag} -f web.yaml`);
    expect((await box.live(deployment())).spec.template.spec).not.toHaveProperty(ACCOUNT);
  });
});
