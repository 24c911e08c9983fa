import { rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { programCandidates, runToEnd } from "../../../server/src/system/child-process";
import { checkPluginPolicy } from "../../../server/src/cluster/kubeconfig/kuberc";
import { temporaryFolder, writeFiles } from "../../support/process";

const home = temporaryFolder();
writeFiles(home, { "bin/sign-in": "#!/bin/sh\n", "elsewhere/sign-in": "#!/bin/sh\n" });
afterAll(() => rmSync(home, { recursive: true }));

test.each([
  ["az", ["C:\\Program Files\\az.exe", "C:\\Program Files\\az.cmd", "D:\\bin\\az.exe", "D:\\bin\\az.cmd"]],
  ["az.CMD", ["C:\\Program Files\\az.CMD", "D:\\bin\\az.CMD"]],
  ["C:/tools/az", ["C:\\tools\\az.exe", "C:\\tools\\az.cmd"]],
])("on Windows, %s is looked for with each extension, and never in the working folder", (command, candidates) => {
  const env = { Path: '"C:\\Program Files";;D:\\bin', PATHEXT: ".EXE;.CMD" };
  expect(programCandidates(command, env, "win32")).toEqual(candidates);
});

test("a program gets its arguments untouched, and each way of ending is told apart", async () => {
  const node = (script: string, timeoutMs = 60_000) =>
    runToEnd(process.execPath, ["-e", script, 'a "b" $c & d'], { env: {}, timeoutMs, onErrorOutput: () => {} });
  expect(await node("process.stdout.write(process.argv[1])")).toEqual({ kind: "succeeded", output: 'a "b" $c & d' });
  expect(await node("process.exit(3)")).toEqual({ kind: "failed", reason: "failed with exit code 3" });
  expect(await node("setInterval(() => {}, 1000)", 50)).toEqual({ kind: "timed-out" });
  const options = { env: { PATH: home }, timeoutMs: 60_000, onErrorOutput: () => {} };
  expect(await runToEnd("absent", [], options)).toEqual({ kind: "not-found" });
});

describe("kuberc", () => {
  const HEAD = "apiVersion: kubectl.config.k8s.io/v1beta1\nkind: Preference\n";
  const DENY = `${HEAD}credentialPluginPolicy: DenyAll`;
  const allowing = (entries: string) =>
    `${HEAD}credentialPluginPolicy: Allowlist\ncredentialPluginAllowlist: ${entries}`;
  function verdict(text: string, command = "sign-in", env = {}): string {
    writeFiles(home, { ".kube/kuberc": text });
    let said = "runs";
    try {
      checkPluginPolicy(command, { HOME: home, PATH: join(home, "bin"), ...env }, (warning) => (said += ` ${warning}`));
      return said;
    } catch (error) {
      return (error as Error).message;
    }
  }

  test.each([
    ["", /^runs$/],
    [HEAD, /^runs$/],
    [`${HEAD}credentialPluginPolicy: AllowAll`, /^runs$/],
    [DENY, /is not allowed to run.*DenyAll/],
    [`kind: Other\n---\n${DENY}`, /is not allowed to run.*DenyAll/],
    [allowing("[{name: sign-in}]"), /^runs$/],
    [allowing("[{command: sign-in}]"), /^runs$/],
    [allowing("[{command: other}]"), /not in the credentialPluginAllowlist/],
    [allowing("[]"), /but no credentialPluginAllowlist/],
    [allowing("[{command: sign-in}, {}]"), /names no command/],
    [`${HEAD}credentialPluginPolicy: [DenyAll]`, /is not allowed to run.*wrong type/],
    [`${HEAD}credentialPluginPolicy: allowall`, /not one of/],
    [`${HEAD}credentialPluginAllowlist: [{command: sign-in}]`, /its policy is AllowAll/],
    ["{", /^runs Ignoring/],
  ])("%j: %s", (text, expected) => {
    expect(verdict(text)).toMatch(expected);
  });

  test("a name and a path match only where the PATH leads from one to the other", () => {
    expect(verdict(allowing(`[{command: "${home}/bin/sign-in"}]`))).toBe("runs");
    expect(verdict(allowing("[{command: sign-in}]"), join(home, "bin/sign-in"))).toBe("runs");
    expect(verdict(allowing("[{command: sign-in}]"), join(home, "elsewhere/sign-in"))).toMatch("is not allowed to run");
  });

  test("KUBERC names another file, or turns it off", () => {
    writeFiles(home, { strict: DENY });
    expect(verdict(HEAD, "sign-in", { KUBERC: join(home, "strict") })).toMatch("DenyAll");
    expect(verdict(HEAD, "sign-in", { KUBERC: join(home, "missing") })).toMatch("cannot be read");
    expect(verdict(DENY, "sign-in", { KUBERC: "off" })).toBe("runs");
    expect(verdict(DENY, "sign-in", { KUBECTL_KUBERC: "false" })).toBe("runs");
  });
});
