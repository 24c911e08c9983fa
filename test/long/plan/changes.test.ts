// What a plan lists for the objects that stay.
import { existsSync, readFileSync } from "node:fs";
import { expect } from "vitest";
import { stringify } from "yaml";
import { initRepository } from "../../controllers/replay";
import { deployChart, template, writeChart } from "../../support/charts";
import { renderTest as test } from "../../support/fixtures";
import { configMap, deployment, IMAGE, service, widgets, withVariables } from "../../support/objects";
import { eventually, mustRun } from "../../support/process";
import { wrongChanges } from "../../support/real-changes";

test("the text leads with the summary, and gives each value with its line and its other owner", async ({ box }) => {
  const lines = Array.from({ length: 9 }, (_, index) => `line ${index}\n`).join("");
  const before = [configMap({ file: lines, old: "x" }), deployment(), configMap({}, "same")];
  await box.kubectl(`apply --server-side -f ${box.write("all.yaml", ...before)}`);
  await box.autoscale(deployment(), 5);
  const after = [
    configMap({ file: lines.replace("4", "four") }),
    deployment({ image: "example.com/web:2" }),
    before[2],
  ];
  box.write("all.yaml", service({}), ...after);
  const { code, stdout } = await box.fieldwise("plan all.yaml --force-conflicts --context viewer");
  expect([code, stdout.replaceAll(box.namespace, "NS").split("\n\n").slice(0, 2).join("\n\n")]).toEqual([
    1,
    `Plan in context "viewer": 1 to create, 2 to update, 1 to restart, 1 unchanged.

all.yaml
~ Update ConfigMap/settings in NS
    - .data.old: "x"
    ~ .data.file:  (all.yaml:14)
          @@ -3,5 +3,5 @@
          line 2
          line 3
        - line 4
        + line four
          line 5
          line 6
~ Update Deployment/web in NS, which restarts its pods
    ~ .spec.replicas: 5 → 2  (all.yaml:30, owned by "kube-controller-manager")
    ~ image of web: example.com/web:1 → example.com/web:2  (all.yaml:41)
+ Create Service/web in NS`,
  ]);
  expect(stdout).toContain("Webhooks, policies and quotas were not asked about 3 objects");
});

const BOUTIQUE = process.env.SCREEN_MANIFEST ?? "";

test.runIf(existsSync(BOUTIQUE))("the plan for one image of a real application fits in ten lines", async ({ box }) => {
  const text = readFileSync(BOUTIQUE, "utf8");
  await box.kubectl(`apply --server-side -f ${box.write("shop.yaml", text)}`);
  box.write("shop.yaml", text.replace(/(frontend):v[\d.]+/, "$1:v9.9.9"));
  const { code, stdout } = await box.fieldwise("plan shop.yaml --context viewer");
  expect([code, stdout]).toEqual([0, expect.stringMatching(/frontend:v[\d.]+ → …\/frontend:v9\.9\.9/)]);
  expect(stdout.trimEnd().split("\n").length).toBeLessThanOrEqual(10);
});

test("a new order, an allocated port and a 64-bit number are listed as the server then stores them", async ({
  box,
}) => {
  const { crd, widget } = widgets(box.namespace, { big: { type: "integer" } });
  await box.api.install(crd);
  const objects = [withVariables(["a", "b"]), service({})];
  const write = (big: string) =>
    box.write(
      "all.yaml",
      [...objects, widget({ big: 0 })]
        .map((one) => stringify(one))
        .join("---\n")
        .replace("big: 0", `big: ${big}`),
    );
  await box.kubectl(`apply --server-side -f ${write("9007199254740993")}`);
  const before = await Promise.all(objects.map((one) => box.live(one)));
  objects[0].spec.template.spec.containers[0].env.reverse();
  objects[1].spec.type = "NodePort";
  write("9007199254740995");

  const [viewer, admin] = [await box.plan("all.yaml --context viewer"), await box.plan("all.yaml")];
  expect((await box.fieldwise("plan all.yaml -o json")).stdout).toContain('"new": 9007199254740995');
  expect((await box.fieldwise("diff all.yaml")).stdout).toContain("nodePort: (not known before the deploy)");
  await box.kubectl("apply --server-side -f all.yaml");
  for (const { report, the } of [viewer, admin]) {
    for (const [index, one] of objects.entries())
      expect(wrongChanges(report.objects[index].changes, before[index], await box.live(one))).toEqual([]);
    expect(the["Deployment/web"]).toMatchObject({
      restarts: true,
      changes: [{ order: { new: ['[name="V1"]', '[name="V0"]'] } }],
    });
    expect(the["Service/web"].changes.filter(({ unknown }: any) => unknown)).toMatchObject([{ action: "add" }]);
  }
});

test("a change of owners alone has no changes, and a refused object lists what it attempts", async ({ box }) => {
  await box.apply(configMap({ a: "1" }), "old");
  await box.apply(deployment(), "kubectl");
  box.write("all.yaml", configMap({ a: "1" }), deployment({ image: "example.com/web:2", container: { imge: "x" } }));
  const { the } = await box.plan("all.yaml --context viewer");
  expect(the["ConfigMap/settings"]).toMatchObject({ verdict: "update", changes: [] });
  expect([the["Deployment/web"].verdict, the["Deployment/web"].restarts]).toEqual(["invalid", undefined]);
  expect(the["Deployment/web"].changes.map(({ path }: any) => path)).toEqual([IMAGE, IMAGE.replace("image", "imge")]);
});

