import { isObject, unicodeEscape, type Json } from "../base/json";

/** Go compares strings by their UTF-8 bytes, and JavaScript by UTF-16 units. */
export function compareAsGo(a: string, b: string): number {
  return Buffer.compare(Buffer.from(a), Buffer.from(b));
}

function goString(text: string): string {
  return JSON.stringify(text).replace(/[<>&\u2028\u2029]/g, unicodeEscape);
}

/** The text that Go's encoding/json writes: sorted keys, and the characters that matter to HTML escaped. */
export function goJson(value: Json): string {
  if (typeof value === "string") return goString(value);
  if (Array.isArray(value)) return `[${value.map(goJson).join(",")}]`;
  if (!isObject(value)) return String(value);
  const entries = Object.entries(value).sort(([a], [b]) => compareAsGo(a, b));
  return `{${entries.map(([key, child]) => `${goString(key)}:${goJson(child)}`).join(",")}}`;
}
