// The part of jq that paths in ignoreDifferences are usually written in: keys, `[]`, indexes and `select(.key == value)`.
import { dig, equal, isJson, keysOf, parseJson, type Json, type Pointer } from "../../../base/json";

const STRING = String.raw`"(?:[^"\\]|\\.)*"`;
const STEP = new RegExp(
  String.raw`\s*(?:\||\?|\.?\[\s*(?<index>\d+|${STRING})?\s*\]|\.(?<key>[A-Za-z_]\w*|${STRING})|select\(\s*(?<subject>\.[^=!)]*?)\s*(?<sign>[=!]=)\s*(?<wanted>${STRING}|-?\d+|true|false)\s*\))\s*`,
  "gy",
);

/** The places in `value` that the expression selects. Undefined if it uses more of jq. */
export function jqPointers(expression: string, value: Json | undefined): Pointer[] | undefined {
  const steps = [...expression.matchAll(STEP)];
  if (steps.map(([text]) => text).join("") !== expression || steps.length === 0) return undefined;
  let pointers: Pointer[] = [[]];
  for (const { 0: text, groups: { index, key, subject, sign, wanted } = {} } of steps) {
    const named = index ?? key;
    if (named !== undefined) pointers = pointers.map((pointer) => [...pointer, stepOf(named)]);
    else if (subject !== undefined && wanted !== undefined) {
      if (!jqPointers(subject, null) || !isJson(wanted)) return undefined;
      const holds = (item: Json | undefined): boolean =>
        jqPointers(subject, item)?.some((pointer) => equal(dig(item, ...pointer), parseJson(wanted))) ?? false;
      pointers = pointers.filter((pointer) => holds(dig(value, ...pointer)) === (sign === "=="));
    } else if (text.includes("["))
      pointers = pointers.flatMap((pointer) => keysOf(dig(value, ...pointer)).map((at) => [...pointer, at]));
  }
  return pointers;
}

function stepOf(text: string): string | number {
  return text.startsWith('"') ? text.slice(1, -1).replace(/\\(.)/g, "$1") : /^\d/.test(text) ? Number(text) : text;
}
