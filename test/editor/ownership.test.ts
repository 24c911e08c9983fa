import { beforeEach, expect, onTestFinished } from "vitest";
import { editorSuite, test } from "../support/editor-suite";
import { eventually } from "../support/process";
import { exampleText, playStory } from "../support/story";

let web: any;
const suite = editorSuite(async (box) => {
  web = await playStory(box);
  await box.kubectl("set env deployment/web DEBUG=1");
  await box.kubectl("label deployment/web team=shop");
  box.write("web.yaml", exampleText().replace("  namespace: shop\n", ""));
}, "retail");

beforeEach(async () => {
  await suite.editor.open("web.yaml");
  await suite.editor.lens("1 conflict as ci · 3 other managers").waitFor();
  await suite.editor.status("1 conflict").waitFor();
});

test("hints name other owners, and a toggle names all", async () => {
  const { editor } = suite;
  await eventually(async () => expect((await editor.hints()).trim()).toBe("kube-controller-manager (scale)"));
  await editor.command("Fieldwise: Toggle All Owners");
  await eventually(async () => expect(await editor.hints()).toContain("ci"));
  await editor.command("Fieldwise: Toggle All Owners");
  await eventually(async () => expect(await editor.hints()).not.toContain("ci"));
});

test("Predict as… picks another manager and mode", async () => {
  const { editor } = suite;
  await editor.lens("1 conflict as ci").click();
  await editor.row("Another name").click();
  await editor.page.locator(".quick-input-title", { hasText: "Name of the field manager" }).waitFor();
  await editor.page.keyboard.type("pipeline\n");
  await editor.row("Client-side").click();
  await editor.shows("2 overwrites", "admin · pipeline (client-side) (override)");
  expect(await editor.hover("replicas", "with no error")).toContain("changes from 10 to 2");
  await editor.command("Fieldwise: Predict as");
  await editor.row("Automatic").click();
  await editor.shows("1 conflict", "admin · ci");
});

test("Show Live Object follows the cluster and cannot be edited, and the Ownership view goes to a field's line", async () => {
  const { editor, box } = suite;
  await editor.command("Fieldwise: Show Live Object");
  await eventually(async () => expect(await editor.text()).toMatch(/replicas: 10\W+kube-controller-manager/));
  await box.autoscale(web, 12);
  onTestFinished(() => box.autoscale(web, 10));
  await eventually(async () => expect(await editor.text()).toContain("replicas: 12"));
  await editor.page.keyboard.type("x");
  await editor.page.locator(".monaco-editor-overlaymessage", { hasText: "read-only" }).waitFor();
  await editor.page.keyboard.press("Escape");
  await editor.page.locator(".editor-group-container").first().locator(".tab").click();
  await editor.command("Fieldwise: Toggle All Owners");
  onTestFinished(() => editor.command("Fieldwise: Toggle All Owners"));
  await eventually(async () => expect(await editor.barColour(/replicas/)).toBeDefined());
  await editor.showViews("Ownership");
  await editor.expand(editor.treeRow("kubectl-label"), /^team/);
  expect(await editor.treeRow(/^team/).innerText()).toContain("not in the file");
  await editor.expand(editor.treeRow("kube-controller-manager"), /^replicas/);
  await editor.expand(editor.treeRow("kubectl-set"), "DEBUG");
  await editor.treeRow(/^replicas/).click();
  await editor.page.locator(".statusbar-item", { hasText: "Ln 7," }).waitFor();
  await editor.treeRow(/^web/).click();
  await editor.lens("1 conflict as ci").waitFor();
  await editor.page.mouse.move(640, 5);
  await editor.screenshot("ownership");
});

test("Show Log tells what was requested and checked, and how long it took", async () => {
  const { editor } = suite;
  await editor.command("Fieldwise: Show Log");
  onTestFinished(() => editor.command("View: Toggle Panel Visibility"));
  await editor.page
    .locator(".output-view .view-line", { hasText: /\(\d+\sms\)/ })
    .first()
    .waitFor();
  await editor.screenshot("log");
});
