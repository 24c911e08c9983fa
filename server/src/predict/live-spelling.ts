import { field, isObject, type Json, type JsonObject } from "../base/json";
import { mapValues } from "../base/json-edits";
import { FREE_FORM, typeOfKey, type MergeType } from "../fields/merge-type";
import { isGranular, itemStep, valueAt } from "../fields/typed-value";
import type { ApplyTarget } from "./prediction";
import { storesAs } from "./stored/stored-form";

/**
 * The manifest with the live value wherever the server would store its own as that, after defaults and respelling.
 * A deployer that always forces replaces nobody's value there, although the two differ as they are sent.
 */
export function withLiveSpelling(manifest: JsonObject, { schema, live: deployed }: ApplyTarget): JsonObject {
  const respell = (value: Json, live: Json | undefined, type: MergeType): Json => {
    if (live === undefined) return value;
    if (!isGranular(value, type)) return storesAs(value, live, type, schema.custom) ? live : value;
    const { list } = type;
    if (Array.isArray(value) && list)
      return value.map((item) => respell(item, valueAt(live, type, [itemStep(item, list)]), list.items));
    if (!isObject(value)) return value;
    return mapValues(value, (child, key) => respell(child, field(live, key), typeOfKey(type, key) ?? FREE_FORM));
  };
  return respell(manifest, deployed, schema.type) as JsonObject;
}
