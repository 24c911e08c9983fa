// A stored form shares every part that does not change with the live value. Later steps skip those parts by identity.
import { isSameList } from "../../base/groups";
import { field, isObject, type Json, type JsonObject } from "../../base/json";
import type { MergeType } from "../../fields/merge-type";
import { stepId } from "../../fields/path";
import { itemStep, partsOf } from "../../fields/typed-value";

/** The live item that an item replaces: the one with its key, or in an atomic list the one in its place. */
export function counterpartOf(item: Json, index: number, live: Json | undefined, type: MergeType): Json | undefined {
  const { list } = type;
  if (!Array.isArray(live) || !list) return undefined;
  const inPlace = live[index];
  if (inPlace === item || list.relation === "atomic") return inPlace;
  const id = stepId(itemStep(item, list));
  return inPlace !== undefined && stepId(itemStep(inPlace, list)) === id ? inPlace : partsOf(live, type).get(id)?.value;
}

export function listOrLive(items: Json[], live: Json | undefined): Json[] {
  return Array.isArray(live) && isSameList(items, live) ? live : items;
}

export function mapOrLive(map: JsonObject, live: Json | undefined): JsonObject {
  if (!isObject(live)) return map;
  const keys = Object.keys(map);
  return keys.length === Object.keys(live).length && keys.every((key) => map[key] === field(live, key)) ? live : map;
}
