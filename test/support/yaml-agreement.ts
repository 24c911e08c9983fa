import { deepStrictEqual } from "node:assert";
import fc from "fast-check";
import { stringify } from "yaml";
import { readQuickly } from "../../server/src/manifest/quick-tree";
import { readFully } from "../../server/src/manifest/source-tree";
import { maps, styles, TRICKY_WORDS, written } from "./yaml-texts";

const SLIPS = [
  ..." -:#'\"|>[]{},?&*!%@`\\\n\tx",
  ...["  ", "- ", ": ", " #", " # c", "\n\n", "\n ", "\n  ", "\n   ", "\n- ", "\n# c\n", "\n    # c\n", "\r\n", ":\n"],
  ...[
    "|-",
    "|+",
    ">-",
    ">+",
    "|2",
    ": |\n  ",
    ": >\n  ",
    "? ",
    "&a ",
    "*a",
    "!!str ",
    "<<: ",
    "...",
    "---",
    "\\n",
    "\\/",
  ],
  ...["a: b", "k: ", "{}", "[]", "''", '""', "\\\n"],
];
const slip = fc.record({
  at: fc.nat(),
  removed: fc.constantFrom(0, 0, 0, 1, 2, 5),
  added: fc.oneof({ weight: 6, arbitrary: fc.constantFrom("", ...SLIPS) }, fc.constantFrom(...TRICKY_WORDS)),
});
const prose = fc.array(fc.constantFrom("word", "it's", "a:b", "#1", "-", " ", "\n", "\n\n", "\n  ", '"q"'), {
  maxLength: 12,
});
const folded = fc
  .tuple(
    fc.array(prose, { minLength: 1, maxLength: 3 }),
    fc.constantFrom("PLAIN", "QUOTE_SINGLE", "QUOTE_DOUBLE", "BLOCK_FOLDED", "BLOCK_LITERAL"),
  )
  .map(([paragraphs, defaultStringType]) => {
    const [first, ...rest] = paragraphs.map((words) => words.join(" "));
    const options = { defaultStringType, defaultKeyType: "PLAIN", lineWidth: 12, minContentWidth: 4 } as const;
    return stringify({ a: first, b: { c: rest, d: null } }, options);
  });
const correct = fc.oneof(
  fc.tuple(maps, styles).map(([value, style]) => written(value, style)),
  folded,
  fc
    .array(fc.constantFrom(...SLIPS, "a", "b", "c:", "\nd: ", "\ne:"), { maxLength: 10 })
    .map((parts) => `a: ${parts.join("")}`),
);

/** YAML in many styles, with up to three slips of the keyboard, so that much of it is odd or wrong. */
export const typedTexts = fc.tuple(correct, fc.array(slip, { maxLength: 3 })).map(([text, slips]) =>
  slips
    .reduce((sofar, { at, removed, added }) => {
      const place = at % (sofar.length + 1);
      return sofar.slice(0, place) + added + sofar.slice(place + removed);
    }, text)
    .replace(/\r(?!\n)/g, "\n"),
);

/** Whether the quick reader took the text. If so, the full reader must give the same values at the same places. */
export function readsQuickly(text: string): boolean {
  const quick = readQuickly(text);
  if (quick !== "unusual") deepStrictEqual(quick, readFully(text, "yaml"));
  return quick !== "unusual";
}
