import { expect, inject } from "vitest";
import { reconcileAll } from "../../controllers/flux";
import { editorSuite, test as editorTest } from "../../support/editor-suite";
import { deployment } from "../../support/objects";
import { playFluxStory } from "../../support/story";

const render = inject("render");
const test = render?.flux ? editorTest : editorTest.skip;
let root: any;
const suite = editorSuite(async (box) => {
  box.write("README.md", "");
  if (!render?.flux) return;
  root = await playFluxStory(box);
  return { settings: { "fieldwise.helmPath": render.helm, "fieldwise.kustomizePath": render.kustomize } };
}, "store");

test("the Plan view shows what Flux will undo, beside a manifest and its definition", async () => {
  const { editor } = suite;
  await editor.open("flux/clusters/prod/storefront.yaml");
  await editor.command("View: Split Editor Right");
  await editor.open("flux/apps/storefront/deployment.yaml");
  await editor.showViews("Plan", "Ownership");
  await editor.treeRow("replicas5 → 2").waitFor();
  for (const theme of process.env.SCREEN_BOTH_THEMES ? (["Light Modern", "Dark Modern"] as const) : []) {
    await editor.useTheme(theme);
    await editor.hover(/^env$/, "Flux takes over");
    await editor.screenshot(`surface-flux-${theme.split(" ")[0].toLowerCase()}`);
  }
});

test("hand edits are copied into a manifest, a variable and a HelmRelease, and then Flux undoes nothing", async () => {
  const { editor, box } = suite;
  await editor.open("flux/apps/storefront/deployment.yaml");
  await editor.status("Flux Kustomization store/storefront", "source").waitFor();
  await editor.shows("2 overwrites", "admin · kustomize-controller (forced)");
  await editor.lens("2 overwrites as kustomize-controller (forced) · Flux Kustomization store/storefront").waitFor();
  expect(await editor.hover(/^env$/, "Flux takes over")).toMatch(/deletes.*MAINTENANCE[^]*kubectl-set/);
  await editor.screenshot("flux");
  await editor.quickFix(/^env$/, "Copy");
  await editor.page.keyboard.press("Control+S");
  await editor.status("1 overwrite").waitFor();
  expect(box.read("flux/apps/storefront/deployment.yaml")).toContain(
    '            - name: MAINTENANCE\n              value: "on"\n',
  );

  // The replicas come from a variable of the Kustomization.
  await editor.reset();
  await editor.open("flux/clusters/prod/storefront.yaml");
  await editor.squiggles("warning").waitFor();
  expect(await editor.hover("REPLICAS", "Owned by")).toMatch(/Deployment\/storefront: replicas changes from 5 to 2/);
  await editor.screenshot("flux-variable");
  await editor.quickFix("REPLICAS", "Use the live value");
  await editor.page.keyboard.press("Control+S");
  await editor.lens(/storefront: (no conflicts|unchanged) as kustomize/).waitFor();
  await editor.squiggles("warning").waitFor({ state: "detached" });
  expect(box.read("flux/clusters/prod/storefront.yaml")).toContain('REPLICAS: "5"');

  // A HelmRelease shows its workload's finding on its values.
  await editor.reset();
  await editor.open("flux/apps/storefront/search.yaml");
  await editor.status("Flux HelmRelease store/search", "source").waitFor();
  await editor.squiggles("warning").waitFor();
  expect(await editor.hover(/^replicas$/, "Owned by")).toMatch(/Deployment\/search: replicas changes from 4 to 2/);
  await editor.screenshot("flux-release");
  await editor.quickFix(/^replicas$/, "Use the live value");
  await editor.page.keyboard.press("Control+S");
  await editor.shows(/no conflicts|unchanged/, "admin · helm-controller (forced)");

  await reconcileAll(box, root);
  const [storefront, search] = await Promise.all(
    ["storefront", "search"].map((name) => box.live(deployment({ name }))),
  );
  expect([
    storefront.spec.replicas,
    storefront.spec.template.spec.containers[0].env.length,
    search.spec.replicas,
  ]).toEqual([5, 2, 4]);
  await editor.status("unchanged").waitFor();
});
