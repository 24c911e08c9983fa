import { readdirSync } from "node:fs";
import { expect, inject } from "vitest";
import { parse } from "yaml";
import { codeBlocks, install } from "../support/docs";
import { renderTest, test } from "../support/fixtures";
import { configMap } from "../support/objects";
import { Sandbox } from "../support/sandbox";
import { playDemo } from "../support/story";
import { inTerminal, onLinux } from "../support/terminal";

renderTest.runIf(onLinux)("every fieldwise command in the docs runs as written, in the demo", async () => {
  const box = await Sandbox.create(inject("cluster")!, inject("render"), "shop");
  await playDemo(box, inject("render"));
  install(box);
  // The remedies change the demo, so they come last.
  const pages = [
    "README.md",
    ...readdirSync("docs")
      .filter((name) => name.endsWith(".md"))
      .map((name) => `docs/${name}`),
  ];
  const lines = pages
    .flatMap((page) => codeBlocks(page, "sh"))
    .flatMap((block) => block.split("\n"))
    .filter((line) => /(^|\| )fieldwise /.test(line));
  expect(lines.length).toBeGreaterThan(15);
  for (const line of lines) {
    const { code, stdout } = await inTerminal(box, line, "y\n");
    expect(code, `${line}\n${stdout}`).toBe(Number(/# exits (\d)/.exec(line)?.[1] ?? 0));
  }

  const name = "least";
  const [, role] = codeBlocks("docs/ci.md", "yaml");
  await box.api.grant({ kind: "User", name }, parse(role).rules, "shop");
  box.configure({ users: [name] });
  expect((await box.check(`web.yaml settings.yaml --field-manager ci --context ${name}`)).verdicts).toEqual([
    "update",
    "update",
  ]);
  if (!inject("render")?.flux) return;
  const [, , ofSources] = codeBlocks("docs/ci.md", "yaml");
  await box.api.grant({ kind: "User", name }, parse(ofSources).rules);
  const { report } = await box.check(`--context ${name}`);
  const ofFlux = report.objects.filter(({ source }: any) => source.startsWith("Flux"));
  expect(ofFlux.map(({ kind, verdict }: any) => `${kind} ${verdict}`).sort()).toEqual([
    "Deployment overwrite",
    "Deployment overwrite",
    "HelmRelease unchanged",
    "Kustomization unchanged",
  ]);
});

test.runIf(onLinux)("on a terminal a write asks, only yes writes, and NO_COLOR is honoured", async ({ box }) => {
  install(box);
  const line = `fieldwise apply ${box.write("map.yaml", configMap({}))}`;
  const declined = await inTerminal(box, line, "\n");
  expect([declined.code, await box.live(configMap({}))]).toEqual([2, undefined]);
  expect(declined.stdout).toContain('Write 1 object to context "admin"');
  expect(declined.stdout).toContain("\x1b[32m+");
  const accepted = await inTerminal(box, line, "yes\n", { NO_COLOR: "1" });
  expect([accepted.code, accepted.stdout.includes("\x1b[32m")]).toEqual([0, false]);
  expect(await box.live(configMap({}))).toBeDefined();
});

test.runIf(onLinux)("long work shows progress on a terminal", async ({ box, proxy }) => {
  install(box);
  proxy.intercept = ({ url }) => url.includes("configmaps") && new Promise((resolve) => setTimeout(resolve, 1500));
  expect((await inTerminal(box, `fieldwise check ${box.write("map.yaml", configMap({}))}`, "")).stdout).toContain(
    "Reading objects 0/1",
  );
});
