import { join, resolve } from "node:path";
import { downloadAndUnzipVSCode, runTests } from "@vscode/test-electron";
import { build } from "esbuild";
import { expect, inject } from "vitest";
import { test } from "../support/fixtures";
import { writeFiles } from "../support/process";
import { orSkip, Unavailable } from "../support/programs";
import { exampleText, playStory } from "../support/story";

const BUILT = resolve(".test-build/host");

/** Desktop VS Code, unless it cannot be downloaded or shown, or FIELDWISE_EDITOR is `code-server`. */
async function executable(): Promise<string> {
  const canShow = process.platform !== "linux" || process.env.DISPLAY;
  if (canShow && process.env.FIELDWISE_EDITOR !== "code-server") {
    // test-electron 2.5.2 cannot launch releases from 1.131 on macOS.
    const desktop = await downloadAndUnzipVSCode("1.114.0").catch(() => undefined);
    if (desktop) return desktop;
  }
  if (!inject("editor"))
    throw new Unavailable(
      "Desktop VS Code needs a download and a display (try xvfb-run), and code-server is not available either.",
    );
  writeFiles(BUILT, {
    launcher: `#!/bin/sh\nexec "${process.execPath}" "${join(BUILT, "code-server-launcher.js")}" "$@"\n`,
  });
  return join(BUILT, "launcher");
}

test("in the extension host: diagnostic, hover, lens and preferred fix", async ({ box, skip }) => {
  const vscodeExecutablePath = (await orSkip("the extension host test", executable())) ?? skip();
  const entryPoints = ["suite", "code-server-launcher"].map((name) => `test/editor/host/${name}.ts`);
  await build({ entryPoints, outdir: BUILT, bundle: true, platform: "node", packages: "external" });
  await playStory(box);
  box.write("web.yaml", exampleText().replace("  namespace: shop\n", ""));
  await runTests({
    vscodeExecutablePath,
    extensionDevelopmentPath: resolve("."),
    extensionTestsPath: join(BUILT, "suite.js"),
    launchArgs: [box.cwd, `--user-data-dir=${join(box.home, "desktop")}`],
    extensionTestsEnv: { ...box.env, BROWSER_EDITOR: JSON.stringify(inject("editor")) },
  });
  // The suite saves the fixed file last, so this shows that it ran to its end.
  expect(box.read("web.yaml")).toContain("selector:");
  expect(box.read("web.yaml")).not.toContain("replicas");
});
