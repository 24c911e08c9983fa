import { afterAll, afterEach, expect, onTestFinished } from "vitest";
import { editorSuite, test } from "../../support/editor-suite";
import { configMap, deployment, imageOf } from "../../support/objects";
import { eventually } from "../../support/process";
import { FaultProxy } from "../../support/proxy";

let proxy: FaultProxy;
const pod = {
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name: "urgent" },
  spec: { priorityClassName: "dairy-urgent", containers: [{ name: "main", image: "example.com/urgent:1" }] },
};
const suite = editorSuite(async (box) => {
  proxy = await FaultProxy.start(box.info);
  box.configure({ server: proxy.url });
  for (const name of ["one", "two", "three"]) {
    await box.apply(configMap({ level: "debug" }, name), "platform");
    box.write(`refused/${name}.yaml`, configMap({ level: "info" }, name));
  }
  box.write("refused/upper.yaml", configMap({}, "Upper"));
  box.write("urgent/pod.yaml", pod);
  box.write("urgent/priority.yaml", {
    apiVersion: "scheduling.k8s.io/v1",
    kind: "PriorityClass",
    metadata: { name: "dairy-urgent" },
    value: 1000,
  });
  return { settings: { "fieldwise.fieldManager": "ci" } };
}, "dairy");

afterEach(() => void (proxy.intercept = () => false));
afterAll(() => proxy?.close());

async function open(name: string, ...objects: object[]) {
  await suite.editor.reset();
  await suite.editor.open(suite.box.write(`${name}.yaml`, ...objects));
  await suite.editor.lens(" as ci").waitFor();
  await suite.editor.status("admin · ci", "context").waitFor();
}

const maps = (amount: number, prefix: string) =>
  Array.from({ length: amount }, (_, index) => configMap({ n: "1" }, `${prefix}-${index}`));
/** Keeps the matching requests from the server until the result is called. */
function hold(matches: (request: { method: string; url: string }) => boolean): () => void {
  let answer = () => {};
  const held = new Promise<void>((resolve) => (answer = resolve));
  proxy.intercept = (request) => matches(request) && held;
  return answer;
}

const diff = () => suite.editor.page.locator(".monaco-diff-editor");

test("a deletion comes first among 14 new objects, and the diff opens at it", async () => {
  const { editor, box } = suite;
  const filler = Object.fromEntries(Array.from({ length: 80 }, (_, index) => [`key-${index + 10}`, "same"]));
  await box.apply(configMap({ ...filler, zone: "blue", zulu: "old" }), "ci");
  await open("many", ...maps(14, "new"), configMap({ ...filler, zulu: "new" }));
  await editor.titleButton("Apply").click();
  await editor.dialog.waitFor();
  await editor.screenshot("question");
  const lines = (await editor.answer("Review the Diff")).split("\n").filter(Boolean);
  expect(lines.slice(1, 4)).toEqual([
    '• Deletes zone (now "blue") from ConfigMap/settings.',
    '• Changes zulu in ConfigMap/settings: "old" → "new".',
    '• Creates ConfigMap/new-0, ConfigMap/new-1, ConfigMap/new-2 and 11 more in namespace "dairy".',
  ]);
  await diff()
    .getByText(/\d+ hidden lines/)
    .first()
    .waitFor();
  await diff()
    .locator(".original .view-line", { hasText: /zone:\sblue/ })
    .waitFor();
  expect(await editor.diffText()).not.toContain("key-50");
  await editor.screenshot("review");
  await editor.titleButton("Cancel").click();
  await diff().waitFor({ state: "detached" });
});

