import { isEmptyCollection, isObject, objectAt, setField, type Json, type JsonObject } from "../../base/json";
import { shortListOf } from "../../base/wording";
import { HIDDEN_KEY, isMalformedKey } from "../../fields/secret";
import { regionsOf, type SourceFile } from "../source-file";

/** The keys that lead to a value. A list is one value, since Helm replaces it whole. */
export type ValueKeys = readonly string[];

export function valueLeaves(value: Json, keys: ValueKeys = []): ValueKeys[] {
  if (!isObject(value) || (isEmptyCollection(value) && keys.length > 0)) return [keys];
  return Object.entries(value).flatMap(([key, child]) => valueLeaves(child, [...keys, key]));
}

/** Merges values files as Helm does: maps by key, and anything else by taking the later one. */
export function mergeValues(layers: readonly JsonObject[]): JsonObject {
  const merged: JsonObject = {};
  for (const [key, value] of layers.flatMap((layer) => Object.entries(layer)))
    setField(merged, key, isObject(value) ? mergeValues([objectAt(merged, key), value]) : value);
  return merged;
}

export function valuesIn(file: SourceFile): JsonObject {
  return mergeValues(regionsOf(file).map(({ root }) => objectAt(root.value)));
}

const MAX_NAMED_KEYS = 4;

/** A few of the keys, for a message. A key and its value may have been read as one, as in `{password:value}`. */
export function spellKeys(leaves: readonly ValueKeys[]): string {
  const named = leaves.map((keys) => keys.map((key) => (isMalformedKey(key) ? HIDDEN_KEY : key)).join("."));
  return shortListOf(named, MAX_NAMED_KEYS);
}
