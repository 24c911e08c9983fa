import { field, type Json } from "../../../base/json";

// The keys by which a strategic merge patch gives instructions. The last two are followed by the name of a list.
export const PATCH = "$patch";
export const RETAIN_KEYS = "$retainKeys";
export const SET_ORDER = "$setElementOrder/";
export const DELETE_FROM = "$deleteFromPrimitiveList/";

export function isDirective(key: string): boolean {
  return key === PATCH || key === RETAIN_KEYS || key.startsWith(SET_ORDER) || key.startsWith(DELETE_FROM);
}

export function isDeletion(item: Json): boolean {
  return field(item, PATCH) === "delete";
}
