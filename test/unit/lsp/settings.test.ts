import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { sendLogTo } from "../../../server/src/system/log";
import { isProtected, readSettings } from "../../../server/src/workspace/settings";

const { contributes, capabilities } = JSON.parse(readFileSync("package.json", "utf8"));
const declared: [string, any][] = Object.entries(contributes.configuration.properties);

test("the extension's defaults are the server's", () => {
  const defaults = Object.fromEntries(
    declared.map(([key, setting]) => [key.replace("fieldwise.", ""), setting.default]),
  );
  expect(readSettings(defaults)).toEqual(readSettings({ sources: [] }));
});

test("every setting is described, and a workspace cannot choose programs or credentials", () => {
  const keysWhere = (test: (setting: any, key: string) => boolean) =>
    declared
      .filter(([key, setting]) => test(setting, key))
      .map(([key]) => key.replace("fieldwise.", ""))
      .sort();
  expect(keysWhere((setting) => !setting.markdownDescription)).toEqual([]);
  expect(keysWhere(({ scope }) => scope === "machine")).toEqual([
    "connect",
    "helmPath",
    "helmfilePath",
    "kubeconfig",
    "kustomizePath",
    "protectedContexts",
  ]);
  expect(
    keysWhere(
      ({ scope }, key) =>
        scope !== "machine" && !capabilities.untrustedWorkspaces.restrictedConfigurations.includes(key),
    ),
  ).toEqual(["inlayHints"]);
});

test("a misspelled connect setting sends nothing, and says so", () => {
  const lines: string[] = [];
  sendLogTo((line) => lines.push(line));
  expect([readSettings({ connect: "nevr" }).connect, lines]).toEqual([
    "never",
    [expect.stringContaining("fieldwise.connect")],
  ]);
});

test("a protected pattern matches the whole name", () => {
  const settings = readSettings({ protectedContexts: ["*prod*", "live-?", "a.b"] });
  const names = ["arn:aws:eks:cluster/Prod-eu", "live-1", "a.b", "live-12", "axb", "staging"];
  expect(names.filter((name) => isProtected(name, settings))).toEqual(names.slice(0, 3));
});
