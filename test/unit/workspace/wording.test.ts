import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { EDITOR_WORDS, editorMessage, splitFact } from "../../../server/src/features/editor-wording";
import { fullMessage, TERMINAL_WORDS } from "../../../server/src/findings/advice/command-line";

const OWN_WORDS =
  /(?<!kubectl (annotate|rollout restart) )--(force-field|kubeconfig|field-manager|into|fetch-charts|server\b(?!-))|"fieldwise (?!snapshot)\w/;
/** These make command lines, or hold the terminal's words. */
const FOR_TERMINALS = /^cli\/|command(-line)?\.ts$|chart-runner\.ts$/;

test("outside the command line, only the terminal's table of words names a flag or a command of Fieldwise", () => {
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

test.each(Object.keys(TERMINAL_WORDS))(
  "each front end words %s itself, and leaves the other text alone",
  (action: any) => {
    const scope = { cwd: "/", hasClusterFixes: true };
    const [terminal, editor] = [TERMINAL_WORDS, EDITOR_WORDS].map((words: any) => words[action]);
    const said = { message: `The value is ${terminal}.`, hint: ["Then ", { action }, "."] };
    expect(fullMessage(said, scope)).toBe(`The value is ${terminal}. Then ${terminal}.`);
    expect(editorMessage(said, scope)).toBe(`The value is ${terminal}. Then ${editor}.`);
    expect(editor).not.toMatch(OWN_WORDS);
  },
);

const LONG = "word ".repeat(30).trim();

test.each([
  [
    "A sentence that is long enough to be a fact. Advice follows.",
    "A sentence that is long enough to be a fact.",
    "Advice follows.",
  ],
  [
    'The value "a quoted one. With a stop" is refused here. Why.',
    'The value "a quoted one. With a stop" is refused here.',
    "Why.",
  ],
  ["Cannot build it. helm says: no chart", "Cannot build it. helm says: no chart", ""],
  [`${LONG.slice(0, 69)}: ${LONG}.`, `${LONG.slice(0, 69)}…`, `…${LONG}.`],
  [LONG, `${LONG.slice(0, 99)}…`, `…${LONG.slice(100)}`],
])("a message is split into its fact and the rest: %s", (text, message, details) => {
  expect(splitFact(text)).toEqual({ message, details });
});
