import { arrayAt, dig, objectAt, type Json, type JsonObject, type Pointer } from "./json";

/** Without a value, it removes the field. */
export function setField(object: JsonObject, key: string, value: Json | undefined): void {
  if (value === undefined) Reflect.deleteProperty(object, key);
  else if (key !== "__proto__") object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

/** A copy of the map with each value replaced. A key whose value becomes undefined is left out. */
export function mapValues(object: JsonObject, change: (value: Json, key: string) => Json | undefined): JsonObject {
  const copy: JsonObject = {};
  for (const [key, value] of Object.entries(object)) setField(copy, key, change(value, key));
  return copy;
}

export function withoutUnset(fields: Readonly<Record<string, Json | undefined>>): JsonObject {
  return mapValues(fields as JsonObject, (value) => value);
}

/** A copy with the value at `pointer` replaced, or removed if `value` is undefined. Missing maps are created. */
export function withValue(root: JsonObject, pointer: Pointer, value: Json | undefined): JsonObject {
  if (value === undefined && dig(root, ...pointer) === undefined) return root;
  return replaceBelow(root, pointer, value) as JsonObject;
}

/** What to remove along with a field: the topmost parent that it would leave empty, since `{}` is a claim. */
export function removalRoot(root: Json, pointer: Pointer): Pointer {
  const parent = pointer.slice(0, -1);
  const holder = dig(root, ...parent);
  const isAlone = typeof holder === "object" && holder !== null && Object.keys(holder).length === 1;
  return isAlone && parent.length > 0 ? removalRoot(root, parent) : pointer;
}

export function withoutField(root: JsonObject, pointer: Pointer): JsonObject {
  return withValue(root, removalRoot(root, pointer), undefined);
}

function replaceBelow(current: Json | undefined, [key, ...rest]: Pointer, value: Json | undefined): Json | undefined {
  if (key === undefined) return value;
  const child = replaceBelow(dig(current, key), rest, value);
  if (typeof key === "number") return arrayAt(current).toSpliced(key, 1, ...(child === undefined ? [] : [child]));
  const copy = { ...objectAt(current) };
  setField(copy, key, child);
  return copy;
}
