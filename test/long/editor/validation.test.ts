import { afterAll, expect } from "vitest";
import { editorSuite, test } from "../../support/editor-suite";
import { deployment } from "../../support/objects";
import { FaultProxy } from "../../support/proxy";

let proxy: FaultProxy | undefined;
const suite = editorSuite(async (box) => {
  const web = deployment();
  web.spec.selector.matchLabels = { tier: "front" };
  web.spec.template.metadata.labels = { app: "web", tier: "front" };
  await box.apply(web, "ci");
  box.write("web.yaml", web);
  proxy = await FaultProxy.start(box.info);
  box.configure({ server: proxy.url });
  await box.kubectl("config use-context viewer");
});
afterAll(() => proxy?.close());

test("a changed selector is underlined while typing, with no request, and the fix takes it back", async () => {
  const { editor } = suite;
  await editor.open("web.yaml");
  await editor.lens("unchanged").waitFor();
  await expect.poll(() => proxy!.watches.size, { timeout: 30_000 }).toBeGreaterThanOrEqual(3);
  const before = await editor.text();
  await editor.hover("replicas", "Owned by");
  proxy!.seen.length = 0;

  await editor.typeValue("tier", "front", "back");
  await editor.squiggles("error").waitFor();
  expect(proxy!.seen.map(({ url }) => url)).toEqual([]);
  const hover = await editor.hover("tier", "field is immutable");
  expect(hover).toContain('tier is "front" on the cluster, and would become "back"');
  await editor.screenshot("immutable");

  await editor.quickFix("tier", 'Use the live value of tier: "front"');
  await editor.squiggles("error").waitFor({ state: "detached" });
  expect(await editor.text()).toBe(before);
});
