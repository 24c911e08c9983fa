import {
  arrayAt,
  dig,
  equal,
  field,
  isObject,
  keysOf,
  stringifyJson,
  stringsAt,
  type Json,
  type JsonObject,
  type Pointer,
} from "../../../base/json";

/** A value of a custom resource, with its schema. */
export interface Place {
  readonly value: Json;
  /** The live value that the server pairs with it. An item of a list has one only if the list has keys. */
  readonly old: Json | undefined;
  readonly schema: JsonObject;
  readonly pointer: Pointer;
}

export function schemaBelow(schema: JsonObject, key: string | number): JsonObject | undefined {
  const below =
    typeof key === "number" ? schema.items : (dig(schema, "properties", key) ?? schema.additionalProperties);
  return isObject(below) ? below : undefined;
}

/** What tells an item of a set or of a keyed list from the others. */
export function itemId(item: Json, schema: JsonObject): string {
  const keys = stringsAt(schema, "x-kubernetes-list-map-keys");
  return stringifyJson(keys.length > 0 ? keys.map((key) => field(item, key) ?? null) : item);
}

/** The place and all below it that change. The server lets an unchanged value break a rule, which it calls ratcheting. */
export function changedPlaces(place: Place): Place[] {
  const { value, old, schema, pointer } = place;
  if (equal(value, old)) return [];
  const isKeyed = schema["x-kubernetes-list-type"] === "map";
  const oldItems = new Map(isKeyed ? arrayAt(old).map((item) => [itemId(item, schema), item]) : []);
  const below = keysOf(value).flatMap((key) => {
    const [child = null, inner] = [dig(value, key), schemaBelow(schema, key)];
    // A reference leads to the metadata, which has rules of its own.
    if (!inner || inner.$ref !== undefined) return [];
    const counterpart =
      typeof key === "string" ? field(old, key) : isKeyed ? oldItems.get(itemId(child, schema)) : undefined;
    return changedPlaces({ value: child, old: counterpart, schema: inner, pointer: [...pointer, key] });
  });
  return [place, ...below];
}
