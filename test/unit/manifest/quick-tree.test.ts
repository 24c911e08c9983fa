import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { splitDocuments } from "../../../server/src/manifest/split";
import { readsQuickly, typedTexts } from "../../support/yaml-agreement";

test("whatever the quick reader takes, the full reader reads as the same values at the same places", () => {
  let taken = 0;
  fc.assert(
    fc.property(typedTexts, (text) => void (taken += Number(readsQuickly(text)))),
    { numRuns: 3000, seed: 1 },
  );
  expect(taken).toBeGreaterThan(300);
});

test.each([
  ["comments only", " # a\n# b\n"],
  ["lists with and without indentation", "a:\n- b: 1\n  c:\n    - - x # why\n"],
  ["empty values", "a:\nb:   # none\nc:\n  -\n"],
  ["flow on one line", "a: [1, {b: c}, []]\n"],
  ["text over several lines", "a: |-\n  x\n\n  # y\nb: >\n  x\n  y\nc: x\n  y\nd: 'x\n  y'\n"],
  ["words and numbers as kubectl reads them", 'a: [yes, 0644, 9223372036854775807, "on\\n"]\n'],
  ["CRLF", "a:\r\n  - b\r\n"],
  ...splitDocuments(readFileSync("examples/web.yaml", "utf8")).map(({ text }) => ["the example", text]),
])("ordinary YAML takes the quick way: %s", (_name, text) => {
  expect(readsQuickly(text)).toBe(true);
});

test.each([
  "a: &x 1\nb: *x",
  "a: !!str 1",
  "<<: {a: 1}",
  "a: 1\na: 2",
  "on: 1",
  "? a\n: 1",
  "a: .inf",
  'a: "\\/"',
  "a: [b?]",
  "a: [b,\nc]",
  "a: >2\n   ",
  "a:\tb",
  "a: 1\n...\nb: 2",
  "a: b: c",
  "a:\n- {}c: 1",
  "a:\n  - \n# why\n    x\n    y",
])("what is unusual or wrong is left to the full reader: %j", (text) => {
  expect(readsQuickly(text)).toBe(false);
});
