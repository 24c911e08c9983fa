import { existsSync } from "node:fs";
import { expect, inject } from "vitest";
import { mustHelm } from "../../support/charts";
import { editorSuite, test as editorTest } from "../../support/editor-suite";
import { writeFiles } from "../../support/process";

const render = inject("render");
const test = render ? editorTest : editorTest.skip;

const suite = editorSuite(async (box) => {
  box.write("README.md", "");
  if (!render) return;
  await mustHelm(box, "create harbour");
  await mustHelm(box, "install api harbour");
  await box.kubectl("scale deployment/api-harbour --replicas=5");
  // The editor looks for new ports every few seconds, so one render has to outlast that.
  const helm = `#!/bin/sh\nif [ "$1" = upgrade ] && rm "$0-is-slow" 2>/dev/null; then sleep 8; fi\nexec "${render.helm}" "$@"\n`;
  writeFiles(box.home, { helm, "helm-is-slow": "" });
  return { settings: { "fieldwise.helmPath": `${box.home}/helm`, "remote.autoForwardPorts": true } };
});

test("a remote window does not offer the port of Helm's stand-in", async () => {
  const { editor, box } = suite;
  await editor.open("harbour/values.yaml");
  await editor.status("1 conflict").waitFor();
  expect(existsSync(`${box.home}/helm-is-slow`)).toBe(false);
  expect((await editor.page.locator('[id="status.forwardedPorts"]').innerText()).trim()).toBe("0");
});
