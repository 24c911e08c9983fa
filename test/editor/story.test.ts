import { expect, onTestFinished } from "vitest";
import { editorSuite, test } from "../support/editor-suite";
import { configMap, deployment, IMAGE, imageOf } from "../support/objects";
import { eventually } from "../support/process";
import { exampleText, playStory } from "../support/story";

let web: any;
const suite = editorSuite(async (box) => {
  web = await playStory(box);
  // Without the comment, the deployer has to be inferred.
  box.write(
    "web.yaml",
    exampleText()
      .replace(/^#.*\n/, "")
      .replace("1.5.0", "1.4.0"),
  );
  box.write(
    "settings.yaml",
    "# fieldwise: manager=ci\n# an ordinary comment\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\ndata:\n  level: info\n  colour: blue\n",
  );
}, "shop");

test("squiggle, hover, quick fix and Apply ship the image and keep 10 replicas, and the next update is one click", async () => {
  await suite.useNewEditor();
  const { editor, box } = suite;
  await editor.open("web.yaml");
  await editor.squiggles("error").waitFor();
  await editor.typeValue("image", "1.4.0", "1.5.0");
  await editor.shows("1 conflict", "admin · ci");

  await editor.lens("Apply").click();
  expect(await editor.toast("Nothing was written")).toContain("replicas conflicts");
  expect(imageOf(await box.live(web))).toBe("example.com/shop/web:1.4.0");
  await editor.clearNotifications();

  const hover = await editor.hover("replicas", "Owned by");
  expect(hover).toMatch(/kube-controller-manager.*HorizontalPodAutoscaler\s+Update through scale/);
  expect(hover).toMatch(
    /^The autoscaler owns replicas \(10\); applying 2 will be refused\..*\s+Remove replicas from the file\n/,
  );
  expect(hover.match(/\b10\b(?!\n)/g)).toHaveLength(1);
  await editor.screenshot("conflict");

  expect(await editor.hover("image", "Owned by")).toMatch(/Apply, .* ago/);

  await editor.showFixes("replicas", "Use the live value of replicas: 10");
  await editor.screenshot("quick-fixes");
  await editor.hover("replicas", "Owned by");
  await editor.page.locator(".monaco-hover:visible a", { hasText: "Remove replicas from the file" }).click();
  await editor.squiggles("error").waitFor({ state: "detached" });
  expect(await editor.text()).toContain("selector:");
  expect(await editor.text()).not.toContain("replicas");

  await editor.lens("no conflicts").waitFor();
  await editor.lens("Apply").click();
  expect(await editor.diffText()).toContain("web:1.5.0");
  await editor.screenshot("first-write");
  const asked = await editor.answer("Apply");
  expect(asked).toContain('Apply Deployment/web in shop as "ci" in context "admin"?');
  expect(asked).toContain("first write to https://127.0.0.1");
  expect(asked).toContain("a name taken from the live object");
  await editor.toast("updated");

  const live = await box.live(web);
  expect([imageOf(live), live.spec.replicas]).toEqual(["example.com/shop/web:1.5.0", 10]);
  expect(await box.owners(web)).toEqual(["ci", "kube-controller-manager"]);

  await editor.page.locator(".monaco-diff-editor").waitFor({ state: "detached" });
  await editor.lens("unchanged").waitFor();
  await editor.typeValue("image", "1.5.0", "1.6.0");
  await editor.titleButton("Apply").click();
  await eventually(async () => expect(imageOf(await box.live(web))).toBe("example.com/shop/web:1.6.0"));
  expect(await editor.dialog.count()).toBe(0);
});

test("a second pipeline that changes the image is refused, and check says so", async () => {
  const { box } = suite;
  const shipped = deployment({ name: "second" });
  await box.apply(shipped, "ci");
  box.write("second.yaml", deployment({ name: "second", image: "example.com/web:2" }));
  await expect(box.kubectl("apply --server-side --field-manager=second -f second.yaml")).rejects.toThrow(
    'conflict with "ci"',
  );
  const { code, brief } = await box.check("second.yaml --field-manager second");
  expect([code, brief]).toEqual([1, [`conflict ${IMAGE} ci`]]);
  expect((await box.fieldwise("apply second.yaml --field-manager second --yes")).code).toBe(1);
  expect(imageOf(await box.live(shipped))).toBe("example.com/web:1");
});

test("a change on the cluster moves the squiggle without an edit", async () => {
  const { editor, box } = suite;
  await box.apply(deployment({ name: "cart" }), "ci");
  await editor.open(box.write("cart.yaml", deployment({ name: "cart" })));
  await editor.lens("unchanged").waitFor();
  await box.kubectl("set image deployment/cart web=example.com/shop/web:hotfix");
  await editor.lens("1 conflict").waitFor();
  await editor.squiggles("error").waitFor();
  await editor.quickFix("image", "Use the live value");
  await editor.squiggles("error").waitFor({ state: "detached" });
  expect(await editor.text()).toContain("image: example.com/shop/web:hotfix");
});

test("a new object and a removal always ask, and Cancel writes nothing", async () => {
  const { editor, box } = suite;
  const settings = configMap({});
  await editor.open("settings.yaml");
  await editor.status("admin · ci", "context").waitFor();
  await editor.command("Fieldwise: Apply");
  expect(await editor.answer("Cancel")).toContain('Creates ConfigMap/settings in namespace "shop"');
  expect(await box.live(settings)).toBeUndefined();
  await editor.lens("Apply").click();
  await editor.answer("Review the Diff");
  expect(await editor.diffText()).toContain("colour: blue");
  await editor.titleButton("Apply").click();
  await editor.toast("created");

  await editor.clickOn("colour");
  await editor.page.keyboard.press("Control+Shift+K");
  await editor.squiggles("warning").waitFor();
  await editor.lens("Apply").click();
  expect(await editor.answer("Apply")).toContain(`Deletes colour (now "blue")`);
  await eventually(async () => expect((await box.live(settings)).data).toEqual({ level: "info" }));
});

test("the fieldwise comment is coloured unlike other comments", async () => {
  await suite.editor.open("settings.yaml");
  const colourOf = (text: string) =>
    suite.editor.code
      .locator(".view-line span span", { hasText: text })
      .first()
      .evaluate((span) => getComputedStyle(span).color);
  await eventually(async () => {
    const colours = await Promise.all(["fieldwise:", "manager", "ordinary"].map(colourOf));
    // A span that the editor has just replaced has no colour.
    expect(new Set(colours.filter(Boolean)).size).toBe(3);
  });
});

test("the status item switches the context for Fieldwise alone", async () => {
  const { editor, box } = suite;
  await editor.open("settings.yaml");
  await editor.status("admin", "context").click();
  const highlighted = editor.page.locator(".quick-input-list .monaco-list-row.focused");
  await highlighted.filter({ hasText: /^Follow the kubeconfig.*admin, in use/ }).waitFor();
  await editor.row("viewer").click();
  onTestFinished(() => editor.followKubeconfig());
  await editor.status("viewer (read-only) · ci", "context").click();
  await highlighted.filter({ hasText: /^viewer.*in use/ }).waitFor();
  expect((await box.kubectl("config current-context")).trim()).toBe("admin");
});
