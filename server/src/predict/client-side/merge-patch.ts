import { equal, field, isObject, objectAt, type Json, type JsonObject } from "../../base/json";
import { mapValues, setField } from "../../base/json-edits";
import { isEmptyCollection } from "../../base/zero-values";

/** The value without the fields that are `null`, at any depth. A `null` item of a list stays. */
export function withoutNulls(value: Json): Json {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isObject(value)) return value;
  return mapValues(value, (child) => (child === null ? undefined : withoutNulls(child)));
}

/** kubectl reads every number as a float while it builds this kind of patch, which rounds very large integers. */
function withFloats(value: Json): Json {
  if (typeof value === "bigint") return Number(value);
  if (Array.isArray(value)) return value.map(withFloats);
  return isObject(value) ? mapValues(value, withFloats) : value;
}

/** What the file adds to the live object or changes in it. */
function changes(live: JsonObject, written: JsonObject): JsonObject {
  return mapValues(written, (value, key) => {
    const old = field(live, key);
    if (value === null || equal(old, value)) return undefined;
    const change = isObject(value) ? changes(objectAt(old), value) : withoutNulls(value);
    const isNewEmptyMap = isEmptyCollection(value) && !isObject(old);
    return !isObject(change) || !isEmptyCollection(change) || isNewEmptyMap ? change : undefined;
  });
}

/** What has left the file since the last apply, and what it has newly set to `null`. */
function deletions(original: JsonObject, written: JsonObject): JsonObject {
  return mapValues({ ...original, ...written }, (_either, key) => {
    const [old, value] = [field(original, key), field(written, key)];
    if (value === undefined || (value === null && old !== null)) return null;
    const inner = isObject(value) ? deletions(objectAt(old), value) : {};
    return isEmptyCollection(inner) ? undefined : inner;
  });
}

/** The JSON merge patch that kubectl sends for a custom resource. Lists are always replaced whole. */
export function threeWayMergePatch(original: JsonObject, written: JsonObject, live: JsonObject): JsonObject {
  const changed = changes(objectAt(withFloats(live)), objectAt(withFloats(written)));
  // The changes hold no `null`, so the deletions stay in the patch.
  return applyMergePatch(deletions(original, written), changed);
}

/** The JSON merge patch that turns one object into another. */
export function twoWayMergePatch(before: JsonObject, after: JsonObject): JsonObject {
  return mapValues({ ...before, ...after }, (_either, key) => {
    const [old, value] = [field(before, key), field(after, key)];
    if (equal(old, value)) return undefined;
    return isObject(old) && isObject(value) ? twoWayMergePatch(old, value) : (value ?? null);
  });
}

/** What the server makes of a JSON merge patch (RFC 7386). */
export function applyMergePatch(live: JsonObject, patch: JsonObject): JsonObject {
  const patched = { ...live };
  for (const [key, value] of Object.entries(patch))
    setField(patched, key, isObject(value) ? applyMergePatch(objectAt(live, key), value) : (value ?? undefined));
  return patched;
}
