import { expect, inject } from "vitest";
import { mustHelm } from "../support/charts";
import { editorSuite, test as editorTest } from "../support/editor-suite";
import { deployment, imageOf } from "../support/objects";
import { hotfixRelease, installChart, playOverlayStory } from "../support/story";

const test = inject("render") ? editorTest : editorTest.skip;
const release = (name: string) => `${name} charts/market-${name} -f deploy/${name}-prod.yaml --set image.tag=1.27`;

const suite = editorSuite(async (box) => {
  box.write("README.md", "");
  box.write("charts/README.md", "");
  if (!inject("render")) return;
  await playOverlayStory(box);
  await installChart(box);
  await hotfixRelease(box);
  for (const name of ["api", "jobs"]) {
    await mustHelm(box, `create charts/market-${name}`);
    box.write(`deploy/${name}-prod.yaml`, "# Production\nservice:\n  port: 8080\nreplicaCount: 3\n");
    await mustHelm(box, `install ${release(name)}`);
  }
  await box.kubectl("scale deployment/api-market-api --replicas=5");
  await box.kubectl("set image deployment/jobs-market-jobs *=nginx:1.30");
  // The editor takes its PATH from a login shell, which need not know where these were installed.
  return {
    settings: { "fieldwise.helmPath": inject("render")!.helm, "fieldwise.kustomizePath": inject("render")!.kustomize },
  };
}, "market");

test("a base shows the conflict of one overlay, whichever the status item has chosen", async () => {
  const { editor } = suite;
  await editor.open("kustomize/base/deployment.yaml");
  await editor.status("overlays/prod (1 of 2)", "source").waitFor();
  await editor.squiggles("error").waitFor();
  const hover = await editor.hover(/^value$/, "Owned by");
  expect(hover).toMatch(/Deployment\/prod-api: "kubectl-set" owns LOG_LEVEL \("debug"\); applying "info"/);
  await editor.screenshot("overlay");
  await editor.showFixes(/^value$/, "(shared by 2 overlays)");
  await editor.page.keyboard.press("Escape");

  await editor.status("prod", "source").click();
  await editor.row("staging").click();
  await editor.status("overlays/staging (1 of 2)", "source").waitFor();
  await editor.lens(/^staging: unchanged/).waitFor();
  await editor.status("5 conflicts").waitFor();
  expect(await editor.hover(/^value$/, "Owned by")).toContain("will be refused. [kustomize/overlays/prod]");
});

test("a patch is fixed on its own line, and rendered again without a save", async () => {
  const { editor, box } = suite;
  const patch = "kustomize/overlays/prod/memory.yaml";
  await editor.open(patch);
  await editor.lens("5 conflicts").waitFor();
  await editor.quickFix("memory", "Use the live value");
  await editor.lens("4 conflicts as ci").waitFor();
  await editor.squiggles("error").waitFor({ state: "detached" });
  expect([await editor.text(), box.read(patch)]).toEqual([
    expect.stringContaining("1Gi"),
    expect.stringContaining("512Mi"),
  ]);
});

test("an overlay applies like any file", async () => {
  const { editor, box } = suite;
  await editor.open("kustomize/overlays/staging/kustomization.yaml");
  await editor.lens("unchanged").waitFor();
  await editor.typeValue("newTag", "2.2.0", "2.3.0");
  await editor.lens("no conflicts").waitFor();
  await editor.lens("Apply").click();
  await editor.answer("Apply");
  await editor.toast("1 object written");
  expect(imageOf(await box.live(deployment({ name: "staging-api" })))).toBe("example.com/shop/api:2.3.0");
});

test("a template and a values file find their release; a chart is never applied", async () => {
  const { editor } = suite;
  await editor.open("chart/templates/deployment.yaml");
  await editor.status("shop in market with values-prod.yaml", "source").waitFor();
  await editor.shows("3 conflicts", "admin · helm");
  expect(await editor.hover(/^value$/, "Owned by")).toContain('("90s"); applying "30s"');
  expect(await editor.squiggles("error").count()).toBe(1);
  await editor.lens("Upgrade Command").click();
  expect(await editor.toast("never applies a chart")).toContain("helm upgrade shop ./chart");

  await editor.open("chart/values-prod.yaml");
  await editor.squiggles("error").waitFor();
  await editor.screenshot("chart");
  await editor.quickFix("tag", "Use the live value");
  await editor.page.keyboard.press("Control+S");
  await editor.shows("2 conflicts", "admin · helm");
  expect(await editor.text()).toContain("tag: 3.4.1");
});

test("a values file outside its chart shows a hand edit, and after the fix the real upgrade succeeds", async () => {
  const { editor, box } = suite;
  expect((await box.helm(`upgrade ${release("api")}`)).stderr).toContain(".spec.replicas");
  await editor.open("deploy/api-prod.yaml");
  expect(await editor.status("api in market with deploy/api-prod.yaml", "source").getAttribute("aria-label")).toContain(
    "deploy/api-prod.yaml, 1 value set at deploy time",
  );
  await editor.squiggles("error").waitFor();
  expect(await editor.hover("replicaCount", "Owned by")).toMatch(/applying 3[^]*helm upgrade --force-conflicts/);
  await editor.screenshot("release");
  await editor.quickFix("replicaCount", "Use the live value");
  await editor.page.keyboard.press("Control+S");
  await editor.squiggles("error").waitFor({ state: "detached" });
  await editor.shows("unchanged", "admin · helm");
  expect(box.read("deploy/api-prod.yaml")).toContain("replicaCount: 5");
  await mustHelm(box, `upgrade ${release("api")}`);
});

test("a conflict on a value that was set at deploy time says why it has no fix", async () => {
  const { editor } = suite;
  await editor.open("charts/market-jobs/templates/deployment.yaml");
  await editor.status("1 conflict").waitFor();
  await editor.page.keyboard.press("F8");
  await editor.page.keyboard.press("Escape");
  await editor.quickFix(/^image$/, "There is no fix");
  expect(await editor.toast("There is no fix")).toContain("set at deploy time (probably as image.tag)");
  await editor.screenshot("no-fix");
});
