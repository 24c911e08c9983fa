import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { inEditorWords, PHRASES } from "../../../server/src/fields/phrases";

const OWN_WORDS = /--(force-field|kubeconfig|field-manager|into|fetch-charts|server\b(?!-))|"fieldwise (?!snapshot)\w/;
/** These make command lines, or are the table of phrases. */
const FOR_TERMINALS = /^cli\/|command(-line)?\.ts$|phrases\.ts$|chart-runner\.ts$/;

test("outside the command line, only the table of phrases names a flag or a command of Fieldwise", () => {
  const files = (readdirSync("server/src", { recursive: true }) as string[]).map((file) => file.replaceAll("\\", "/"));
  const offending = files
    .filter((file) => file.endsWith(".ts") && !FOR_TERMINALS.test(file))
    .flatMap((file) =>
      readFileSync(`server/src/${file}`, "utf8")
        .split("\n")
        .map((line) => `${file}: ${line.trim()}`),
    )
    .filter((line) => OWN_WORDS.test(line) && !/: (\/\/|\/?\*)/.test(line));
  expect(offending).toEqual([]);
});

test.each(Object.entries(PHRASES))("the editor's wording of %s names none", (_name, { terminal, editor }) => {
  expect(terminal).toMatch(OWN_WORDS);
  expect(inEditorWords(terminal)).toBe(editor);
  expect(editor).not.toMatch(OWN_WORDS);
});
