import { field, isObject, type Json } from "../../base/json";
import { mapValues, setField } from "../../base/json-edits";
import { defaultOf, FREE_FORM, typeOfKey, type MergeType } from "../../fields/merge-type";
import { goForm } from "./go-form";
import { counterpartOf, listOrLive, mapOrLive } from "./parts";

/**
 * A custom resource loses the fields that its schema does not have, and gets the schema's defaults.
 * A plain write also loses each `null` that is not allowed. A server-side apply keeps it, and is then refused.
 */
export function customForm(value: Json, live: Json | undefined, type: MergeType, keepsNulls: boolean): Json {
  if (value === live) return value;
  const fallback = defaultOf(type);
  if (isForbiddenNull(value, type) && fallback !== undefined) return customForm(fallback, live, type, keepsNulls);
  if (isObject(value) && type.goType === "ObjectMeta") return goForm(value, live, type);
  if (Array.isArray(value)) {
    const items = type.list?.items ?? FREE_FORM;
    const stored = value.map((item, index) =>
      customForm(item, counterpartOf(item, index, live, type), items, keepsNulls),
    );
    return listOrLive(stored, live);
  }
  if (!isObject(value)) return value;
  const filled = { ...value };
  for (const name of type.map?.declaredNames ?? [])
    if (!Object.hasOwn(filled, name)) setField(filled, name, defaultOf(type.map?.declared(name)));
  const stored = mapValues(filled, (written, name) => {
    const childType = typeOfKey(type, name);
    const child = childType && customForm(written, field(live, name), childType, keepsNulls);
    return childType && !keepsNulls && isForbiddenNull(child, childType) ? undefined : child;
  });
  return mapOrLive(stored, live);
}

function isForbiddenNull(value: Json | undefined, { schema }: MergeType): boolean {
  return value === null && schema.nullable !== true && Object.keys(schema).length > 0;
}
