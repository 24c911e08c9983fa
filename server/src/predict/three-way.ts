import {
  arrayAt,
  field,
  isObject,
  objectAt,
  setField,
  stringifyJson,
  type Json,
  type JsonObject,
} from "../fields/json";
import { FREE_FORM, hasPatchStrategy, patchMergeKey, typeOfKey, type MergeType } from "../fields/merge-type";
import { interleave } from "./merge";

/** The last-applied manifest, today's manifest and the live value, at one place. */
interface Sides {
  readonly original: Json | undefined;
  readonly written: Json;
  readonly live: Json | undefined;
}

/**
 * The object that kubectl's client-side patch produces. Built-in kinds get a strategic merge; a custom resource
 * gets a JSON merge patch, which is the same merge without a schema.
 */
export function threeWayMerge(sides: Sides, type: MergeType, custom: boolean): JsonObject {
  return mergeValue(sides, custom ? FREE_FORM : type, false) as JsonObject;
}

function mergeValue(sides: Sides, type: MergeType, inRetainingList: boolean): Json {
  const { original, written, live } = sides;
  if (isObject(written)) {
    if (hasPatchStrategy(type.schema, "replace")) return written;
    const retains = inRetainingList || hasPatchStrategy(type.schema, "retainKeys");
    return mergeMap(objectAt(original), written, objectAt(live), type, retains);
  }
  if (!Array.isArray(written) || !type.list || !hasPatchStrategy(type.schema, "merge")) return written;
  return mergeList(arrayAt(original), written, arrayAt(live), type.list.items, type.schema);
}

function mergeMap(
  original: JsonObject,
  written: JsonObject,
  live: JsonObject,
  type: MergeType,
  retains: boolean,
): JsonObject {
  const onlyWritten = retains && Object.values(written).some((value) => value !== null);
  const isDropped = (key: string): boolean =>
    field(written, key) === undefined && (onlyWritten || field(original, key) !== undefined);
  const merged: JsonObject = Object.fromEntries(Object.entries(live).filter(([key]) => !isDropped(key)));
  for (const [key, value] of Object.entries(written)) {
    const sides = { original: field(original, key), written: value, live: field(live, key) };
    if (value !== null) setField(merged, key, mergeValue(sides, typeOfKey(type, key) ?? FREE_FORM, false));
    // A JSON merge patch holds only the nulls that are new since the last apply.
    else if (type !== FREE_FORM || sides.original !== null) Reflect.deleteProperty(merged, key);
  }
  return merged;
}

function mergeList(original: Json[], written: Json[], live: Json[], items: MergeType, schema: JsonObject): Json[] {
  const key = patchMergeKey(schema);
  const idOf = (item: Json): string => stringifyJson(key === undefined ? item : (field(item, key) ?? null));
  const named = new Set(written.map(idOf));
  const dropped = new Set(original.map(idOf).filter((id) => !named.has(id)));
  const occurrences = new Map<string, number>();
  const remaining = live.filter((item) => !dropped.has(idOf(item)));
  // Items may share a merge key, such as one port number under two protocols. They pair up in order.
  const combine = (matches: readonly Json[], item: Json): Json => {
    const id = idOf(item);
    const nth = occurrences.get(id) ?? 0;
    occurrences.set(id, nth + 1);
    const sides = { original: original.filter((old) => idOf(old) === id)[nth], written: item, live: matches[nth] };
    return mergeValue(sides, items, hasPatchStrategy(schema, "retainKeys"));
  };
  const merged = interleave(remaining, written, idOf, combine);
  const unpaired = remaining.filter((item) => {
    const left = occurrences.get(idOf(item));
    if (left !== undefined) occurrences.set(idOf(item), left - 1);
    return left !== undefined && left <= 0;
  });
  return [...merged, ...unpaired];
}