test("the question stays on the diff's title bar, and closing the diff cancels it", async () => {
  const { editor, box } = suite;
  const kept = (data: object) => configMap(data, "kept");
  await box.apply(kept({ zone: "blue", zulu: "old", key: "same" }), "ci");
  await open("kept", ...maps(14, "beside"), kept({ zulu: "new", key: "same" }));
  await editor.titleButton("Apply").click();
  await editor.answer("Review the Diff");
  // VS Code takes a notification off the screen after at most 15 seconds.
  await editor.page.waitForTimeout(16_000);
  expect(await editor.page.locator(".notification-toast").count()).toBe(0);
  await editor.titleButton("Apply").click();
  await editor.toast("15 objects written");
  expect((await box.live(kept({}))).data.zone).toBeUndefined();

  await open("fewer", kept({ zulu: "new" }));
  await editor.lens("Apply").click();
  await editor.answer("Review the Diff");
  await editor.tab("↔").click({ button: "middle" });
  await editor.lens("Apply").click();
  await editor.answer("Cancel");
  expect((await box.live(kept({}))).data.key).toBe("same");
});

test("a take-over says both values, and a double click makes one question", async () => {
  const { editor, box } = suite;
  await box.apply(deployment(), "ci");
  await box.autoscale(deployment(), 10);
  await open("web", deployment());
  await editor.quickFix("replicas", "Take over replicas");
  expect(await editor.answer("Cancel")).toContain("Takes over replicas in Deployment/web: 10 → 2.");

  await open("twice", configMap({ level: "info" }, "twice"));
  const answer = hold(({ url }) => url.includes("dryRun"));
  proxy.seen.length = 0;
  await editor.lens("Apply").dblclick();
  answer();
  await editor.answer("Apply");
  await editor.toast("created");
  expect(proxy.seen.filter(({ url, method }) => method === "PATCH" && url.includes("dryRun"))).toHaveLength(1);
  expect(await editor.dialog.count()).toBe(0);
});

test("an object that is deleted while the dialog is open is said to be that", async () => {
  const { editor, box } = suite;
  await box.apply(configMap({ level: "info" }, "gone"), "ci");
  await open("gone", configMap({ other: "1" }, "gone"));
  await editor.lens("Apply").click();
  await editor.dialog.waitFor();
  await box.kubectl("delete configmap gone");
  await editor.dialog.getByRole("button", { name: "Apply", exact: true }).click();
  await editor.dialog.getByText("ConfigMap/gone in dairy was deleted on the cluster").waitFor();
  expect(await editor.answer("Cancel")).toContain("Creates ConfigMap/gone");
  expect(await box.live(configMap({}, "gone"))).toBeUndefined();
});

test("Cancel stops a preview", async () => {
  const { editor, box } = suite;
  await box.apply(configMap({ old: "1" }, "slow-0"), "ci");
  await open("slow", ...maps(60, "slow"));
  const answer = hold(({ method }) => method === "PATCH");
  const dryRuns = () => proxy.seen.filter(({ method, url }) => method === "PATCH" && url.includes("slow-")).length;
  await editor.titleButton("Apply").click();
  await eventually(() => expect(dryRuns()).toBe(16));
  await editor.page.locator(".notification-toast").getByRole("button", { name: "Cancel" }).click();
  // The language server reads in order, so with this answer it has the click, and the held requests may go on.
  await editor.hover(/^data$/, "old");
  await editor.page.keyboard.press("Escape");
  answer();
  await editor.lens("Apply").click();
  expect(await editor.answer("Cancel")).toContain("Apply ConfigMap/slow-0");
  expect(dryRuns()).toBe(17);
});

test("a folder's refusal starts with its cause, and each reason is a row in Problems", async () => {
  const { editor } = suite;
  await editor.applyFolder("refused");
  const message = await editor.toast("Nothing was written");
  expect(message).toMatch(/^level conflicts: .* There are 4 reasons in all, listed in Problems\.$/);
  expect(message).not.toContain("--");
  await editor.page.getByRole("button", { name: "Show Problems" }).click();
  await editor.problem(/ConfigMap\/three: "platform" owns level.*Ln 6,/).waitFor();
  await eventually(async () => expect(await editor.problem("owns level").count()).toBe(3));
  await editor.screenshot("refusal");
  await editor.goToProblem(/ConfigMap\/Upper.*metadata.name.*Ln 4,/);
  await editor.squiggles("error").waitFor();
  await editor.typeValue("Upper", "Upper", "lower");
  await editor.problem("ConfigMap/Upper").waitFor({ state: "detached" });
});

