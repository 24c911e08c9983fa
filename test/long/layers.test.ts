import { ESLint } from "eslint";
import { expect, test } from "vitest";

const eslint = new ESLint();

/** The patterns that the linter holds against the imports of a file. */
async function isRefused(file: string, specifier: string): Promise<boolean> {
  const [, { patterns }] = (await eslint.calculateConfigForFile(file)).rules["no-restricted-imports"];
  return patterns.some(({ regex }: { regex: string }) => new RegExp(regex).test(specifier));
}

test.each([
  ["server/src/sources/helm/a.ts", "../../check/check", true],
  ["server/src/sources/helm/a.ts", "../../cluster/reader", false],
  ["server/src/findings/codes/a.ts", "node:fs", true],
  ["server/src/findings/codes/a.ts", "../../sources/disk", true],
  ["server/src/operations/a.ts", "../sources/helm/release", true],
  ["server/src/operations/a.ts", "../sources/source", false],
  ["server/src/workspace/a.ts", "vscode-languageserver", true],
  ["server/src/workspace/a.ts", "../lsp/messages", true],
  ["server/src/cli/a.ts", "node:https", true],
  ["client/src/a.ts", "../../server/src/workspace/state", true],
  ["client/src/a.ts", "../../server/src/lsp/messages", false],
])("in %s, the linter refuses an import of %s: %s", async (file, specifier, refused) => {
  expect(await isRefused(file, specifier)).toBe(refused);
});
