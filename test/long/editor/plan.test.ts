// The Plan view, what follows an apply, and the ways to a finding and its fixes.
import { cpSync } from "node:fs";
import { afterAll, expect, inject, onTestFinished } from "vitest";
import { editorSuite, test as editorTest } from "../../support/editor-suite";
import { configMap, deployment, imageOf } from "../../support/objects";
import { eventually } from "../../support/process";
import { FaultProxy } from "../../support/proxy";

const test = inject("render") ? editorTest : editorTest.skip;
const PROD = "kustomize/overlays/prod";
const API = deployment({ name: "prod-api" });
let proxy: FaultProxy;
const suite = editorSuite(async (box) => {
  proxy = await FaultProxy.start(box.info);
  box.configure({ server: proxy.url });
  cpSync("examples/kustomize", `${box.cwd}/kustomize`, { recursive: true });
  if (!inject("render")) return;
  for (const overlay of ["prod", "staging"])
    await box.kubectl(`apply --server-side --field-manager=ci -k kustomize/overlays/${overlay}`);
  return { settings: { "fieldwise.kustomizePath": inject("render")!.kustomize, "fieldwise.fieldManager": "ci" } };
}, "catalog");

afterAll(() => proxy?.close());

const planSays = (text: string | RegExp) => suite.editor.pane("Plan").getByText(text).waitFor();
const atLine = (line: number) => suite.editor.page.locator(".statusbar-item", { hasText: `Ln ${line},` }).waitFor();

test("the plan follows the typing, and a click goes to the line or opens the diff", async () => {
  const { editor } = suite;
  await editor.open(`${PROD}/kustomization.yaml`);
  await editor.status("unchanged").click();
  await editor.treeRow("The deploy changes nothing").waitFor();
  await editor.typeValue("newTag", "2.1.0", "2.2.0");
  await editor.treeRow("image2.1.0 → 2.2.0").waitFor();
  await editor.typeValue("count", "3", "5");
  await editor.treeRow("replicas3 → 5").waitFor();
  await editor.showViews("Plan");
  await editor.treeRow(/^image/).click();
  await atLine(8);
  await editor.treeRow(/^prod-api/).click();
  expect(await editor.diffText()).toContain("api:2.2.0");
  await editor.treeRow("replicas3 → 5").waitFor();
});

test("the plan of the workspace lists every source, and says when it is out of date", async () => {
  const { editor, box } = suite;
  const files = [`${PROD}/kustomization.yaml`, `${PROD}/memory.yaml`, "kustomize/overlays/staging/kustomization.yaml"];
  const saved = files.map((file) => box.read(file));
  onTestFinished(() => files.forEach((file, index) => box.write(file, saved[index])));
  box.write(
    files[0],
    `${saved[0].replace("2.1.0", "2.2.0")}configMapGenerator:\n  - name: flags\n    literals:\n      - SEARCH=on\n`,
  );
  box.write(files[1], saved[1].replace("512Mi", "1Gi"));
  box.write(files[2], saved[2].replace("2.2.0", "2.3.0"));
  await editor.open(files[0]);
  await editor.lens("no conflicts as ci").waitFor();
  await editor.showViews("Plan");
  await editor.clickInTitle("Plan", "Plan the Workspace");
  await planSays(/^The workspace in "admin", at .*: 1 to create, 2 to update, 2 to restart/);
  await editor.treeRow("image2.2.0 → 2.3.0").waitFor();
  await editor.page.mouse.move(640, 5);
  await editor.screenshot("plan");
  await editor.typeValue("count", "3", "4");
  await planSays("This plan is out of date.");
  await editor.clickInTitle("Plan", "Plan the Open File");
  await editor.treeRow("replicas3 → 4").waitFor();
});

test("a write to several objects is previewed as a plan, then shown as written, and undone", async () => {
  const { editor, box } = suite;
  const maps = (level: string) => ["first", "second"].map((name) => configMap({ level }, name));
  for (const map of maps("info")) await box.apply(map, "ci");
  const levels = () => Promise.all(maps("").map(async (map) => (await box.live(map)).data.level));
  await editor.open(box.write("maps.yaml", ...maps("debug"), configMap({}, "third")));
  await editor.lens("no conflicts").waitFor();
  await editor.titleButton("Apply").click();
  await editor.answer("Review the Diff");
  await planSays('Not yet written in "admin": 1 to create, 2 to update.');
  await editor.screenshot("plan-preview");
  await editor.clickInTitle("Plan", "Apply");
  await editor.toast("3 objects written");
  await editor.page.getByRole("button", { name: "Show Changes" }).click();
  await planSays(/^Written in "admin" at /);
  await editor.treeRow('level"info" → "debug"').waitFor();
  expect(await levels()).toEqual(["debug", "debug"]);
  await editor.screenshot("plan-written");

  await editor.clickInTitle("Plan", "Undo the Last Apply");
  await editor.dialog.waitFor();
  await editor.screenshot("undo");
  expect(await editor.answer("Undo")).toContain("It leaves ConfigMap/third");
  await eventually(async () => expect(await levels()).toEqual(["info", "info"]));
});

