import { expect, test } from "vitest";
import { parse } from "yaml";
import { withAdditions } from "../../../server/src/repository/config-edit";

const ADDED = { files: "no", context: "a: b" };

test.each([
  "",
  "# Only a comment",
  "sources:",
  "sources: # none yet\nexclude: [a]\n",
  "sources: null\n",
  "sources: []\n",
  "sources: [{files: a},]\n",
  "sources:\n  - files: a\n    context: b # prod\n# Next\nexclude:\n  - a\n",
  "---\n  sources:\n  - {files: a}",
  '{"exclude": ["a"]}',
  '{"sources": null}',
  "exclude:\r\n- a\r\n",
])("an entry is added to %j, and nothing is lost", (text) => {
  const edited = withAdditions(text, [{ key: "sources", value: ADDED, comment: "Because\nof this" }]);
  const before = parse(text) ?? {};
  const { sources, ...rest } = parse(edited, { version: "1.1" });
  expect({ ...rest, sources: new Set(sources) }).toEqual({
    ...before,
    sources: new Set([...(before.sources ?? []), ADDED]),
  });
  for (const comment of text.match(/#.*/g) ?? []) expect(edited).toContain(comment);
  expect(/(?<!\r)\n/.test(edited)).toBe(!text.includes("\r"));
});
