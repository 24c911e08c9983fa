import { expect } from "vitest";
import { test } from "../support/fixtures";
import { configMap } from "../support/objects";
import type { Exchange } from "../support/proxy";
import type { Sandbox } from "../support/sandbox";

const isWholeList = ({ url }: Exchange) => /\/configmaps\?/.test(url) && !url.includes("fieldSelector");

/** Deploys that many small ConfigMaps. Another manager has changed the last. */
async function deployParts(box: Sandbox, count: number): Promise<string> {
  const parts = Array.from({ length: count }, (_, i) => configMap({ mode: "calm" }, `part-${i}`));
  await Promise.all(parts.map((part) => box.apply(part, "ci")));
  await box.patch(parts.at(-1), "hotfix", { data: { mode: "loud" } });
  box.write("parts.yaml", ...parts);
  return box.read("parts.yaml");
}

test("one short page shows that a namespace is crowded", async ({ box, proxy, startLsp }) => {
  const text = await deployParts(box, 17);
  const panel = "x".repeat(100_000);
  await Promise.all(Array.from({ length: 40 }, (_, i) => box.apply(configMap({ panel }, `dashboard-${i}`), "grafana")));
  const takeLists = () =>
    proxy.seen
      .splice(0)
      .filter(isWholeList)
      .map(({ url }) => url.split("?")[1]);

  const { findings } = await box.check("parts.yaml --field-manager ci");
  expect([findings.map(({ code }) => code), takeLists()]).toEqual([["conflict"], ["limit=34"]]);
  const lsp = await startLsp({ fieldManager: "ci" });
  await lsp.open("parts.yaml", text);
  expect([lsp.diagnostics("parts.yaml").map(({ code }) => code), takeLists()]).toEqual([["conflict"], ["limit=34"]]);
  await box.patch(configMap({}, "part-0"), "hotfix", { data: { mode: "loud" } });
  await expect.poll(() => lsp.diagnostics("parts.yaml"), { timeout: 20_000 }).toHaveLength(2);
});

test("single reads replace a list that does not answer", async ({ box, proxy, startLsp }) => {
  const text = await deployParts(box, 17);
  proxy.intercept = isWholeList;
  const lsp = await startLsp({ fieldManager: "ci" });
  const [{ findings }] = await Promise.all([box.check("parts.yaml --field-manager ci"), lsp.open("parts.yaml", text)]);
  expect(findings.map(({ code }) => code)).toEqual(["conflict"]);
  expect(lsp.diagnostics("parts.yaml").map(({ code }) => code)).toEqual(["conflict"]);
  expect(proxy.seen.filter(isWholeList)).toHaveLength(2);
});
