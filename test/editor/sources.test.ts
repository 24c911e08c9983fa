import { expect, inject } from "vitest";
import { editorSuite, test as editorTest } from "../support/editor-suite";
import { imageOf, deployment } from "../support/objects";
import { hotfixRelease, installChart, playOverlayStory } from "../support/story";

const test = inject("render") ? editorTest : editorTest.skip;
const suite = editorSuite(async (box) => {
  box.write("README.md", "");
  if (!inject("render")) return;
  await playOverlayStory(box);
  await installChart(box);
  await hotfixRelease(box);
  // The editor takes its PATH from a login shell, which need not know where these were installed.
  return {
    settings: { "fieldwise.helmPath": inject("render")!.helm, "fieldwise.kustomizePath": inject("render")!.kustomize },
  };
}, "market");

test("a base shows its overlay's conflict, and the status item changes the overlay", async () => {
  const { editor } = suite;
  await editor.open("kustomize/base/deployment.yaml");
  await editor.status("overlays/prod (1 of 2)", "source").waitFor();
  await editor.squiggles("error").waitFor();
  const hover = await editor.hover(/^value$/, "Owned by");
  expect(hover).toMatch(/Deployment\/prod-api[^]*kubectl-set[^]*File: "info" · Live: "debug"/);
  await editor.screenshot("overlay");
  await editor.showFixes(/^value$/, "(shared by 2 overlays)");
  await editor.page.keyboard.press("Escape");

  await editor.status("prod", "source").click();
  await editor.row("staging").click();
  await editor.status("unchanged").waitFor();
  await editor.squiggles("error").waitFor({ state: "detached" });
});

test("a patch is fixed on its own line, and rendered again on save", async () => {
  const { editor, box } = suite;
  await editor.reset();
  await editor.open("kustomize/overlays/prod/memory.yaml");
  await editor.lens("5 conflicts").waitFor();
  await editor.quickFix("memory", "Use the live value");
  await editor.page.keyboard.press("Control+S");
  await editor.lens("4 conflicts").waitFor();
  await editor.squiggles("error").waitFor({ state: "detached" });
  expect(box.read("kustomize/overlays/prod/memory.yaml")).toContain("memory: 1Gi");
});

test("an overlay applies like any file", async () => {
  const { editor, box } = suite;
  await editor.reset();
  await editor.open("kustomize/overlays/staging/kustomization.yaml");
  await editor.lens("unchanged").waitFor();
  await editor.typeValue("newTag", "2.2.0", "2.3.0");
  await editor.lens("Apply").click();
  await editor.toast("has unsaved changes");
  await editor.clickOn("newTag");
  await editor.page.keyboard.press("Control+S");
  await editor.lens("no conflicts").waitFor();
  await editor.lens("Apply").click();
  await editor.answer("Apply");
  await editor.toast("1 object written");
  expect(imageOf(await box.live(deployment({ name: "staging-api" })))).toBe("example.com/shop/api:2.3.0");
});

test("a template and a values file find their release; a chart is never applied", async () => {
  const { editor } = suite;
  await editor.reset();
  await editor.open("chart/templates/deployment.yaml");
  await editor.status(/shop in .* with values-prod.yaml/, "source").waitFor();
  await editor.status("helm · 3 conflicts").waitFor();
  expect(await editor.hover(/^value$/, "Owned by")).toContain('File: "30s" · Live: "90s"');
  expect(await editor.squiggles("error").count()).toBe(1);
  await editor.lens("Upgrade Command").click();
  expect(await editor.toast("never applies a chart")).toContain("helm upgrade shop ./chart");

  await editor.open("chart/values-prod.yaml");
  await editor.squiggles("error").waitFor();
  await editor.screenshot("chart");
  await editor.quickFix("tag", "Use the live value");
  await editor.page.keyboard.press("Control+S");
  await editor.status("helm · 2 conflicts").waitFor();
  expect(await editor.text()).toContain("tag: 3.4.1");
});
