// Every surface at 1280×800, split, with a long context name. SCREEN_MANIFEST names a manifest to use in place of the small one.
// With SCREEN_BOTH_THEMES, the pictures are also taken in the light theme.
import { readFileSync } from "node:fs";
import type { Locator } from "playwright-core";
import { beforeEach, describe, expect } from "vitest";
import { parse, parseAllDocuments, stringify } from "yaml";
import { editorSuite, test } from "../../support/editor-suite";
import { configMap, deployment } from "../../support/objects";
import { eventually } from "../../support/process";

const ARN = "arn:aws:eks:eu-central-1:123456789012:cluster/shop-production";
const container = {
  name: "server",
  env: [{ name: "PRODUCT_CATALOG_SERVICE_ADDR", value: "catalog:3550" }],
  resources: { requests: { cpu: "100m" }, limits: { cpu: "200m" } },
};
const image = "europe-docker.example.com/the-shop-in-production/services/frontend:v1.0.0";
const SMALL = [
  deployment({ name: "frontend", replicas: null, image, container }),
  ...["a", "b", "c"].map((name) => configMap({ level: "info" }, name)),
];
const path = process.env.SCREEN_MANIFEST;
const text = path ? readFileSync(path, "utf8") : SMALL.map((object) => stringify(object)).join("---\n");
const first = parseAllDocuments(text)
  .map((document) => document.toJS())
  .find((object) => object?.kind === "Deployment");
const name = first.metadata.name;

const suite = editorSuite(async (box) => {
  box.write("shop.yaml", text);
  await box.kubectl("apply --server-side --field-manager=pipeline -f shop.yaml");
  // The server records a scaling only of replicas that have an owner.
  await box.patch(first, "founder", { spec: { replicas: 3 } });
  await box.autoscale(first, 10);
  await box.kubectl(`set image deployment/${name} server=${first.spec.template.spec.containers[0].image}-hotfix`);
  await box.kubectl(`set resources deployment/${name} --limits=cpu=500m`);
  await box.kubectl(`label deployment/${name} team=checkout`);
  await box.kubectl(`config rename-context admin ${ARN}`);
}, "boutique");

/** Whether all of it is inside the window, and inside each box that clips it. With `length`, only that much of its text counts. */
function isWhole(element: Locator, length?: number): Promise<boolean> {
  return element.evaluate((node: any, length) => {
    const range = node.ownerDocument.createRange();
    range.selectNodeContents(node);
    if (length) range.setEnd(node.ownerDocument.createTreeWalker(node, NodeFilter.SHOW_TEXT).nextNode(), length);
    const { right, bottom, width } = range.getBoundingClientRect();
    for (let box = node; box; box = box.parentElement) {
      const edge = box.getBoundingClientRect();
      if (getComputedStyle(box).overflow !== "visible" && (right > edge.right + 1 || bottom > edge.bottom + 1))
        return false;
    }
    return width > 0;
  }, length);
}

/** It looks again if the editor replaces the element while it is being measured. */
function expectWhole(element: Locator, length?: number): Promise<void> {
  return eventually(async () => expect(await isWhole(element, length), await element.innerText()).toBe(true));
}

const iconColour = (row: Locator) =>
  row.locator(".custom-view-tree-node-item-icon").evaluate((icon) => getComputedStyle(icon).color);

const THEMES = (["Dark Modern", "Light Modern"] as const).slice(0, process.env.SCREEN_BOTH_THEMES ? 2 : 1);

