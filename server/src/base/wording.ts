import { stringifyJson, unicodeEscape, type Json } from "./json";

/** Stands for a value that must not be shown. */
export const HIDDEN = "(hidden)";

export const NOT_KNOWN = "(not known before the deploy)";

// eslint-disable-next-line no-control-regex -- these are the characters to defuse
const UNSAFE = /[\u0000-\u001f\u007f-\u009f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;

/** One line in which no character can steer a terminal, a log or the direction of text. */
export function plainText(text: string): string {
  return text.replace(UNSAFE, (character) => (character === "\n" ? "\\n" : unicodeEscape(character)));
}

export function quoted(name: string): string {
  return JSON.stringify(name);
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : noun.endsWith("ss") ? "es" : "s"}`;
}

export function listOf(items: readonly string[]): string {
  return items.length < 2 ? items.join("") : `${items.slice(0, -1).join(", ")} and ${items.at(-1) ?? ""}`;
}

/** A list that names only its first few items, such as "a, b and 7 more". */
export function shortListOf(items: readonly string[], most: number, more = "more"): string {
  return listOf(items.length > most + 1 ? [...items.slice(0, most), `${items.length - most} ${more}`] : items);
}

/** A long value loses its middle, since its end often matters most, as the tag of an image does. */
export function showValue(value: Json | undefined, hidden = false, width = 60): string {
  if (value === undefined) return "not set";
  if (hidden) return HIDDEN;
  const text = stringifyJson(value);
  if (text.length <= width) return text;
  const tail = Math.floor(width / 3);
  return `${wholeCharacters(text.slice(0, width - tail - 1))}…${wholeCharacters(text.slice(-tail))}`;
}

/** Two values side by side. Long ones are shown from shortly before the place where they differ. */
export function showPair(a: Json | undefined, b: Json | undefined, hidden = false, width = 60): [string, string] {
  if (hidden || a === undefined || b === undefined) return [showValue(a, hidden, width), showValue(b, hidden, width)];
  const [left, right] = [stringifyJson(a), stringifyJson(b)];
  let differsAt = 0;
  while (differsAt < left.length && left[differsAt] === right[differsAt]) differsAt++;
  const start = Math.max(0, Math.min(differsAt - width / 2, Math.max(left.length, right.length) - width));
  const excerpt = (text: string): string => {
    const quote = text.startsWith('"') ? '"' : "";
    const [before, after] = [start > 0 ? `${quote}…` : "", text.length > start + width ? `…${quote}` : ""];
    return before + wholeCharacters(text.slice(start, start + width)) + after;
  };
  return [excerpt(left), excerpt(right)];
}

/** Such as `10 → 2`. */
export function showChange(old: Json | undefined, now: Json | undefined, hidden = false): string {
  return showPair(old, now, hidden, 40).join(" → ");
}

/** Drops the half of a character that a cut has left at either end. */
function wholeCharacters(text: string): string {
  return text.replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, "");
}

const UNITS = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
  ["second", 1],
] as const;

export function ago(time: number, now: number): string {
  const seconds = (now - time) / 1000;
  const unit = UNITS.find(([, length]) => seconds >= length);
  return unit ? `${count(Math.floor(seconds / unit[1]), unit[0])} ago` : "just now";
}

/** A command line that a shell reads back as exactly these words. */
export function shellWords(words: readonly string[]): string {
  return words.map((word) => (/^[\w./:=@,+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)).join(" ");
}
