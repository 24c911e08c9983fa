// What the editor offers and says around a write. test/screen has the same on the screen.
import { expect } from "vitest";
import { parse, stringify } from "yaml";
import { renderTest, test } from "../support/fixtures";
import type { LspClient } from "../support/lsp-client";
import { autoscaler, configMap, deployment } from "../support/objects";
import { eventually } from "../support/process";
import { installChart, playOverlayStory } from "../support/story";

const AS_CI = { fieldManager: "ci", hasCommands: true };
const RBAC = "rbac.authorization.k8s.io";
const documents = (...objects: object[]) => objects.map((object) => stringify(object)).join("---\n");
const choices = (lsp: LspClient, name: string, verb: string) =>
  lsp.request("fieldwise/choices", { uri: lsp.uri(name), verb });

test("every field and every manager that a picker offers gets a preview", async ({ box, startLsp }) => {
  const container = { env: [{ name: "LOG", value: "info" }, { name: "EMPTY" }], ports: [{ containerPort: 80 }] };
  const web = deployment({ container });
  await box.apply(web, "ci");
  await box.patch(web, "kubectl-label", { metadata: { labels: { team: "shop" } } });
  const lsp = await startLsp(AS_CI);
  await lsp.open("web.yaml", stringify(web));

  const fields = (await choices(lsp, "web.yaml", "release")).items;
  expect(fields.map(({ label }: any) => label).sort()).toEqual([
    "80/TCP",
    "EMPTY",
    "LOG",
    "app",
    "image",
    "replicas",
    "selector",
  ]);
  for (const { value: field } of fields)
    expect(await lsp.preview("web.yaml", { verb: "release", field }), field).toMatchObject({ kind: "preview" });

  const managers = (await choices(lsp, "web.yaml", "retire")).items;
  expect(managers.map(({ value, heirs }: any) => [value, heirs])).toEqual([
    ["ci", [null]],
    ["kubectl-label", ["ci", null]],
  ]);
  for (const { value: manager, heirs } of managers)
    for (const into of heirs)
      expect((await lsp.preview("web.yaml", { verb: "retire", manager, into: into ?? undefined })).kind).toBe(
        "preview",
      );
});

test("a picker with nothing to offer says why", async ({ box, startLsp }) => {
  const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "login" }, stringData: { a: "b" } };
  await Promise.all([box.apply(configMap({ a: "1" }), "ci"), box.apply(secret, "ci")]);
  const lsp = await startLsp(AS_CI);
  await lsp.open("map.yaml", stringify(configMap({ a: "1" })));
  await lsp.open("secret.yaml", stringify(secret));
  expect((await choices(lsp, "map.yaml", "release")).message).toContain('"ci" has no field to release');
  expect((await choices(lsp, "map.yaml", "retire")).message).toContain("has to keep at least one");
  expect((await choices(lsp, "secret.yaml", "extract")).message).toMatch(
    /never shows the values.* use Show Live Object/,
  );
  await lsp.configure({ context: "viewer" });
  expect((await choices(lsp, "map.yaml", "release")).message).toMatch(/^You are not allowed to patch configmaps/);
});

renderTest("Predict as… offers a chart its modes, but no other manager", async ({ box, startLsp }) => {
  await installChart(box);
  const sources = [{ helm: "chart", release: "shop", values: ["chart/values-prod.yaml"] }];
  const lsp = await startLsp({ sources });
  await lsp.open("chart/values.yaml", box.read("chart/values.yaml"));
  expect(await choices(lsp, "chart/values.yaml", "predictAs")).toMatchObject({
    takesName: false,
    items: [],
    modes: ["server-side", "forced", "client-side"],
  });
});

test("Apply is offered exactly where the user's rights allow it", async ({ box, startLsp }) => {
  const user = `${box.namespace}-editor`;
  const rule = { apiGroups: [""], resources: ["configmaps"] };
  await box.api.grant(
    { kind: "User", name: user },
    [
      { ...rule, verbs: ["get", "list", "watch"] },
      { ...rule, verbs: ["patch"], resourceNames: ["mine", "new"] },
    ],
    box.namespace,
  );
  box.configure({ users: [user] });
  const lsp = await startLsp({ ...AS_CI, context: user });
  for (const name of ["mine", "theirs"]) await box.apply(configMap({ a: "1" }, name), "ci");
  const outcomes = [];
  for (const name of ["mine", "theirs", "new"]) {
    await lsp.open(`${name}.yaml`, stringify(configMap({ a: "2" }, name)));
    const [[button], status, preview] = await Promise.all([
      lsp.lenses(`${name}.yaml`),
      lsp.status(`${name}.yaml`),
      lsp.preview(`${name}.yaml`),
    ]);
    outcomes.push([button.title, status.canApply, preview.kind]);
  }
  expect(outcomes).toEqual([
    ["Apply", true, "preview"],
    ["Read-only", false, "refused"],
    ["Read-only", false, "refused"],
  ]);
});