test("the Release picker offers only what can be released, and says so when that is nothing", async () => {
  const { editor, box } = suite;
  const web = deployment({ name: "owners", container: { env: [{ name: "LOG", value: "info" }] } });
  await box.apply(web, "ci");
  await open("owners", web);
  await editor.command("Fieldwise: Release a Field");
  await editor.row("LOG").waitFor();
  const rows = await editor.page.locator(".quick-input-list .monaco-list-row").allInnerTexts();
  expect(rows.join()).not.toContain("].name");
  await editor.row("LOG").click();
  await editor.answer("Release");
  await editor.toast("updated");

  await open("unowned", configMap({ level: "debug" }, "one"));
  await editor.command("Fieldwise: Release a Field");
  await editor.toast('"ci" has no field to release in ConfigMap/one');
});

test("an object with no recorded managers lists none, and a key of stringData is shown as set", async () => {
  const { editor, box } = suite;
  await box.apply(configMap({ level: "debug" }, "wiped"), "platform");
  await box.patch(configMap({}, "wiped"), "wiper", { metadata: { managedFields: [{}] } });
  await open("wiped", configMap({ level: "debug" }, "wiped"));
  await editor.showViews("Ownership");
  await editor.treeRow("No managers are recorded").waitFor();
  expect(await editor.page.locator(".monaco-workbench").innerText()).not.toContain("before-first-apply");

  const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "login" }, stringData: { password: "x" } };
  await box.apply(secret, "ci");
  await open("secret", secret);
  expect(await editor.hover("password", "Owned by")).toContain("Live: (hidden)");
});

test("a folder with a PriorityClass and its Pod is applied", async () => {
  const { editor, box } = suite;
  await editor.applyFolder("urgent");
  await editor.answer("Apply");
  await editor.toast("2 objects written");
  expect((await box.live(pod)).spec.priority).toBe(1000);
});

test("an object's Apply takes along the Namespace before it, and nothing else", async () => {
  const { editor, box } = suite;
  const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name: "dairy-new" } };
  const [other, wanted] = ["other", "wanted"].map((name) => configMap({}, name, { namespace: "dairy-new" }));
  await open("namespaced", namespace, other, wanted);
  const applies = editor.code.locator(".codelens-decoration a", { hasText: "Apply" });
  await eventually(async () => expect(await applies.count()).toBe(3));
  await applies.nth(2).click();
  expect(await editor.answer("Apply")).toContain("Creates Namespace/dairy-new cluster-wide");
  await editor.toast("2 objects written");
  expect([await box.live(other), (await box.live(wanted)).metadata.name]).toEqual([undefined, "wanted"]);
});

test("a user who may not write is told before any click", async () => {
  const { editor, box } = suite;
  const web = deployment({ name: "reader" });
  await box.apply(web, "ci");
  await box.autoscale(web, 10);
  await open("reader", deployment({ name: "reader", image: "example.com/web:2" }));
  await editor.switchContext("viewer");
  onTestFinished(() => editor.followKubeconfig());
  await editor.status("viewer (read-only)", "context").waitFor();
  await editor.lens("Read-only").waitFor();
  await editor.titleButton("Apply").waitFor({ state: "detached" });
  expect(await editor.lens("Apply").count()).toBe(0);
  expect((await editor.showFixes("replicas", "Remove replicas")).join()).not.toMatch(/Take over|Release/);
  await editor.page.keyboard.press("Escape");
  await editor.lens("Read-only").click();
  await editor.toast('You are not allowed to patch deployments in namespace "dairy" in context "viewer"');
  await editor.screenshot("read-only");
  await editor.command("Fieldwise: Apply");
  expect(await editor.toast("Nothing was written")).toMatch(/^You are not allowed to patch deployments/);
  expect(imageOf(await box.live(web))).toBe("example.com/web:1");
});