test("Apply Folder offers the overlays in it", async () => {
  const { editor, box } = suite;
  box.write(`${PROD}/kustomization.yaml`, box.read(`${PROD}/kustomization.yaml`).replace("2.1.0", "2.1.5"));
  await editor.applyFolder("kustomize");
  await editor.row("overlays/staging").waitFor();
  await editor.row("overlays/prod").click();
  await editor.dialog.or(editor.page.locator(".notification-toast", { hasText: "written" })).waitFor();
  if (await editor.dialog.count()) await editor.answer("Apply");
  await eventually(async () => expect(imageOf(await box.live(API))).toBe("example.com/shop/api:2.1.5"));
});

test("Ctrl+. before the cluster has answered lists the fixes, and Problems has one short line", async () => {
  const { editor, box } = suite;
  await box.apply(configMap({ level: "debug" }, "late"), "platform");
  let answer = () => {};
  const held = new Promise<void>((resolve) => (answer = resolve));
  proxy.intercept = ({ url }) => url.includes("late") && held;
  onTestFinished(() => void (proxy.intercept = () => false));
  await editor.open("kustomize/overlays/staging/kustomization.yaml");
  await editor.showViews("Plan");
  await editor.command("Fieldwise: Plan the Open File");
  await editor.treeRow("The deploy changes nothing").waitFor();
  await editor.open(box.write("late.yaml", configMap({ level: "info" }, "late")));
  await editor.status("checking").waitFor();
  // The other file's green row does not stand in for this one's plan.
  await editor.treeRow("Checking…").waitFor();
  await editor.squiggles("info").waitFor();
  await editor.command("Go to Line");
  await editor.page.keyboard.type("6:4\n");
  // VS Code's own look for fixes, soon after a move of the cursor, would cancel the request.
  await editor.page.evaluate(() => new Promise((resolve) => setTimeout(resolve, 500)));
  await editor.page.keyboard.press("Control+.");
  await editor.page.waitForTimeout(500);
  answer();
  await editor.page.locator(".action-widget .monaco-list-row.action", { hasText: "Use the live value" }).waitFor();
  await editor.command("View: Focus Problems");
  expect(await editor.problem("owns level").locator(".marker-message-line").allInnerTexts()).toEqual([
    expect.stringMatching(/^"platform" owns level \("debug"\); applying "info" will be refused\./),
  ]);
});

test("namesakes have a tab each, and a manager has its colour after a reload", async () => {
  const { editor, box } = suite;
  await box.api.createNamespace("catalog-b");
  const maps = ["catalog", "catalog-b"].map((namespace) =>
    configMap({ home: `at-${namespace}` }, "twin", { namespace }),
  );
  for (const map of maps) await box.apply(map, `of-${map.metadata.namespace}`);
  await editor.open(box.write("twins.yaml", ...maps));
  await editor.showViews("Ownership");
  for (const row of [/^twinConfigMap in catalog$/, /^twinConfigMap in catalog-b$/]) {
    await editor.treeRow(row).hover();
    await editor.treeRow(row).getByRole("button", { name: "Show Live Object" }).click();
  }
  await eventually(async () => expect(await editor.text()).toContain("home: at-catalog-b"));
  await editor.tab("twin (live)").first().click();
  await eventually(async () => expect(await editor.text()).toMatch(/home: at-catalog\b(?!-)/));

  const colour = () =>
    editor
      .treeRow("of-catalog-b")
      .locator(".custom-view-tree-node-item-icon")
      .evaluate((icon) => getComputedStyle(icon).color);
  const before = await colour();
  await editor.reset();
  await editor.command("Developer: Reload Window");
  await editor.page.waitForEvent("load");
  await editor.viewsButton.waitFor();
  await editor.open(box.write("twin.yaml", maps[1]));
  await editor.status("unchanged").waitFor();
  await editor.showViews("Ownership");
  expect(await colour()).toBe(before);
});
