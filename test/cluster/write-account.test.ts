import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, openSync } from "node:fs";
import { text } from "node:stream/consumers";
import { expect } from "vitest";
import { stringify } from "yaml";
import { test } from "../support/fixtures";
import { configMap } from "../support/objects";
import { CLI, type Sandbox } from "../support/sandbox";

const MAPS = ["a", "b", "c"].map((name) => configMap({}, name));

function start(box: Sandbox, args: string, stdout: "pipe" | number = "pipe") {
  box.write("all.yaml", ...MAPS);
  return spawn(process.execPath, [CLI, ...args.split(" ")], {
    cwd: box.cwd,
    env: box.env,
    stdio: ["ignore", stdout, "pipe"],
  });
}

/** The last word on each object, without its namespace. */
function accountIn(stdout: string): string[] {
  return Array.from(stdout.matchAll(/^ConfigMap\/(\w) in \S+: (.*)$/gm), ([, name, message]) => `${name} ${message}`);
}

test.for(["SIGHUP", "SIGTERM"] as const)(
  "%s lets the write under way finish, and accounts for all",
  async (signal, { box, proxy }) => {
    const child = start(box, "apply all.yaml --yes");
    proxy.intercept = ({ isWrite, url }) =>
      isWrite && url.includes("/b?") && child.kill(signal) && once(child.stderr!, "data");
    const [stdout, [code]] = await Promise.all([text(child.stdout!), once(child, "exit")]);
    expect([code, accountIn(stdout)]).toEqual([2, ["a created", "b created", "c not written: cancelled"]]);
    expect(await box.kubectl("get configmaps -o name")).toBe("configmap/a\nconfigmap/b\n");
  },
);

test("a second Ctrl+C ends at once, and says which object is in doubt", async ({ box, proxy }) => {
  const child = start(box, "apply all.yaml --yes");
  proxy.intercept = async ({ isWrite, url }) => {
    if (!isWrite || !url.includes("/b?")) return false;
    child.kill("SIGINT");
    await once(child.stderr!, "data");
    // The request is never answered.
    return child.kill("SIGINT");
  };
  const [stdout, [code]] = await Promise.all([text(child.stdout!), once(child, "exit")]);
  expect([code, accountIn(stdout)]).toEqual([
    2,
    ["a created", "b may or may not be written; check it.", "c not written: cancelled"],
  ]);
});

test("even a killed process has named what it wrote", async ({ box, proxy }) => {
  const child = start(box, "apply all.yaml --yes");
  proxy.intercept = ({ isWrite, url }) => isWrite && url.includes("/c?") && child.kill("SIGKILL");
  expect(accountIn(await text(child.stdout!))).toEqual(["a created", "b created"]);
});

test("nothing is written if nobody reads the preview", async ({ box }) => {
  const child = start(box, "apply all.yaml --yes");
  child.stdout!.destroy();
  const [stderr, [code]] = await Promise.all([text(child.stderr!), once(child, "exit")]);
  expect([code, stderr]).toEqual([2, expect.stringContaining("Nothing was written. The preview could not be printed")]);
  expect(await box.kubectl("get configmaps -o name")).toBe("");
});

test.skipIf(!existsSync("/dev/full"))(
  "a full disk stops a write, and fails a command whose output is lost",
  async ({ box }) => {
    const full = openSync("/dev/full", "w");
    for (const args of ["apply all.yaml --yes", "snapshot all.yaml"]) {
      const child = start(box, args, full);
      const [stderr, [code]] = await Promise.all([text(child.stderr!), once(child, "exit")]);
      expect([code, stderr]).toEqual([2, expect.stringContaining("ENOSPC")]);
    }
    closeSync(full);
    expect(await box.kubectl("get configmaps -o name")).toBe("");
  },
);

test("in the editor, an object that changed does not hide what was written before it", async ({ box, startLsp }) => {
  const lsp = await startLsp();
  await lsp.open("all.yaml", MAPS.map((map) => stringify(map)).join("---\n"));
  const preview = await lsp.preview("all.yaml");
  await box.apply(configMap({ raced: "yes" }, "b"), "other");
  expect(await lsp.commit(preview)).toMatchObject({
    outcome: "changed",
    written: 1,
    message: expect.stringContaining("1 of 3 objects written"),
  });
});
