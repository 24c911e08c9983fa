// An opaque value comes from a Secret or is encrypted, so Fieldwise does not know it. A stand-in marks its place.
import { field, isObject, stringAt, type Json, type JsonObject, type Pointer } from "../base/json";
import { mapValues, setField } from "../base/json-edits";
import { HIDDEN } from "../base/wording";
import { FREE_FORM, typeOfKey, type MergeType } from "./merge-type";

/** It is valid as a name, as a label and as base64, so that any program can carry it. */
export const OPAQUE = "fieldwiseopaque0";

export function isOpaqueText(value: Json | undefined): value is string {
  return typeof value === "string" && value.includes(OPAQUE);
}

export function isCiphertext(value: Json | undefined): boolean {
  return typeof value === "string" && value.startsWith("ENC[AES256_GCM,");
}

/** Whether SOPS has encrypted the object. */
export function isEncrypted(object: JsonObject): boolean {
  return stringAt(object, "sops", "mac") !== undefined;
}

/** A text for the user, with a mark where the opaque parts are. */
export function showOpaque(text: string): string {
  return text.replaceAll(OPAQUE, "*");
}

/** Whether some opaque values would turn the pattern into the text. */
export function fitsOpaque(pattern: string, text: string): boolean {
  const [first = "", ...rest] = pattern.split(OPAQUE);
  const last = rest.pop();
  if (last === undefined) return pattern === text;
  let from = text.startsWith(first) ? first.length : Infinity;
  for (const part of rest) from = text.includes(part, from) ? text.indexOf(part, from) + part.length : Infinity;
  return text.length - last.length >= from && text.endsWith(last);
}

/** The same value with each string replaced. */
export function mapTexts(value: Json, change: (text: string, pointer: Pointer) => Json, pointer: Pointer = []): Json {
  if (typeof value === "string") return change(value, pointer);
  if (Array.isArray(value)) return value.map((item, index) => mapTexts(item, change, [...pointer, index]));
  return isObject(value) ? mapValues(value, (child, key) => mapTexts(child, change, [...pointer, key])) : value;
}

export interface Filled {
  readonly value: JsonObject;
  /** Where the opaque values stand in it. */
  readonly pointers: readonly Pointer[];
}

/** Gives each opaque value the one that is deployed, as long as the known text around it agrees with that. */
export function fillOpaque(object: JsonObject, deployed: Json | undefined, rootType: MergeType = FREE_FORM): Filled {
  const pointers: Pointer[] = [];
  const fill = (value: Json, live: Json | undefined, type: MergeType, pointer: Pointer): Json => {
    if (Array.isArray(value)) {
      const items = type.list?.items ?? FREE_FORM;
      return value.map((item, index) => fill(item, sameItemIn(live, item, index), items, [...pointer, index]));
    }
    if (isObject(value)) {
      const filled: JsonObject = {};
      for (const [written, child] of Object.entries(value)) {
        const key = sameKeyIn(live, written);
        if (isOpaqueText(written)) pointers.push([...pointer, key]);
        setField(filled, key, fill(child, field(live, key), typeOfKey(type, key) ?? FREE_FORM, [...pointer, key]));
      }
      return filled;
    }
    if (!isOpaqueText(value)) return value;
    pointers.push(pointer);
    if (value === OPAQUE) return live ?? standInOf(type);
    return typeof live === "string" && (live === HIDDEN || fitsOpaque(value, live)) ? live : value;
  };
  return { value: fill(object, deployed, rootType, []) as JsonObject, pointers };
}

function sameItemIn(list: Json | undefined, item: Json, index: number): Json | undefined {
  if (!Array.isArray(list)) return undefined;
  const name = stringAt(item, "name");
  const fits = (other: Json | undefined): boolean => fitsOpaque(name ?? "", stringAt(other, "name") ?? "");
  return name === undefined || fits(list[index]) ? list[index] : list.find(fits);
}

function sameKeyIn(live: Json | undefined, key: string): string {
  if (!isOpaqueText(key) || !isObject(live)) return key;
  return Object.keys(live).find((other) => fitsOpaque(key, other)) ?? key;
}

/** A value that the server would take for this field. */
function standInOf(type: MergeType): Json {
  if (type.scalar === "number" || type.isQuantity) return 1;
  if (type.scalar === "boolean") return false;
  if (type.scalar !== undefined) return OPAQUE;
  return type.list ? [] : {};
}
