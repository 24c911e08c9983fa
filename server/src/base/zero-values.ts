import { isObject, type Json } from "./json";

export function isEmptyCollection(value: Json | undefined): boolean {
  return Array.isArray(value) ? value.length === 0 : isObject(value) && Object.keys(value).length === 0;
}

/** Go leaves these out when it stores a built-in kind. */
export function isZero(value: Json | undefined): boolean {
  return value === null || value === false || value === 0 || value === "" || isEmptyCollection(value);
}
