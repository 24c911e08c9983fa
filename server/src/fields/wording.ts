import { stringifyJson, unicodeEscape, type Json } from "./json";
import { HIDDEN } from "./secret";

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
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

export function listOf(items: readonly string[]): string {
  return items.length < 2 ? items.join("") : `${items.slice(0, -1).join(", ")} and ${items.at(-1) ?? ""}`;
}

/** A list that names only its first few items, such as "a, b and 7 more". */
export function shortListOf(items: readonly string[], most: number): string {
  return listOf(items.length > most + 1 ? [...items.slice(0, most), `${items.length - most} more`] : items);
}

export function showValue(value: Json | undefined, hidden = false, width = 60): string {
  if (value === undefined) return "not set";
  if (hidden) return HIDDEN;
  const text = stringifyJson(value);
  return text.length <= width ? text : `${text.slice(0, width - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** Such as `10 → 2`. Two long values are shown from shortly before the place where they differ. */
export function showChange(old: Json | undefined, now: Json | undefined, hidden = false, width = 40): string {
  if (hidden || old === undefined || now === undefined)
    return `${showValue(old, hidden, width)} → ${showValue(now, hidden, width)}`;
  const [left, right] = [Array.from(stringifyJson(old)), Array.from(stringifyJson(now))];
  const longest = Math.max(left.length, right.length);
  const differsAt = left.findIndex((character, index) => character !== right[index]);
  const start = longest > width ? Math.max(0, Math.min(differsAt - width / 2, longest - width)) : 0;
  const excerpt = (characters: readonly string[]): string =>
    `${start > 0 ? "…" : ""}${characters.slice(start, start + width).join("")}${characters.length > start + width ? "…" : ""}`;
  return `${excerpt(left)} → ${excerpt(right)}`;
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
