import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";
import { expect, test } from "vitest";

// Only the scope matters to the injection. The real YAML grammar is met in the editor tests.
const HOST = { scopeName: "source.yaml", patterns: [{ begin: "#", end: "$", name: "comment.line.number-sign.yaml" }] };
const FILES: Record<string, string> = { "fieldwise.directive": "directive" };

await oniguruma.loadWASM(
  readFileSync(createRequire(import.meta.url).resolve("vscode-oniguruma/release/onig.wasm")).buffer,
);
const registry = new textmate.Registry({
  onigLib: Promise.resolve({
    createOnigScanner: oniguruma.createOnigScanner,
    createOnigString: oniguruma.createOnigString,
  }),
  loadGrammar: async (scope) =>
    FILES[scope] ? JSON.parse(readFileSync(`syntaxes/${FILES[scope]}.tmLanguage.json`, "utf8")) : HOST,
  getInjections: (scope) => (scope === "source.yaml" ? ["fieldwise.directive"] : []),
});

async function tokens(scope: string, line: string): Promise<string[]> {
  const found = (await registry.loadGrammar(scope))!.tokenizeLine(line, null).tokens;
  return found
    .map(({ startIndex, endIndex, scopes }) => [line.slice(startIndex, endIndex).trim(), scopes.at(-1)!])
    .filter(([text, name]) => text && name.endsWith(".fieldwise") && !name.startsWith("punctuation"))
    .map(([text, name]) => `${text} ${name.split(".").slice(0, -1).at(-1)}`);
}

test.each([
  ["# fieldwise: manager=ci typo=x", ["fieldwise: control", "manager attribute-name", "= operator", "ci unquoted"]],
  [
    "a: 1 # fieldwise: ignore=removal",
    ["fieldwise: control", "ignore attribute-name", "= operator", "removal unquoted"],
  ],
  ["# ask the manager=someone about fieldwise: later", []],
  ["fieldwise: manager=ci", []],
])("in YAML: %s", async (line, expected) => {
  expect(await tokens("source.yaml", line)).toEqual(expected);
});
