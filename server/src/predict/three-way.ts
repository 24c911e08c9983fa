import { differences, type Difference } from "../fields/differences";
import {
  arrayAt,
  dig,
  field,
  isObject,
  objectAt,
  setField,
  stringifyJson,
  type Json,
  type JsonObject,
  type Pointer,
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

/**
 * Where kubectl may send a patch that the server refuses: it puts back a list item that someone deleted, and the
 * instructions for what the file has dropped inside that item since the last apply stay in it as unknown fields.
 */
export function restoredItemWithDrops({ original, written, live }: Sides, type: MergeType): Pointer | undefined {
  const key = hasPatchStrategy(type.schema, "merge") ? patchMergeKey(type.schema) : undefined;
  const keys = isObject(written) ? Object.keys(written) : key === undefined ? [] : [...arrayAt(written).keys()];
  for (const at of keys) {
    const child = dig(written, at) ?? null;
    const counterpart = (side: Json | undefined): Json | undefined =>
      typeof at === "string"
        ? field(side, at)
        : arrayAt(side).find((item) => field(item, key ?? "") === field(child, key ?? ""));
    const sides = { original: counterpart(original), written: child, live: counterpart(live) };
    if (sides.original === undefined) continue;
    const leavesInstruction = ({ pointer, left, right }: Difference): boolean =>
      left !== undefined &&
      (pointer.some((step) => typeof step === "number") ||
        (right === undefined && hasPatchStrategy(type.schema, "retainKeys")));
    if (
      typeof at === "number" &&
      sides.live === undefined &&
      differences(sides.original, child).some(leavesInstruction)
    )
      return [at];
    const below = restoredItemWithDrops(
      sides,
      (typeof at === "string" ? typeOfKey(type, at) : type.list?.items) ?? FREE_FORM,
    );
    if (below) return [at, ...below];
  }
  return undefined;
}
