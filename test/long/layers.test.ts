import { ESLint, Linter } from "eslint";
import tseslint from "typescript-eslint";
import { expect, test } from "vitest";

const eslint = new ESLint();

/** Lints one import with the rule that holds for a file, which need not exist. */
async function isRefused(file: string, statement: string): Promise<boolean> {
  const rule = (await eslint.calculateConfigForFile(file)).rules["no-restricted-imports"];
  const config = { languageOptions: { parser: tseslint.parser }, rules: { "no-restricted-imports": rule } };
  return new Linter().verify(statement, config).some(({ ruleId }) => ruleId === "no-restricted-imports");
}

test.each([
  ["server/src/sources/helm/a.ts", 'import { a } from "../../check/check"', true],
  ["server/src/sources/helm/a.ts", 'import type { A } from "../../check/check"', true],
  ["server/src/sources/helm/a.ts", 'import { a } from "../../cluster/reader"', false],
  ["server/src/sources/helm/a.ts", 'import { a } from "node:fs/promises"', true],
  ["server/src/cluster/a.ts", 'import { a } from "node:child_process"', true],
  ["server/src/cli/a.ts", 'import a from "cross-spawn"', true],
  ["server/src/system/a.ts", 'import { a } from "node:fs"', false],
  ["server/src/findings/codes/a.ts", 'import { a } from "node:path"', true],
  ["server/src/findings/codes/a.ts", 'import { a } from "../../sources/source"', true],
  ["server/src/findings/codes/a.ts", 'import type { A } from "../../sources/source"', false],
  ["server/src/operations/a.ts", 'import type { A } from "../sources/helm/release"', true],
  ["server/src/operations/a.ts", 'import { a } from "../sources/source"', false],
  ["server/src/features/a.ts", 'import type { A } from "vscode-languageserver"', true],
  ["server/src/workspace/a.ts", 'import type { A } from "../lsp/messages"', true],
  ["server/src/cli/a.ts", 'import { a } from "node:https"', true],
  ["client/src/a.ts", 'import type { A } from "../../server/src/workspace/state"', true],
  ["client/src/a.ts", 'import { a } from "../../server/src/lsp/messages"', false],
])("in %s, the linter refuses %s: %s", async (file, statement, refused) => {
  expect(await isRefused(file, statement)).toBe(refused);
});