describe.each(THEMES)("in %s", (theme) => {
  const look = (surface: string) => suite.editor.screenshot(`surface-${surface}-${theme.split(" ")[0].toLowerCase()}`);
  const showManagers = async () => {
    const { editor } = suite;
    await editor.expand(editor.treeRow(`${name}Deployment`), /^pipeline/);
    await editor.expand(editor.treeRow("kubectl-set"), /^cpu \(limits\)/);
  };
  const goToImage = async () => {
    await showManagers();
    await suite.editor.treeRow(/^image/).click();
    // The live object has such a line too, and may still have the focus.
    await suite.editor.code
      .locator('.monaco-editor[data-uri$="/shop.yaml"] .view-line', { hasText: "image:" })
      .first()
      .waitFor();
  };

  const showLiveObject = async () => {
    const { editor } = suite;
    await goToImage();
    await editor.clickInTitle("Ownership", "Show Live Object");
    await editor.tab(`Deployment ${name} (live).yaml`).waitFor();
    await eventually(async () => expect(await editor.hints()).toContain("kube-controller-manager"));
  };

  beforeEach(async () => {
    const { editor } = suite;
    await editor.useTheme(theme);
    await editor.open("shop.yaml");
    await editor.status("2 conflicts").waitFor();
    await editor.showViews("Ownership");
  });

  test("the status bar starts with the verdict and shortens the context, and the Plan view fits", async () => {
    const { editor } = suite;
    const status = editor.status(/^\s*shop-production · pipeline\s*$/, "context");
    await status.waitFor();
    expect(await status.getAttribute("aria-label")).toContain(ARN);
    await expectWhole(status);
    await editor.showViews("Plan", "Ownership");
    await expectWhole(editor.pane("Plan").getByText('This file in "shop-production": 1 to be refused'));
    await editor.command("View: Split Editor Right");
    await editor.status("2 conflicts").click();
    await editor.page.locator(".monaco-hover:visible", { hasText: /will be refused[^]*Use the live value/ }).waitFor();
    await look("plan");
  });

  test("the Ownership view shows verdicts and the fields' own names, and a click goes to the object", async () => {
    const { editor } = suite;
    const object = editor.treeRow(`${name}Deployment, 2 conflicts`);
    await object.locator(".codicon-error").waitFor();
    await editor.page.locator(".customview-tree .codicon-check").first().waitFor();
    await object.click();
    const line = text.split("\n").indexOf(`  name: ${name}`) + 1;
    await editor.page.locator(".statusbar-item", { hasText: `Ln ${line},` }).waitFor();

    await showManagers();
    await editor.expand(editor.treeRow("kubectl-label"), /^team"checkout", not in the file/);
    await editor.expand(editor.treeRow("kube-controller-manager"), /^replicas10/);
    await editor.expand(editor.treeRow(/^pipeline/), /^PRODUCT_CATALOG_SERVICE_ADDR/);
    await editor.lens("2 conflicts").waitFor();
    await look("view");
    const labels = await editor.page.locator(".customview-tree .monaco-list-row .label-name").all();
    for (const label of labels.slice(0, 25)) {
      const [ownName] = (await label.innerText()).split(" ");
      await expectWhole(label, Math.min(ownName.length, 22));
    }
    await editor.treeRow(/^pipeline/).click();
    await editor.treeRow(/^PRODUCT_CATALOG_SERVICE_ADDR/).waitFor({ state: "detached" });
  });

  test("the view's button shows the live object as plain YAML, and the view and the status item stay", async () => {
    const { editor } = suite;
    await showLiveObject();
    expect((await editor.text()).replace(/\s/g, "")).toContain(`#Liveincontext"${ARN}"`);
    const [apiVersion] = (await editor.text()).match(/^apiVersion: .*/m)!;
    expect(parse(apiVersion)).toEqual({ apiVersion: "apps/v1" });
    await editor.status("2 conflicts").waitFor();
    await editor.treeRow(`${name}Deployment`).waitFor();
    for (const line of (await editor.code.locator(".view-line > span").all()).slice(0, 30)) await expectWhole(line);
    expect(await editor.hover("replicas", "HorizontalPodAutoscaler")).toContain("Update through scale");
    await look("live-hover");
  });

  test("a manager has one colour in the live object, the file and both views, beside its name", async () => {
    const { editor } = suite;
    await showLiveObject();
    const [scaler, labeller, setter, pipeline] = await Promise.all(
      ["kube-controller-manager", "kubectl-label", "kubectl-set", /^pipeline/].map((row) =>
        iconColour(editor.treeRow(row)),
      ),
    );
    expect(new Set([scaler, labeller, setter, pipeline]).size).toBe(4);
    await eventually(async () =>
      expect([await editor.barColour(/replicas:/), await editor.barColour(/team:/)]).toEqual([scaler, labeller]),
    );

    await goToImage();
    expect(await editor.barColour(/image:/)).toBeUndefined();
    await editor.command("Fieldwise: Toggle All Owners");
    await eventually(async () => expect(await editor.barColour(/image:/)).toBe(setter));
    expect(await editor.barColour(/name:\sserver/)).toBe(pipeline);
    await eventually(async () => expect(await editor.hints()).toContain("pipeline"));
    await look("split");
    await editor.command("Fieldwise: Toggle All Owners");
    await eventually(async () => expect(await editor.barColour(/image:/)).toBeUndefined());

    await editor.showViews("Cluster");
    await editor.treeRow("Hand edits").waitFor();
    await eventually(async () => expect(await iconColour(editor.treeRow("kubectl-set"))).toBe(setter));
    await look("cluster");
  });

  test("the lens, the hover and the quick fixes fit half the window", async () => {
    const { editor } = suite;
    await showLiveObject();
    await editor.treeRow(`${name}Deployment`).click();
    await expectWhole(editor.lens("2 conflicts as pipeline"));
    await look("lens");
    await goToImage();
    await editor.hover(/^image$/, "Owned by");
    await look("hover");
    await editor.showFixes(/^image$/, "Take over");
    await look("fixes");
  });

  test("a refusal, a picker, a question and its diff fit too", async () => {
    const { editor } = suite;
    await showLiveObject();
    await goToImage();
    // The palette offers Apply only while the manifest, and not the live object, is the active editor.
    await editor.tab("shop.yaml").first().click();
    await editor.command("Fieldwise: Apply");
    await editor.toast("Nothing was written");
    await editor.page.getByRole("button", { name: "Show Problems" }).waitFor();
    await look("refusal");
    await editor.page.getByRole("button", { name: "Show Problems" }).click();
    await editor.problem("owns image").waitFor();
    await look("problems");
    await editor.command("View: Toggle Panel Visibility");

    await goToImage();
    await editor.command("Fieldwise: Release a Field");
    await editor.row("selector").waitFor();
    await look("release");
    await editor.quickFix(/^image$/, "Take over");
    await editor.row("cpu").waitFor();
    await look("take-over");
    await editor.row("cpu").locator(".monaco-checkbox, input").first().click();
    await editor.page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
    await editor.dialog.waitFor();
    await look("question");
    expect(await isWhole(editor.dialog.locator(".dialog-message-detail"))).toBe(true);
    expect(await editor.answer("Review the Diff")).toContain(`Takes over cpu in Deployment/${name}: "500m" → "200m"`);
    await eventually(async () => expect(await editor.diffText()).toContain("cpu: 200m"));
    await expectWhole(editor.titleButton("Apply"));
    await editor.status("2 conflicts").waitFor();
    await look("review");
    await editor.titleButton("Cancel").click();
    await editor.page.locator(".monaco-diff-editor").waitFor({ state: "detached" });
  });
});
