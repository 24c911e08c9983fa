import { equal, field, isObject, objectAt, stringAt, type Json, type JsonObject } from "../base/json";
import { setField, withValue } from "../base/json-edits";
import { isEmptyCollection, isZero } from "../base/zero-values";
import { defaultOf, FREE_FORM, typeOfKey, type MergeType } from "../fields/merge-type";
import { sameQuantity } from "../fields/quantity";
import { isSecretKind } from "../fields/secret";

/** Built-in kinds publish few defaults as data, but their descriptions name most of them. */
export function isKnownDefault(value: Json, type: MergeType, custom: boolean): boolean {
  if (equal(defaultOf(type), value)) return true;
  if (custom) return false;
  if (isObject(value))
    return Object.entries(value).every(([key, child]) =>
      isKnownDefault(child, typeOfKey(type, key) ?? FREE_FORM, custom),
    );
  if (typeof value === "object") return isEmptyCollection(value);
  const words = (stringAt(type.schema, "description") ?? "").split(/[\s"'`,;()]+|\.(?:\s|$)/);
  return words.includes(String(value));
}

/**
 * Whether the server would turn `sent` into `stored`: the same but for the spelling of quantities, omitted zero
 * values and known defaults. A plain write is compared after those steps; a server-side apply before them.
 */
export function storesAs(sent: Json | undefined, stored: Json | undefined, type: MergeType, custom: boolean): boolean {
  if (sent === undefined) return stored === undefined || isKnownDefault(stored, type, custom);
  // Go leaves out an empty map or list, but it stores an empty struct.
  const isStruct = isObject(sent) && (type.map?.declaredNames.length ?? 0) > 0;
  if (stored === undefined) return !custom && isZero(sent) && !isStruct;
  if (stored === null && !custom) return isZero(sent);
  if (Array.isArray(sent) && Array.isArray(stored)) {
    const items = type.list?.items ?? FREE_FORM;
    return sent.length === stored.length && sent.every((item, i) => storesAs(item, stored[i], items, custom));
  }
  if (isObject(sent) && isObject(stored)) {
    return Object.keys({ ...sent, ...stored }).every((key) => {
      const declared = type.map?.declared(key);
      const [a, b] = [field(sent, key), field(stored, key)];
      // Go writes this quantity also where it is not set.
      if (key === "divisor" && !custom && a === undefined && b === "0") return true;
      return (
        (declared !== undefined || (a !== undefined && b !== undefined)) &&
        storesAs(a, b, typeOfKey(type, key) ?? FREE_FORM, custom)
      );
    });
  }
  return equal(sent, stored) || (type.isQuantity === true && sameQuantity(sent, stored));
}

/** A custom resource gets its schema's defaults, which are published in full. */
export function withDefaults(value: Json, type: MergeType): Json {
  if (Array.isArray(value)) return value.map((item) => withDefaults(item, type.list?.items ?? FREE_FORM));
  if (!isObject(value)) return value;
  const filled: JsonObject = {};
  for (const key of new Set([...Object.keys(value), ...(type.map?.declaredNames ?? [])])) {
    const childType = typeOfKey(type, key) ?? FREE_FORM;
    const child = Object.hasOwn(value, key) ? value[key] : defaultOf(childType);
    // ObjectMeta is a Go type, whose published defaults are only zero values.
    if (child !== undefined) setField(filled, key, key === "metadata" ? child : withDefaults(child, childType));
  }
  return filled;
}

/** A Secret's `stringData` is never stored: its values go into `data`. */
export function withStringDataStored(object: JsonObject): JsonObject {
  if (!isSecretKind(object)) return object;
  return Object.entries(objectAt(object, "stringData")).reduce(
    (stored, [key, text]) => withValue(stored, ["data", key], Buffer.from(stringAt(text) ?? "").toString("base64")),
    withValue(object, ["stringData"], undefined),
  );
}
