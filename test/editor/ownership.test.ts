import { expect } from "vitest";
import { editorSuite, test } from "../support/editor-suite";
import { configMap } from "../support/objects";
import { eventually } from "../support/process";
import { exampleText, playStory } from "../support/story";

let web: any;
const suite = editorSuite(async (box) => {
  web = await playStory(box);
  await box.kubectl("set env deployment/web DEBUG=1");
  await box.kubectl("label deployment/web team=shop");
  box.write("web.yaml", exampleText().replace("  namespace: shop\n", ""));
  await box.apply(configMap({ level: "debug" }), "platform");
  box.write("unopened/settings.yaml", `# fieldwise: manager=ci\n${JSON.stringify(configMap({ level: "info" }))}\n`);
}, "retail");

const hints = async () =>
  (await suite.editor.code.locator('.view-line span[class*="dyn-rule-"]').allInnerTexts())
    .join("")
    .replaceAll("\u00a0", " ");
const treeRow = (text: string) =>
  suite.editor.page.locator(".customview-tree .monaco-list-row", { hasText: text }).first();

async function lookInBothThemes(name: string) {
  await suite.editor.screenshot(name);
  await suite.editor.useTheme("Light Modern");
  await suite.editor.screenshot(`${name}-light`);
  await suite.editor.useTheme("Dark Modern");
}

test("hints name other owners, and a toggle names all", async () => {
  const { editor } = suite;
  await editor.open("web.yaml");
  await editor.lens("1 conflict as ci · also managed by").waitFor();
  await eventually(async () => expect((await hints()).trim()).toBe("kube-controller-manager (scale)"));
  await editor.command("Fieldwise: Toggle All Owners");
  await eventually(async () => expect(await hints()).toContain("ci"));
  await lookInBothThemes("hints");
  await editor.command("Fieldwise: Toggle All Owners");
  await eventually(async () => expect(await hints()).not.toContain("ci"));
});

test("Predict as… picks another manager and mode", async () => {
  const { editor } = suite;
  await editor.lens("1 conflict as ci").click();
  await editor.row("Another name").click();
  await editor.page.locator(".quick-input-title", { hasText: "manager's name" }).waitFor();
  await editor.page.keyboard.type("pipeline\n");
  await editor.row("Client-side").click();
  await editor.status("pipeline (client-side) · 2 overwrites").waitFor();
  expect(await editor.hover("replicas", "with no error")).toContain("goes from 10 to 2");
  await editor.command("Fieldwise: Predict as");
  await editor.row("Automatic").click();
  await editor.status("ci · 1 conflict").waitFor();
});

test("the Ownership view lists fields that are only live, and a click goes to the line", async () => {
  const { editor } = suite;
  await editor.page.locator(".pane-header", { hasText: "Ownership" }).click();
  await treeRow("kubectl-label").click();
  expect(await treeRow(".metadata.labels.team").innerText()).toContain("not in the file");
  await treeRow("kube-controller-manager").click();
  await treeRow(".spec.replicas").click();
  await editor.page.locator(".statusbar-item", { hasText: "Ln 7," }).waitFor();
});

test("Show Live Object follows the cluster and cannot be edited", async () => {
  const { editor, box } = suite;
  await editor.command("Fieldwise: Show Live Object");
  await eventually(async () =>
    expect(await editor.text()).toMatch(/kube-controller-manager \(scale\) │ +replicas: 10/),
  );
  await box.autoscale(web, 12);
  await eventually(async () => expect(await editor.text()).toContain("replicas: 12"));
  await editor.page.keyboard.type("x");
  await editor.page.locator(".monaco-editor-overlaymessage", { hasText: "read-only" }).waitFor();
  await editor.page.keyboard.press("Escape");
  await editor.code.click();
  await lookInBothThemes("live-object");
  await editor.page.locator(".editor-group-container").first().locator(".tab").click();
  await editor.page.setViewportSize({ width: 1760, height: 900 });
  await treeRow("kube-controller-manager").click();
  await lookInBothThemes("ownership");
  await editor.page.setViewportSize({ width: 1280, height: 800 });
});

test("Check Workspace puts the findings of unopened files into Problems", async () => {
  const { editor } = suite;
  await editor.reset();
  await editor.command("Fieldwise: Check Workspace");
  await editor.toast("Checked 2 objects: 2 conflicts");
  await editor.page
    .locator(".markers-panel .monaco-list-row", { hasText: 'level conflicts: "ci" would set "info"' })
    .waitFor();
  await lookInBothThemes("problems");
  await editor.command("View: Toggle Problems");
});

test("the walkthrough works on the recorded example", async () => {
  const { editor } = suite;
  await editor.reset();
  await editor.command("Welcome: Open Walkthrough");
  await editor.row("Get Started with Fieldwise").click();
  await editor.page.getByRole("button", { name: "Open the Example", exact: true }).click();
  await editor.status(/example · ci · 1 conflict \(snapshot from/).waitFor();
  expect(await editor.hover("replicas", "Owned by")).toContain("Snapshot from");
  await lookInBothThemes("walkthrough");
  await editor.quickFix("replicas", "Remove replicas from the file");
  await editor.status("no conflicts").waitFor();
  expect(await editor.lens("Apply").count()).toBe(0);
});
