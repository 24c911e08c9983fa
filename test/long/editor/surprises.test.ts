// What the question before a write has to show.
import { expect } from "vitest";
import { editorSuite, test } from "../../support/editor-suite";
import { configMap, deployment } from "../../support/objects";

const suite = editorSuite(async (box) => {
  box.write("mixed/good.yaml", configMap({ a: "1" }, "good"));
  box.write("mixed/no-kind.yaml", { ...configMap({ a: "1" }, "no-kind"), kind: undefined });
  box.write("mixed/no-version.yaml", { ...configMap({ a: "1" }, "no-version"), apiVersion: undefined });
  return { settings: { "fieldwise.fieldManager": "ci" } };
});

/** Clicks Apply on the file's object, and gives the text of the question, which it declines. */
async function questionFor(name: string, object: object): Promise<string> {
  const { editor, box } = suite;
  await editor.open(box.write(`${name}.yaml`, object));
  await editor.lens(/^Apply/).click();
  await editor.dialog.waitFor();
  await editor.screenshot(`question-${name}`);
  return editor.answer("Cancel");
}

test("a host that leaves an Ingress, and a rule that leaves a Role, are asked about and shown", async () => {
  const ingress = (...hosts: string[]) => ({
    apiVersion: "networking.k8s.io/v1",
    kind: "Ingress",
    metadata: { name: "front" },
    spec: { rules: hosts.map((name) => ({ host: `${name}.shop.example.com` })) },
  });
  const role = (...names: string[]) => ({
    apiVersion: "rbac.authorization.k8s.io/v1",
    kind: "Role",
    metadata: { name: "reader" },
    rules: names.map((name) => ({ apiGroups: [""], resources: [name], verbs: ["get"] })),
  });
  await suite.box.apply(ingress("www", "api", "admin", "static", "help"), "ci");
  await suite.box.apply(role("pods", "services", "endpoints", "events"), "ci");
  expect(await questionFor("ingress", ingress("www", "api", "static", "help"))).toContain(
    'Removes {"host":"admin.shop.example.com"} from rules in Ingress/front.',
  );
  expect(await questionFor("role", role("pods", "services", "events"))).toContain(
    'Removes {"verbs":["get"],"apiGroups":[""],"resources":["endpoints"]} from rules in Role/reader.',
  );
});

test("others' variables that go are all named", async () => {
  const { box } = suite;
  const variables = ["FIRST", "FEATURE_CHECKOUT", "FEATURE_SEARCH", "LAST"].map((name) => ({ name, value: "on" }));
  const withSidecar = deployment({ name: "worker" });
  withSidecar.spec.template.spec.containers.push({ name: "sidecar", image: "example.com/sidecar:1" });
  await box.apply(withSidecar, "ci");
  withSidecar.spec.template.spec.containers[1].env = variables;
  await box.patch(withSidecar, "oncall", { spec: withSidecar.spec });
  const asked = await questionFor("worker", deployment({ name: "worker" }));
  expect(asked).toContain("Removes FIRST, FEATURE_CHECKOUT, FEATURE_SEARCH and LAST from env in Deployment/worker.");
});

test("of a long JSON value, the question shows the part that goes and the part that changes", async () => {
  const filler = { a: "x".repeat(80) };
  const settings = (flags: object) =>
    configMap({ "app.json": JSON.stringify({ filler, flags, more: filler }) }, "json");
  await suite.box.apply(settings({ checkout: "on", search: "on" }), "ci");
  const asked = await questionFor("json", settings({ search: "off" }));
  expect(asked).toMatch(/Removes "on" from \S*app\.json\S*\.flags\.checkout in ConfigMap\/json\./);
  expect(asked).toContain('.flags.search in ConfigMap/json: "on" → "off".');
});

test("Take over on one object of an overlay applies all of it", async () => {
  const { editor, box } = suite;
  const web = deployment({ name: "shop", container: { envFrom: [{ configMapRef: { name: "generated" } }] } });
  const overlay = (level: string) => ({
    resources: ["shop.yaml"],
    configMapGenerator: [{ name: "generated", literals: [`LEVEL=${level}`] }],
  });
  box.write("overlay/shop.yaml", web);
  box.write("overlay/kustomization.yaml", overlay("info"));
  await box.kubectl("apply --server-side --field-manager=ci -k overlay");
  await box.autoscale(web, 9);
  box.write("overlay/kustomization.yaml", overlay("debug"));

  await editor.open("overlay/shop.yaml");
  await editor.status("1 conflict").waitFor();
  await editor.quickFix("replicas", "Take over replicas");
  await editor.dialog.waitFor();
  await editor.screenshot("question-overlay");
  expect(await editor.answer("Apply")).toContain("All of overlay is applied");
  await editor.toast("2 ");
  const { replicas, template } = (await box.live(web)).spec;
  const named = await box.live(configMap({}, template.spec.containers[0].envFrom[0].configMapRef.name));
  expect([replicas, named?.data]).toEqual([2, { LEVEL: "debug" }]);
});

test("Apply Folder names the manifests that have lost their kind or apiVersion", async () => {
  await suite.editor.applyFolder("mixed");
  expect(await suite.editor.answer("Cancel")).toContain("Leaves out mixed/no-kind.yaml and mixed/no-version.yaml");
});

test("a file with a placeholder is not green, and is not written", async () => {
  const { editor, box } = suite;
  const web = deployment({ name: "unfilled", image: "example.com/web:${TAG}" });
  await editor.open(box.write("unfilled.yaml", web));
  await editor.status("unknown").waitFor();
  await editor.command("Fieldwise: Apply");
  expect(await editor.toast("placeholder")).toContain("${TAG}");
  expect(await box.live(web)).toBeUndefined();
});
