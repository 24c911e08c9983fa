// What the manual says about the editor: the links from findings to it, and the tutorial's last steps.
import { expect } from "vitest";
import { editorSuite, test } from "../../support/editor-suite";
import { eventually } from "../../support/process";
import { exampleText, playStory } from "../../support/story";

const suite = editorSuite(async (box) => {
  await playStory(box);
  box.write("web.yaml", exampleText().replace("  namespace: shop\n", ""));
  box.write("widget.yaml", "apiVersion: example.com/v1\nkind: Widget\nmetadata:\n  name: gadget\n");
});

/** Waits until the Markdown preview has this heading in the upper half of its window. */
async function expectSection(code: string): Promise<void> {
  const { page } = suite.editor;
  const preview = page.frameLocator("iframe.webview:visible").frameLocator("#active-frame");
  await eventually(async () => {
    const top = await preview.locator(`h2#${code}`).evaluate((heading) => heading.getBoundingClientRect().top);
    expect(top).toBeGreaterThan(-5);
    expect(top).toBeLessThan(350);
  }, 60_000);
}

async function followCodeInHover(): Promise<void> {
  const { editor } = suite;
  await editor.open("web.yaml");
  await editor.lens(/\d conflicts?/).waitFor();
  await editor.hover("replicas", "The autoscaler owns replicas");
  await editor.page.locator(".monaco-hover:visible a.code-link", { hasText: "conflict" }).click();
  await expectSection("conflict");
}

test("a finding's code in the hover opens its section of the manual", async () => {
  await followCodeInHover();
  await suite.editor.screenshot("finding-help");
});

test("a finding's code in Problems moves the open manual to its section", async () => {
  const { editor } = suite;
  await followCodeInHover();
  await editor.command("View: Focus First Editor Group");
  await editor.open("widget.yaml");
  await editor.command("View: Focus Problems");
  await editor.problem("does not serve Widget").locator("a", { hasText: "unknown" }).click();
  await expectSection("unknown");
});

test("as in the tutorial, a hand edit underlines the image, and a quick fix copies it", async () => {
  const { editor, box } = suite;
  await editor.open(box.write("fixed.yaml", box.read("web.yaml").replace("  replicas: 2\n", "")));
  await editor.lens("no conflicts").waitFor();
  expect(await editor.hover("image", "Owned by")).toMatch(/Owned by\s+ci/);
  await box.kubectl("set image deployment/web web=example.com/shop/web:1.5.1");
  await editor.lens("1 conflict").waitFor();
  await editor.squiggles("error").first().waitFor();
  await editor.quickFix("image", "Use the live value of image");
  await editor.squiggles("error").first().waitFor({ state: "detached" });
  expect(await editor.text()).toContain("web:1.5.1");
});
