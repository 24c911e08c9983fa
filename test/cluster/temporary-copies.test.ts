import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { buildSync } from "esbuild";
import { expect, inject } from "vitest";
import { renderTest as test } from "../support/fixtures";
import { LspClient } from "../support/lsp-client";
import { configMap } from "../support/objects";
import { eventually, run, writeFiles } from "../support/process";
import { CLI, lineOf, type Sandbox } from "../support/sandbox";

async function writeOverlay(box: Sandbox): Promise<void> {
  await box.apply(configMap({ mode: "loud" }), "hotfix");
  box.write("overlay/settings.yaml", configMap({ mode: "calm" }));
  box.write("overlay/db.env", "password=planted\n");
  box.write(
    "overlay/kustomization.yaml",
    "resources: [settings.yaml]\nsecretGenerator: [{name: db, envs: [db.env]}]\n",
  );
}

/** An overlay whose kustomize, once it is given a copy, keeps writing into it until `release` is called. */
async function stallingOverlay(box: Sandbox) {
  await writeOverlay(box);
  const [temporary, stalled] = [join(box.home, "tmp"), join(box.home, "stalled")];
  mkdirSync(temporary);
  const stall = `echo $$ >"${stalled}"; while [ -e "${stalled}" ]; do mkdir -p "$2"; sleep 0.05; done`;
  writeFiles(box.home, {
    "bin/kustomize": `#!/bin/sh\ncase "$2" in "${temporary}"*) ${stall};; esac\nexec "${inject("render")!.kustomize}" "$@"\n`,
  });
  const env = { ...box.env, TMPDIR: temporary, PATH: join(box.home, "bin") + delimiter + box.env.PATH };
  const copies = () => readdirSync(temporary);
  const untilStalled = async () => {
    await eventually(() => expect(existsSync(stalled)).toBe(true));
    expect(copies()).not.toEqual([]);
  };
  const startCheck = async () => {
    const child = spawn(process.execPath, [CLI, "check", "-k", "overlay"], { cwd: box.cwd, env, stdio: "ignore" });
    await untilStalled();
    return child;
  };
  return { env, copies, untilStalled, startCheck, release: () => rmSync(stalled) };
}

test.for(["SIGINT", "SIGTERM", "SIGHUP"] as const)("a check ends on %s and leaves no copy", async (signal, { box }) => {
  const { copies, startCheck, release } = await stallingOverlay(box);
  const child = await startCheck();
  child.kill(signal);
  expect(await once(child, "exit")).toEqual([null, signal]);
  // A further command takes long enough for a surviving kustomize to make its folder again.
  await box.fieldwise("--version");
  expect(copies()).toEqual([]);
  release();
});

test("a later run removes the copy of a killed process, and not that of a running one", async ({ box }) => {
  const { env, copies, startCheck, release } = await stallingOverlay(box);
  const child = await startCheck();
  await box.fieldwise("check overlay/settings.yaml", { env });
  expect(copies()).not.toEqual([]);
  child.kill("SIGKILL");
  await once(child, "exit");
  release();
  expect(copies()).not.toEqual([]);
  await box.fieldwise("check overlay/settings.yaml", { env });
  expect(copies()).toEqual([]);
});

test.for(["exit", "closed input"])(
  "a language server leaves no copy after %s during a trace",
  async (ending, { box }) => {
    const { env, copies, untilStalled, release } = await stallingOverlay(box);
    const lsp = await LspClient.start({ cwd: box.cwd, env }, { fieldManager: "ci" });
    void lsp.open("overlay/settings.yaml", box.read("overlay/settings.yaml")).catch(() => {});
    await untilStalled();
    if (ending === "exit") await lsp.request("shutdown").then(() => lsp.notify("exit", {}));
    else lsp.closeInput();
    await eventually(() => expect(() => process.kill(lsp.pid!, 0)).toThrow("ESRCH"));
    expect(copies()).toEqual([]);
    release();
  },
);

test.for([
  { name: "an uncaught error", ending: 'setImmediate(() => { throw new Error("bug"); })', code: 1 },
  { name: "an exit", ending: "process.exit(3)", code: 3 },
  {
    name: "a signal that another listener handles",
    before: 'process.once("SIGINT", () => setImmediate(() => process.exit(4)))',
    ending: 'process.kill(process.pid, "SIGINT")',
    code: 4,
  },
])("$name leaves no copy, also while files are being copied", async ({ before = "", ending, code }, { box }) => {
  const files = Array.from({ length: 200 }, (_, index) => [join(box.cwd, `${index}.env`), "password=planted"]);
  const contents = `
    import { inScratchCopy } from "./server/src/system/scratch-copy";
    ${before};
    void inScratchCopy(new Map(${JSON.stringify(files)}), () => new Promise(() => setInterval(() => {}, 1000)));
    ${ending};`;
  const [outfile, temporary] = [join(box.home, "script.cjs"), join(box.home, "tmp")];
  buildSync({ stdin: { contents, resolveDir: process.cwd() }, bundle: true, platform: "node", outfile });
  mkdirSync(temporary);
  expect((await run(process.execPath, [outfile], { env: { TMPDIR: temporary } })).code).toBe(code);
  expect(readdirSync(temporary)).toEqual([]);
});

test("without a temporary folder, an overlay's findings stand on unconfirmed lines and get no edit", async ({
  box,
}) => {
  await box.apply(configMap({ dropped: "yes" }), "ci");
  await writeOverlay(box);
  box.env.TMPDIR = join(box.cwd, "overlay/db.env/tmp");
  const { code, findings } = await box.check("-k overlay --field-manager ci");
  expect(code).toBe(1);
  expect(findings.map((found) => [found.code, lineOf(box, found), found.lineConfirmed])).toEqual([
    ["conflict", "overlay/settings.yaml:5 data:", false],
    ["removal", "overlay/settings.yaml:5 data:", false],
  ]);

  const lsp = await LspClient.start(box, { fieldManager: "ci" });
  await lsp.open("overlay/settings.yaml", box.read("overlay/settings.yaml"));
  const actions = await lsp.actions("overlay/settings.yaml", "data:\n  mode");
  await lsp.stop();
  expect(actions).not.toEqual([]);
  expect(actions.filter(({ edit }) => edit)).toEqual([]);
});

test("without a temporary folder, a chart is checked, and what depends on the revision is unknown", async ({ box }) => {
  box.write("chart/Chart.yaml", "apiVersion: v2\nname: app\nversion: 0.1.0\n");
  box.write("chart/templates/settings.yaml", configMap({ mode: "calm" }));
  box.write("chart/templates/stamp.yaml", configMap({ year: "y{{ now.Year }}" }, "stamp"));
  await box.helm("install app chart");
  await box.patch(configMap({}), "hotfix", { data: { mode: "loud" } });
  box.env.TMPDIR = join(box.home, "missing");
  const { code, findings } = await box.check("--helm chart --release app");
  expect(code).toBe(1);
  expect(findings.map((found) => [found.code, found.file, found.lineConfirmed])).toEqual([
    ["conflict", "chart/templates/settings.yaml", false],
    ["unknown", "chart/templates/stamp.yaml", false],
  ]);
});