test("only what changes is dry-run, a policy then counts, and a reader sends no manifest", async ({ box, proxy }) => {
  await box.kubectl(`apply --server-side -f ${box.write("all.yaml", configMap({ a: "1" }), configMap({}, "same"))}`);
  const [apiVersion, metadata] = ["admissionregistration.k8s.io/v1", { name: box.namespace }];
  const matchConstraints = {
    resourceRules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["*"], resources: ["configmaps"] }],
    namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": box.namespace } },
  };
  const spec = { matchConstraints, validations: [{ expression: "false", message: "frozen" }] };
  await box.apply({ apiVersion, kind: "ValidatingAdmissionPolicy", metadata, spec }, "tests");
  const binding = { policyName: box.namespace, validationActions: ["Deny"] };
  await box.apply({ apiVersion, kind: "ValidatingAdmissionPolicyBinding", metadata, spec: binding }, "tests");
  box.write("all.yaml", configMap({ a: "2" }), configMap({}, "same"));
  await eventually(async () => expect((await box.plan("all.yaml")).verdicts).toEqual(["invalid", "unchanged"]));

  const patchesOf = async (user: string) => {
    proxy.seen.length = 0;
    const { code, report } = await box.plan(`all.yaml --context ${user}`);
    const patches = proxy.seen
      .filter(({ method }) => method === "PATCH")
      .map(({ url }) => /\/(\w+)\?.*dryRun/.exec(url)?.[1]);
    return [code, report.notes, patches];
  };
  expect(await patchesOf("admin")).toEqual([1, undefined, ["settings"]]);
  expect(await patchesOf("viewer")).toEqual([0, [expect.stringContaining("not asked about 1 object")], []]);
});

test("a port that kubectl drops is not applied, and the advice adds it", async ({ box }) => {
  const ports = [{ name: "tcp", port: 53, protocol: "TCP" }];
  await box.kubectl(`apply -f ${box.write("dns.yaml", service({ ports }))}`);
  box.write("dns.yaml", service({ ports: [...ports, { name: "udp", port: 53, protocol: "UDP" }] }));
  for (const user of ["viewer", "admin"])
    expect((await box.plan(`dns.yaml --client-side --context ${user}`)).brief).toEqual([
      'not-applied .spec.ports[port=53,protocol="UDP"]',
    ]);
  const { findings } = await box.check("dns.yaml --client-side");
  await box.kubectl("apply -f dns.yaml");
  expect((await box.live(service({}))).spec.ports).toHaveLength(1);
  await box.kubectl(`${/\(kubectl (.*)\)/.exec(findings[0].message)![1]} -f dns.yaml`);
  expect((await box.live(service({}))).spec.ports).toHaveLength(2);
});

test("a chart's hooks, random values and crds folder are told apart, and the advice works", async ({ box }) => {
  const { crd } = widgets(box.namespace);
  const made = "stringData: { key: {{ .Values.key | default (randAlphaNum 12) | quote }} }";
  const stamped = `  annotations: { roll: {{ randAlphaNum 5 | quote }} }\ndata: { at: {{ now | date "2006-01-02" | quote }} }`;
  writeChart(
    box,
    {},
    {
      "login.yaml": template("Secret", "login", made),
      "stamp.yaml": template("ConfigMap", "stamp", stamped),
      "hook.yaml": template("ConfigMap", "prepare", "  annotations: { helm.sh/hook: pre-upgrade }"),
    },
  );
  box.write("chart/crds/widgets.yaml", crd);
  await deployChart(box);
  crd.spec.names = { ...crd.spec.names, shortNames: ["wg"] } as any;
  box.write("chart/crds/widgets.yaml", crd);

  const args = "--helm chart --release app";
  const { code, findings, the } = await box.plan(`${args} --context viewer`);
  expect([code, findings.map((one) => `${one.code} ${one.file}`)]).toEqual([
    0,
    ["not-applied chart/crds/widgets.yaml", "regenerated chart/templates/login.yaml"],
  ]);
  expect(the["Secret/login"].changes).toMatchObject([{ path: ".data.key", hidden: true, unknown: true }]);
  expect((await box.fieldwise(`plan ${args}`)).stdout).toMatch(
    /1 hook to run[^]*Run the hook ConfigMap\/prepare .* \(pre-upgrade\)/,
  );

  const advice = (await box.check(args)).findings[0].message.replace(/.*, run: /, "");
  await mustRun("sh", ["-c", advice], { cwd: box.cwd, env: box.env });
  const key = atob((await box.live({ apiVersion: "v1", kind: "Secret", metadata: { name: "login" } })).data.key);
  expect((await box.plan(`${args} --set-string key=${key}`)).brief).toEqual([]);
});

test("two sources that send one object both say so, until one of them leaves it out", async ({ box }) => {
  await initRepository(box);
  for (const name of ["east", "west"]) box.write(`${name}/all.yaml`, configMap({ a: "1" }), configMap({}, name));
  box.write(".fieldwise.yaml", { sources: [{ files: "east" }, { files: "west" }] });
  const { findings } = await box.plan();
  expect(findings.map(({ code, file, message }) => [code, file, /sent by (\w+)/.exec(message)![1]])).toEqual([
    ["duplicate", "east/all.yaml", "west"],
    ["duplicate", "west/all.yaml", "east"],
  ]);
  box.write("west/all.yaml", configMap({}, "west"));
  expect((await box.plan()).findings).toEqual([]);
});
