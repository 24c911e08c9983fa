import { tried } from "./errors";

/** A `bigint` stands only for an integer that a `number` would round: Kubernetes compares int64 exactly. */
export type Scalar = string | number | bigint | boolean | null;
export type Json = Scalar | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json;
}

/** A place in a value by key and index, the way it is written, whatever the schema says. */
export type Pointer = readonly (string | number)[];

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Reads own keys only: `constructor` is a legal ConfigMap key. */
export function field(value: Json | undefined, key: string): Json | undefined {
  return isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

export function dig(value: Json | undefined, ...pointer: Pointer): Json | undefined {
  let current = value;
  for (const key of pointer) {
    if (typeof key === "string") current = field(current, key);
    else current = Array.isArray(current) ? current[key] : undefined;
  }
  return current;
}

export function stringAt(value: Json | undefined, ...pointer: Pointer): string | undefined {
  const found = dig(value, ...pointer);
  return typeof found === "string" ? found : undefined;
}

export function arrayAt(value: Json | undefined, ...pointer: Pointer): Json[] {
  const found = dig(value, ...pointer);
  return Array.isArray(found) ? found : [];
}

export function stringsAt(value: Json | undefined, ...pointer: Pointer): string[] {
  return arrayAt(value, ...pointer).filter((item) => typeof item === "string");
}

export function objectAt(value: Json | undefined, ...pointer: Pointer): JsonObject {
  const found = dig(value, ...pointer);
  return isObject(found) ? found : {};
}

export function equal(a: Json | undefined, b: Json | undefined): boolean {
  if (a === b) return true;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => equal(item, b[i]));
  if (!isObject(a) || !isObject(b)) return false;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => equal(a[key], field(b, key)));
}

/** The keys of a map, or the indexes of a list. */
export function keysOf(value: Json | undefined): (string | number)[] {
  return Array.isArray(value) ? [...value.keys()] : Object.keys(objectAt(value));
}

/** An integer as the server reads it: exact within int64, a float beyond. */
export function fromInteger(value: bigint): number | bigint {
  const rounded = Number(value);
  return Number.isSafeInteger(rounded) || BigInt.asIntN(64, value) !== value ? rounded : value;
}

const LONG_INTEGER_HINT = /(?:^|[:,[])\s*-?\d{16}/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const INTEGER_MARK = "\u0000int64:";

export function parseJson(text: string): Json {
  if (!LONG_INTEGER_HINT.test(text)) return JSON.parse(text) as Json;
  // Node 20 gives a reviver no source text, so long integers cross the parser as marked strings.
  const marked = text.replace(STRING_OR_NUMBER, (token) =>
    /^-?\d{16,}$/.test(token) ? JSON.stringify(INTEGER_MARK + token) : token,
  );
  return JSON.parse(marked, (_key, value: unknown) =>
    typeof value === "string" && value.startsWith(INTEGER_MARK)
      ? fromInteger(BigInt(value.slice(INTEGER_MARK.length)))
      : value,
  ) as Json;
}

export function isJson(text: string): boolean {
  return tried((): unknown => JSON.parse(text)) !== undefined;
}

/** Undefined if the text is not JSON, or holds anything but an object. */
export function parseObject(text: string): JsonObject | undefined {
  const value = tried(() => parseJson(text));
  return isObject(value) ? value : undefined;
}

/** JSON that also reads back unchanged as YAML, which is how the server reads an apply body. */
export function stringifyJson(value: Json, indent?: number): string {
  return JSON.stringify(
    value,
    (_key, item: unknown) => (typeof item === "bigint" ? INTEGER_MARK + String(item) : item),
    indent,
  )
    .replace(/"\\u0000int64:(-?\d+)"/g, "$1")
    .replace(/[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g, unicodeEscape);
}

export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** In a kubeconfig, in settings and in the environment, an empty text counts as not set. */
export function nonEmpty(text: string | undefined): string | undefined {
  return text === "" ? undefined : text;
}

export function textAt(value: Json | undefined, ...pointer: Pointer): string | undefined {
  return nonEmpty(stringAt(value, ...pointer));
}
