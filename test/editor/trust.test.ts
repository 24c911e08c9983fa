import { cpSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { editorSuite, test } from "../support/editor-suite";
import { configMap } from "../support/objects";
import { writeFiles } from "../support/process";

const suite = editorSuite(async (box) => {
  const credential = JSON.stringify({ status: { token: box.info.tokens.admin } });
  const tripwire = (name: string, then: string) => `#!/bin/sh\ntouch "${join(box.home, `${name}-ran`)}"\n${then}\n`;
  writeFiles(box.home, { "bin/sign-in": tripwire("login", `echo '${credential}'`), tool: tripwire("tool", "exit 1") });
  await box.kubectl(
    `config set-credentials sso --exec-command=${join(box.home, "bin/sign-in")} --exec-api-version=client.authentication.k8s.io/v1beta1`,
  );
  await box.kubectl("config set-context admin --user=sso");
  await box.apply(configMap({ level: "debug" }), "platform");
  box.write("settings.yaml", configMap({ level: "info" }));
  box.write(
    ".vscode/settings.json",
    JSON.stringify({
      "fieldwise.context": "viewer",
      "fieldwise.connect": "always",
      "fieldwise.kubeconfig": "/nowhere",
    }),
  );
  cpSync("examples", join(box.cwd, "examples"), { recursive: true });
  const tool = join(box.home, "tool");
  // The kubeconfig is named only where the Kubernetes extension keeps it, and with the variables that it allows.
  const settings = {
    "vs-kubernetes": { "vs-kubernetes.kubeconfig": "${userHome}/${env:CONFIG_NAME}" },
    "fieldwise.helmPath": tool,
    "fieldwise.kustomizePath": tool,
  };
  return {
    trusted: false,
    settings,
    env: { ...box.env, CONFIG_NAME: "kubeconfig", KUBECONFIG: join(box.home, "missing") },
  };
});
const clusterRow = (text: string) => suite.editor.page.locator(".part.sidebar .monaco-list-row", { hasText: text });
const ran = (name: string) => existsSync(join(suite.box.home, `${name}-ran`));

async function openConnected(): Promise<void> {
  await suite.editor.open("settings.yaml");
  await suite.editor.status("admin", "context").waitFor();
  await suite.editor.command("Fieldwise: Connect");
  await suite.editor.status("no conflicts").waitFor();
}

test("a workspace chooses neither context nor credentials, and a sign-in waits for a click", async () => {
  await suite.useNewEditor();
  rmSync(join(suite.box.home, "login-ran"), { force: true });
  const { editor } = suite;
  await editor.open("settings.yaml");
  await editor.shows("click to connect", "admin · kubectl");
  await editor.showViews("Cluster");
  await clusterRow("Connect").waitFor();
  expect(ran("login")).toBe(false);
  await editor.screenshot("cluster-connect");
  await editor.status("click to connect").click();
  await clusterRow("platform").waitFor();
  await editor.shows("no conflicts", "admin · platform");
  expect(ran("login")).toBe(true);
});

test("an untrusted workspace gets no writes", async () => {
  const { editor, box } = suite;
  await openConnected();
  await editor.lens("Diff").waitFor();
  expect(await editor.lens("Apply").count()).toBe(0);
  await editor.command("Fieldwise: Apply");
  await editor.toast("The workspace is untrusted, so Fieldwise does not write");
  expect((await box.live(configMap({}))).data.level).toBe("debug");
});

test("an untrusted workspace runs no program", async () => {
  const { editor } = suite;
  await openConnected();
  for (const file of ["examples/kustomize/overlays/prod/memory.yaml", "examples/chart/values.yaml"]) {
    await editor.open(file);
    await editor.squiggles("info").waitFor();
  }
  await editor.command("Fieldwise: Check Workspace");
  await editor.toast("could not be checked");
  await editor.problemFilter.fill("Not checked");
  await editor.problem("Not checked: the chart examples/chart.").waitFor();
  await editor.problem(/an untrusted workspace runs no program.*\[examples\/kustomize\/overlays\/prod\]/).waitFor();
  expect(ran("tool")).toBe(false);
});
