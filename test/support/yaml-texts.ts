import fc from "fast-check";
import { Document, isCollection, isScalar, visit } from "yaml";

export const TRICKY_WORDS = [
  ..."y N yes Off on TRUE nULL null ~ 0644 0o644 0O644 089 1_000 _1 0b101 -0x1F 0X1F 0xG 1e3 1E+3 1e999 e3 . .5 -.5 5. +1 1.10 1.0 -0 0.0".split(
    " ",
  ),
  ..."22:22 1:30.5 2024-01-15 2024-01-15T10:00:00Z 9007199254740993 9223372036854775807 18446744073709551615 1e18 123456789.0 1e-7".split(
    " ",
  ),
  ...".inf -.Inf .NaN .Nan << = a:b a#b -a é 🎉 1.2.3 500m 1Gi __proto__ constructor".split(" "),
];

const text = fc.oneof(
  fc.constantFrom(
    ...TRICKY_WORDS,
    "",
    " a",
    "a ",
    "a: b",
    "a #b",
    "it's",
    'say "x"',
    "one\ntwo\n",
    "one\n  two",
    "\nlead",
    "{a}",
    "*a",
    "- a",
    "---",
    "a\\b",
    "a\tb",
  ),
  fc.string({ unit: fc.constantFrom(..."ab 1.:-#'\"\n\\,[]{}&*!|>%@`\u0085\u2028\u007f\u00a0"), maxLength: 6 }),
);
export const scalars = fc.oneof({ weight: 3, arbitrary: text }, fc.constantFrom(0, 1, -7, 0.5, 1e21, true, false));
const keys = fc.constantFrom("a", "b", "c", "d.e/f", "9000", "on", "with space");

/** JSON values without nulls, small enough to read when a test fails. */
export const values: fc.Arbitrary<any> = fc.letrec((again) => ({
  value: fc.oneof(
    { maxDepth: 3, depthSize: "small" },
    scalars,
    fc.array(again("value"), { maxLength: 3 }),
    fc.dictionary(keys, again("value"), { maxKeys: 3, noNullPrototype: true }),
  ),
})).value;
export const maps = fc.dictionary(keys, values, { minKeys: 1, maxKeys: 4, noNullPrototype: true });

/** The ways in which people write one value: a stream of dice decides style, quoting and comments. */
export const styles = fc.record({
  dice: fc.array(fc.nat(11), { minLength: 40, maxLength: 40 }),
  indent: fc.constantFrom(2, 4),
  indentSeq: fc.boolean(),
  crlf: fc.boolean(),
  json: fc.constantFrom(undefined, undefined, undefined, 0, 2),
});
export type Style = typeof styles extends fc.Arbitrary<infer T> ? T : never;

export function written(value: any, { dice, indent, indentSeq, crlf, json }: Style): string {
  let throws = 0;
  const roll = () => dice[throws++ % dice.length];
  const document = new Document(value, { aliasDuplicateObjects: false });
  visit(document, (role, node, path) => {
    const inFlow = path.some((parent) => isCollection(parent) && parent.flow);
    if (isCollection(node) && path.length > 1) node.flow = roll() < 3 || node.items.length === 0;
    if (!isScalar(node)) return;
    if (typeof node.value === "string") {
      const mayVary = /^[\x20-\x7e\n]*$/.test(node.value);
      const isWord = /^[a-z][a-zA-Z./]{3,}$|^[a-c]$/.test(node.value) && node.value !== "null" && node.value !== "nULL";
      const block = !inFlow && role !== "key" && /^[a-z][^]*\n/.test(node.value) && mayVary;
      node.type =
        isWord && roll() < 9
          ? "PLAIN"
          : block
            ? "BLOCK_LITERAL"
            : mayVary && !node.value.includes("\n") && roll() < 6
              ? "QUOTE_SINGLE"
              : "QUOTE_DOUBLE";
    }
    if (inFlow) return;
    if (role === "key" && roll() === 0) node.commentBefore = ` above ${throws}`;
    if (role !== "key" && roll() < 3) node.comment = ` beside ${throws}`;
  });
  const plain =
    json === undefined
      ? document.toString({ indent, indentSeq, lineWidth: 0, doubleQuotedMinMultiLineLength: Infinity })
      : `${JSON.stringify(value, null, json)}\n`;
  const escaped = plain.replace(
    /[\u007f-\u009f\u2028]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  return crlf ? escaped.replaceAll("\n", "\r\n") : escaped;
}
