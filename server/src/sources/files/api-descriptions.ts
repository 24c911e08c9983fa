import { LRUCache } from "lru-cache";
import { tried } from "../../base/errors";
import type { Files } from "../../system/files";

const DESCRIPTION_KEYS = ["openapi", "swagger", "$schema", "definitions"];
const IS_JSON = /^\s*\{\s*"/;
const OBJECT_KEYS = ["apiVersion", "kind"];

/** An OpenAPI document or a JSON schema speaks of apiVersion throughout, and would take seconds to read with positions. */
export function describesApi(text: string): boolean {
  // Most of them never give apiVersion a value, which is quicker to see than their keys.
  if (IS_JSON.test(text) && !/"apiVersion"\s*:\s*"/.test(text))
    return /"(openapi|swagger|\$schema)"\s*:\s*"|"definitions"\s*:/.test(text);
  const keys = topKeysOf(text);
  return keys.some((key) => DESCRIPTION_KEYS.includes(key)) && !keys.some((key) => OBJECT_KEYS.includes(key));
}

const LARGE_BYTES = 100_000;
/** By path and stamp. */
const largeDescriptions = new LRUCache<string, true>({ max: 1000 });

/** The text of a file, or none for a large description. Several searches meet that, and only the first decodes it. */
export function readUnlessDescription(disk: Files, path: string): string {
  const { size = 0, stamp = "" } = disk.stat(path) ?? {};
  const key = `${path} ${stamp}`;
  if (largeDescriptions.has(key)) return "";
  const text = disk.read(path);
  if (size < LARGE_BYTES || !describesApi(text)) return text;
  largeDescriptions.set(key, true);
  return "";
}

/** None for a text with several documents. */
function topKeysOf(text: string): string[] {
  if (IS_JSON.test(text)) return Object.keys(tried(() => JSON.parse(text) as object) ?? {});
  return text.includes("\n---") ? [] : Array.from(text.matchAll(/^["']?([\w$]+)/gm), ([, key = ""]) => key);
}
