import { stripVTControlCharacters } from "node:util";
import { expect, inject } from "vitest";
import { parse } from "yaml";
import { startControlPlane } from "../support/control-plane";
import { codeBlocks, excerpt, install, PAGES, transcripts } from "../support/docs";
import { fluxTest, test } from "../support/fixtures";
import { configMap } from "../support/objects";
import { mustRun } from "../support/process";
import { kubernetesPrograms } from "../support/programs";
import { Sandbox } from "../support/sandbox";
import { playDemo } from "../support/story";
import { inTerminal, onLinux } from "../support/terminal";

const TUTORIAL = "docs/tutorial.md";

/** Runs a line of the docs, answers yes to its question, checks its exit code, and gives what it printed. */
async function runAsWritten(box: Sandbox, line: string): Promise<string> {
  // Messages are wrapped to the width of the terminal.
  const { code, stdout } = await inTerminal(box, `stty cols 500; ${line}`, "y\n");
  expect(code, `${line}\n${stdout}`).toBe(Number(/# exits (\d)/.exec(line)?.[1] ?? 0));
  // A carriage return starts the line again, as a progress message does.
  return stripVTControlCharacters(stdout)
    .replaceAll("\r\n", "\n")
    .replace(/[^\n]*\r/g, "");
}

test("npm start prints the plan that the README shows", async () => {
  const [shown] = codeBlocks("README.md", "text");
  expect(await mustRun(process.execPath, ["scripts/start.mjs"], { env: {} })).toMatch(excerpt(shown));
});

fluxTest.runIf(onLinux)("the tutorial runs as written, and prints what it shows", async ({ onTestFinished }) => {
  // The tutorial changes the demo, whose namespace is fixed, so it needs a cluster of its own.
  const plane = await startControlPlane(await kubernetesPrograms());
  onTestFinished(() => plane.stop());
  const box = await Sandbox.create(plane, inject("render"), "shop");
  await playDemo(box, inject("render"));
  install(box);
  const [start, ...steps] = transcripts(TUTORIAL);
  expect(start.commands).toEqual(["npm ci && npm run demo"]);
  expect(steps.map(({ shown }) => `${shown}\n`)).toEqual(codeBlocks(TUTORIAL, "text"));
  for (const { commands, shown = "" } of steps) {
    let printed = "";
    for (const line of commands) printed = await runAsWritten(box, line);
    expect(printed).toMatch(excerpt(shown));
  }
});

fluxTest.runIf(onLinux)("every command of the other pages runs as written, in the demo", async () => {
  const box = await Sandbox.create(inject("cluster")!, inject("render"), "shop");
  await playDemo(box, inject("render"));
  install(box);
  // The remedies change the demo. The pages after that one have only commands that do not depend on this.
  const lines = PAGES.filter((page) => page !== TUTORIAL)
    .flatMap((page) => codeBlocks(page, "sh"))
    .flatMap((block) => block.split("\n"))
    .filter((line) => /(^|\| )(fieldwise|kubectl|helm|flux) /.test(line));
  expect(lines.length).toBeGreaterThan(15);
  for (const line of lines) await runAsWritten(box, line);

  const name = "least";
  const [, , role] = codeBlocks("docs/ci.md", "yaml");
  await box.api.grant({ kind: "User", name }, parse(role).rules, "shop");
  box.configure({ users: [name] });
  expect((await box.check(`web.yaml settings.yaml --field-manager ci --context ${name}`)).verdicts).toEqual([
    "update",
    "update",
  ]);
  const [, , , ofSources] = codeBlocks("docs/ci.md", "yaml");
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
