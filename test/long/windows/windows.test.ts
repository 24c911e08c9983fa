import { readFileSync, renameSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { beforeAll, describe, expect } from "vitest";
import { commit, initRepository } from "../../controllers/replay";
import { renderTest } from "../../support/fixtures";
import { contentsOf, eventually, writeFiles } from "../../support/process";
import { orSkip, windowsNodeProgram } from "../../support/programs";
import type { Sandbox } from "../../support/sandbox";
import { exampleText, hotfixRelease, installChart, playOverlayStory, playStory } from "../../support/story";
import { onWindows, Wine } from "./wine";

const node = await orSkip("the tests on Windows", windowsNodeProgram());
const PATCH = "my shop/kustomize/overlays/prod/memory.yaml";

const exampleIn = (box: Sandbox) => exampleText().replace("namespace: shop", `namespace: ${box.namespace}`);
const crlf = (text: string) => text.replaceAll("\n", "\r\n");

/** Moves a story's folder below one with a space in its name, and saves its files as a Windows checkout has them. */
function checkOut(box: Sandbox, folder: string): void {
  box.write("my shop/README.md", "");
  renameSync(join(box.cwd, folder), join(box.cwd, "my shop", folder));
  for (const [name, text] of Object.entries(contentsOf(join(box.cwd, "my shop", folder))))
    box.write(`my shop/${folder}/${name}`, crlf(text));
}

function placesIn({ stdout, stderr }: { stdout: string; stderr: string }): string[] {
  if (!stdout.startsWith("{")) throw new Error(stderr);
  const findings = JSON.parse(stdout).objects.flatMap((object: any) => object.findings);
  return findings.map(({ file, line, code }: any) => `${file}:${line} ${code}`);
}

describe.skipIf(!node)("under Windows' Node", () => {
  let wine: Wine;
  beforeAll(async () => {
    wine = await Wine.start(node!);
    return () => wine.stop();
  });

  renderTest("a file is found by every spelling of its path, and shown by one", async ({ box }) => {
    await playStory(box);
    const name = box.write("my shop/web.yaml", `\ufeff${crlf(exampleIn(box))}`);
    const expected = placesIn(await box.fieldwise(["check", name, "-o", "json"]));
    expect(expected).toContainEqual(expect.stringMatching(/^my shop\/web\.yaml:\d+ conflict$/));
    const env = await wine.environmentFor(box);
    const path = join(box.cwd, name);
    const spellings = {
      "my shop\\web.yaml": "Z",
      ".\\my shop": "z",
      [onWindows(path, "z")]: "Z",
      [onWindows(path)]: "z",
    };
    for (const [input, drive] of Object.entries(spellings)) {
      const ran = await wine.fieldwise(box, ["check", input, "-o", "json"], { cwd: onWindows(box.cwd, drive), env });
      expect([input, ran.code, placesIn(ran)]).toEqual([input, 1, expected]);
    }
  });

  renderTest("KUBECONFIG lists files with semicolons, and a .cmd script gives the credential", async ({ box }) => {
    await playStory(box);
    box.write("web.yaml", exampleIn(box));
    const env = await wine.environmentFor(box);
    const { clusters, contexts } = JSON.parse(readFileSync(join(box.home, "config"), "utf8"));
    const apiVersion = "client.authentication.k8s.io/v1";
    const credential = { apiVersion, kind: "ExecCredential", status: { token: box.info.tokens.viewer } };
    const exec = { apiVersion, command: "sign-in", args: ["--team", "the shop"], interactiveMode: "Never" };
    writeFiles(box.home, {
      "my clusters": JSON.stringify({ clusters, contexts, "current-context": "viewer" }),
      "my users": JSON.stringify({ users: [{ name: "viewer", user: { exec } }] }),
      "sign-in.cjs": `if (process.argv.slice(2).join() === "--team,the shop") console.log('${JSON.stringify(credential)}');`,
      "Program Files/sign-in.cmd": wine.script(join(box.home, "sign-in.cjs")),
    });
    // Windows itself would start this one first.
    box.write("sign-in.cmd", "@exit /b 1\r\n");
    env.KUBECONFIG = ["my clusters", "my users"].map((name) => onWindows(join(box.home, name))).join(";");
    const { code, stdout, stderr } = await wine.fieldwise(box, ["plan", "web.yaml"], { cwd: onWindows(box.cwd), env });
    expect([code, stderr]).toEqual([1, ""]);
    expect(stdout).toMatch(/Plan in context "viewer"[^]*\[conflict\]/);
  });

  renderTest("a repository's overlays and charts give the lines that they give on Linux", async ({ box }) => {
    await playOverlayStory(box);
    await installChart(box, "", `windows-${box.namespace}`).then(() => hotfixRelease(box));
    for (const folder of ["kustomize", "chart"]) checkOut(box, folder);
    await initRepository(box);
    await commit(box);
    box.write(PATCH, `${box.read(PATCH)}# edited\r\n`);
    const start = { cwd: onWindows(box.cwd, "z"), env: await wine.environmentFor(box) };
    const chart = (path: string) => ["--helm", path, "--release", "shop", "--values", `${path}/values-prod.yaml`];
    const commands = [
      [
        ["--since", "HEAD"],
        ["--since", "HEAD"],
      ],
      [[], []],
      [chart("my shop/chart"), chart(onWindows(join(box.cwd, "my shop/chart")))],
    ];
    for (const [onLinux, args] of commands) {
      const expected = placesIn(await box.fieldwise(["check", "-o", "json", ...onLinux]));
      expect(expected.length).toBeGreaterThan(2);
      expect(placesIn(await wine.fieldwise(box, ["check", "-o", "json", ...args], start))).toEqual(expected);
    }
  });

  renderTest("the language server answers for VS Code's addresses, from unsaved text", async ({ box }) => {
    await Promise.all([playStory(box), playOverlayStory(box)]);
    checkOut(box, "kustomize");
    box.write(".fieldwise.yaml", { sources: [{ files: "my shop/web.yaml", manager: "release-bot" }] });
    box.write("my shop/web.yaml", "");
    const lsp = await wine.startLsp(box, {}, { cwd: "C:\\", env: await wine.environmentFor(box) });
    const web = box.write("my shop/web.yaml", crlf(exampleIn(box).replace(/^# fieldwise.*\n/, "")));
    await lsp.open(web, box.read(web));
    expect(lsp.brief(web)).toContain(`${lsp.positionOf(web, "replicas: 2").line + 1} conflict`);
    expect((await lsp.check(web)).objects[0].manager).toBe("release-bot");
    expect(await lsp.hover(web, "replicas: 2")).toContain("kube-controller-manager");

    await lsp.open(PATCH, box.read(PATCH));
    expect(lsp.brief(PATCH)).toEqual(["12 conflict"]);
    const fix = (await lsp.actions(PATCH, "memory:")).find(({ title }) => title.startsWith("Use the live value"));
    await lsp.applyEdit(PATCH, fix.edit);
    await lsp.plan(PATCH);
    expect([lsp.brief(PATCH), lsp.text(PATCH)]).toEqual([[], expect.stringContaining("memory: 1Gi\r\n")]);
  });

  renderTest("a newer edit ends the renderer of the older one", async ({ box }) => {
    await playOverlayStory(box);
    checkOut(box, "kustomize");
    // With Node as the renderer, "kustomize build FOLDER" runs the script named build. It hangs on the word "slow".
    const [pulse, real] = [
      join(box.home, "pulse"),
      box.write("built.yaml", await box.kubectl(["kustomize", "my shop/kustomize/overlays/prod"])),
    ];
    const quoted = (path: string) => JSON.stringify(onWindows(path));
    writeFiles(box.home, {
      "renderer/build": `const fs = require("fs");
        if (fs.readFileSync(process.argv.at(-1) + "/memory.yaml", "utf8").includes("slow")) {
          const listener = require("net").createServer().listen(0, "127.0.0.1", () => fs.writeFileSync(${quoted(pulse)}, String(listener.address().port)));
        } else console.log(fs.readFileSync(${quoted(join(box.cwd, real))}, "utf8"));`,
    });
    const start = { cwd: onWindows(join(box.home, "renderer")), env: await wine.environmentFor(box) };
    const lsp = await wine.startLsp(box, { kustomizePath: onWindows(wine.node) }, start);
    await lsp.open(PATCH, box.read(PATCH));
    await lsp.replace(PATCH, "spec:", "spec: # slow");
    const isRunning = () => isListening(Number(readFileSync(pulse, "utf8")));
    await eventually(async () => expect(await isRunning()).toBe(true));
    await lsp.replace(PATCH, "# slow", "# quick");
    await eventually(async () => expect(await isRunning()).toBe(false));
    expect((await lsp.plan(PATCH)).rows).not.toEqual([]);
  });
});

function isListening(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(port, "127.0.0.1", () => (socket.destroy(), resolve(true))).on("error", () =>
      resolve(false),
    );
  });
}