test("advice names a quick fix that works, and a command only where the editor has none", async ({ box, startLsp }) => {
  await box.apply(deployment({ replicas: 5 }), "ci");
  await box.apply(autoscaler(), "ci");
  const [extension, other] = [
    await startLsp({ ...AS_CI, kubeconfig: box.kubeconfig }),
    await startLsp({ fieldManager: "ci" }),
  ];
  for (const lsp of [extension, other]) await lsp.open("web.yaml", stringify(deployment({ replicas: 5 })));
  expect(extension.diagnostics("web.yaml")[0].message).toMatch(/first run the quick fix that releases replicas\.$/);
  expect(other.diagnostics("web.yaml")[0].message).toContain("fieldwise release deployment/web");

  const [{ command }] = await extension.actions("web.yaml", "replicas");
  const { field, manager } = command.arguments[0];
  const preview = await extension.preview("web.yaml", { verb: "release", field, manager });
  expect((await extension.commit(preview)).outcome).toBe("done");
  expect(await box.owners(deployment(), "spec", "replicas")).toEqual([]);
});

test("no flag of the command line reaches the editor", async ({ box, startLsp }) => {
  await box.apply(deployment(), "ci");
  await box.kubectl("set image deployment/web web=example.com/web:hotfix");
  const [lsp, lost] = [await startLsp(AS_CI), await startLsp({ ...AS_CI, kubeconfig: `${box.home}/missing` })];
  const said = [];
  for (const one of [lsp, lost]) {
    await one.open("web.yaml", stringify(deployment()));
    said.push(one.diagnostics("web.yaml"), await one.status("web.yaml"), await one.hover("web.yaml", "image"));
    said.push(await one.preview("web.yaml"), await one.request("fieldwise/scan", {}));
  }
  expect(JSON.stringify(said)).toMatch(/with the quick fix.*the setting fieldwise.kubeconfig/);
  expect(JSON.stringify(said)).not.toMatch(/--force-field|--kubeconfig/);
});

test("an object waits for a new one that admission looks up, and for no other", async ({ box }) => {
  const name = box.namespace;
  const pod = (spec: object) => ({
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: "job" },
    spec: { ...spec, containers: [{ name: "main", image: "example.com/job:1" }] },
  });
  const priority = { apiVersion: "scheduling.k8s.io/v1", kind: "PriorityClass", metadata: { name }, value: 7 };
  const runtime = { apiVersion: "node.k8s.io/v1", kind: "RuntimeClass", metadata: { name }, handler: "runc" };

  box.write("typo.yaml", priority, pod({ priorityClassName: "missing" }));
  expect((await box.fieldwise("apply typo.yaml --yes")).code).toBe(1);
  expect(await box.live(priority)).toBeUndefined();

  const needy = pod({ priorityClassName: name, runtimeClassName: name });
  box.write("ordered.yaml", priority, runtime, needy);
  expect((await box.check("ordered.yaml --server")).verdicts).toEqual(["create", "create", "create"]);
  box.write("reversed.yaml", needy, priority, runtime);
  expect((await box.check("reversed.yaml --server")).verdicts).toEqual(["invalid", "create", "create"]);
  expect((await box.fieldwise("apply reversed.yaml --yes")).code).toBe(0);
  expect((await box.live(needy)).spec.priority).toBe(7);
});

test("a binding waits for its new role, for a user whose rights the server has to compare", async ({ box }) => {
  const user = `${box.namespace}-binder`;
  const rules = [{ apiGroups: [RBAC], resources: ["roles", "rolebindings"], verbs: ["get", "create", "patch"] }];
  await box.api.grant({ kind: "User", name: user }, rules, box.namespace);
  box.configure({ users: [user] });
  const common = { apiVersion: `${RBAC}/v1`, metadata: { name: "readers" } };
  const binding = { ...common, kind: "RoleBinding", roleRef: { apiGroup: RBAC, kind: "Role", name: "readers" } };
  box.write("rbac.yaml", binding, { ...common, kind: "Role", rules });
  const { code, stdout } = await box.fieldwise(`apply rbac.yaml --yes --context ${user}`);
  expect(code, stdout).toBe(0);
  expect(await box.live(binding)).toBeDefined();
});

