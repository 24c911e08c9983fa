// A list that is owned as a whole, a JSON text and a configuration file are each one value, however much they hold.

import { equal, field, isJson, isObject, parseJson, stringifyJson, type Json } from "../../base/json";

/** One thing that a change does inside such a value. */
export interface InnerChange {
  /** Where it is below the field, such as `[0].verbs`. */
  readonly at: string;
  readonly before: Json;
  /** Undefined if it goes. */
  readonly after: Json | undefined;
}

/** What goes from inside the value, and what is replaced there. Nothing for a plain value. */
export function innerChanges(before: Json | undefined, after: Json | undefined): InnerChange[] {
  const [old, now] = [before, after].map(opened);
  if (typeof old !== "object" || old === null) return [];
  return changesIn(old, now ?? (Array.isArray(old) ? [] : {}), "");
}

function opened(value: Json | undefined): Json | undefined {
  if (typeof value !== "string") return value;
  if (/^\s*[[{]/.test(value) && isJson(value)) return parseJson(value);
  return value.trimEnd().includes("\n") ? value.split("\n").filter((line) => line.trim() !== "") : value;
}

function changesIn(before: Json, after: Json | undefined, at: string): InnerChange[] {
  if (equal(before, after)) return [];
  if (isObject(before) && isObject(after))
    return Object.entries(before).flatMap(([key, value]) => changesIn(value, field(after, key), `${at}.${key}`));
  if (!Array.isArray(before) || !Array.isArray(after)) return [{ at, before, after }];
  const [oldTexts, newTexts] = [before, after].map((items) => new Set(items.map((item) => stringifyJson(item))));
  const added = after.filter((item) => !oldTexts?.has(stringifyJson(item)));
  return before.flatMap((item, index) => {
    if (newTexts?.has(stringifyJson(item))) return [];
    const heir = added.findIndex((other) => isEditOf(item, other));
    return heir < 0
      ? [{ at, before: item, after: undefined }]
      : changesIn(item, added.splice(heir, 1)[0], `${at}[${index}]`);
  });
}

/** Whether a new item of a list is this one edited, rather than another in its place. */
function isEditOf(item: Json, other: Json): boolean {
  if (typeof item === "string" && typeof other === "string")
    return /[:=]/.test(item) && item.split(/[:=]/)[0] === other.split(/[:=]/)[0];
  if (!isObject(item) || !isObject(other)) return false;
  const key = ["name", "host", "path", "key"].find((name) => name in item);
  if (key !== undefined) return equal(item[key], other[key]);
  return Object.keys(item).filter((name) => !equal(item[name], other[name])).length <= 1;
}