test("a reason that only the server knows stays a row until the file is edited", async ({ box, startLsp }) => {
  const lsp = await startLsp(AS_CI);
  await box.apply(configMap({ a: "1" }, "held"), "platform");
  // Admission, not validation, looks up a Pod's class.
  const spec = { priorityClassName: "missing", containers: [{ name: "app", image: "app" }] };
  const pod = { apiVersion: "v1", kind: "Pod", metadata: { name: "app" }, spec };
  await lsp.open("maps.yaml", documents(configMap({ a: "2" }, "held"), pod));
  expect((await lsp.preview("maps.yaml")).reasons).toHaveLength(2);
  await eventually(() => expect(lsp.brief("maps.yaml")).toEqual(["6 conflict", "11 refused"]));
  await box.kubectl("delete configmap held");
  await eventually(() => expect(lsp.brief("maps.yaml")).toEqual(["11 refused"]));
  expect((await lsp.replace("maps.yaml", "missing", "other")).map(({ code }) => code)).not.toContain("refused");
});

test("the rows of a refused folder outlast opening and closing their file, unless they were fixed", async ({
  box,
  startLsp,
}) => {
  for (const name of ["one", "two"]) {
    await box.apply(configMap({ a: "1" }, name), "platform");
    box.write(`${name}.yaml`, configMap({ a: "2" }, name));
  }
  const lsp = await startLsp(AS_CI);
  const targets = ["one.yaml", "two.yaml"].map((name) => ({ uri: lsp.uri(name) }));
  await lsp.request("fieldwise/preview", { targets, operation: { verb: "apply" } });
  await box.kubectl("delete configmap two");
  for (const name of ["one.yaml", "two.yaml"]) {
    await lsp.open(name, box.read(name));
    await lsp.close(name);
  }
  await lsp.request("fieldwise/contexts", {});
  expect([lsp.brief("one.yaml"), lsp.brief("two.yaml")]).toEqual([["6 conflict"], []]);
});

renderTest(
  "an open overlay hides no finding of another, and a quick fix leads to that one",
  async ({ box, startLsp }) => {
    await playOverlayStory(box);
    await box.kubectl("scale deployment/staging-api --replicas=7");
    const lsp = await startLsp(AS_CI);
    const [base, staging] = ["kustomize/base/deployment.yaml", "kustomize/overlays/staging/kustomization.yaml"];
    await lsp.request("fieldwise/checkWorkspace", { uris: [lsp.uri(base)] });
    await lsp.open(staging, box.read(staging));
    const sources = () => lsp.diagnostics(base).map(({ message }) => /overlays\/(\w+)/.exec(message)![1]);
    expect(sources().sort()).toEqual(["prod", "staging"]);

    await lsp.open(base, box.read(base));
    const titles = async () => (await lsp.actions(base, "replicas")).map(({ title }) => title).join();
    expect(await titles()).toContain("Switch to kustomize/overlays/staging, for more fixes");
    await lsp.request("fieldwise/chooseSource", { uri: lsp.uri(base), source: "kustomize/overlays/staging" });
    await lsp.check(base);
    expect(await titles()).toContain("Take over replicas");
  },
);

test("a write from the editor takes the findings that it fixes out of Check Workspace", async ({ box, startLsp }) => {
  await box.apply(configMap({ a: "1" }), "platform");
  box.write("map.yaml", configMap({ a: "2" }));
  const lsp = await startLsp(AS_CI);
  await lsp.request("fieldwise/checkWorkspace", { uris: [lsp.uri("map.yaml")] });
  await eventually(() => expect(lsp.brief("map.yaml")).toEqual(["6 conflict"]));
  await lsp.commit(await lsp.preview("map.yaml", { verb: "apply", force: [".data.a"] }));
  await eventually(() => expect(lsp.brief("map.yaml")).toEqual([]));

  box.write("later.yaml", configMap({ a: "3" }, "settings", { labels: "not a map" }));
  await lsp.notify("workspace/didChangeWatchedFiles", { changes: [{ uri: lsp.uri("later.yaml"), type: 1 }] });
  await eventually(() => expect(lsp.brief("later.yaml")).toEqual(["5 invalid"]));
});

test("a live object is plain YAML, with its owners beside the text", async ({ box, startLsp }) => {
  await box.apply(configMap({ a: "1" }), "ci");
  const lsp = await startLsp(AS_CI);
  await lsp.open("map.yaml", stringify(configMap({ a: "1" })));
  const [{ object }] = await lsp.request("fieldwise/objects", { uri: lsp.uri("map.yaml") });
  const target = { object, from: lsp.uri("map.yaml") };

  const { text, owners } = await lsp.request("fieldwise/liveDocument", target);
  expect(parse(text)).toMatchObject(configMap({ a: "1" }));
  expect(text.split("\n").slice(owners[0].firstLine, owners[0].lastLine + 1)).toEqual(["data:", '  a: "1"']);
});
