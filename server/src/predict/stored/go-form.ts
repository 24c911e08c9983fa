// A built-in kind passes through Go types: zero values go, defaults come, and quantities get their usual spelling.
import { equal, field, isObject, stringAt, type Json, type JsonObject } from "../../base/json";
import { mapValues, setField } from "../../base/json-edits";
import { perObject } from "../../base/memo";
import { isZero } from "../../base/zero-values";
import { defaultOf, FREE_FORM, typeOfKey, type MergeType } from "../../fields/merge-type";
import { canonicalQuantity, nanoUnits, WHOLE } from "../../fields/quantity";
import { DEFAULTS } from "./defaults";
import { counterpartOf, listOrLive, mapOrLive } from "./parts";
import { REWRITES } from "./rewrites";
import { countsAsUnset } from "./zero-fields";

/** `place` is the field that holds the value, as `Type.field`. */
export function goForm(value: Json, live: Json | undefined, type: MergeType, place = ""): Json {
  if (value === live) return value;
  if (value === null) return zeroOf(type, live);
  if (type.isQuantity) return storedQuantity(value, live, place === "");
  // A decoder of base64 passes over line breaks.
  if (typeof value === "string" && type.schema.format === "byte") return value.replace(/[\r\n]/g, "");
  if (Array.isArray(value) && type.schema.type === "array") {
    const items = type.list?.items ?? FREE_FORM;
    return listOrLive(
      value.map((item, index) => goForm(item, counterpartOf(item, index, live, type), items, place)),
      live,
    );
  }
  if (isObject(value) && type.map?.declaredNames.length)
    return structForm(value, isObject(live) ? live : undefined, type, place);
  if (isObject(value) && isObject(type.schema.additionalProperties))
    return mapOrLive(
      mapValues(value, (entry, key) => goForm(entry, field(live, key), typeOfKey(type, key) ?? FREE_FORM)),
      live,
    );
  return live !== undefined && equal(value, live) ? live : value;
}

/** What `null` becomes in a list or map, from which it cannot be left out. */
function zeroOf(type: MergeType, live: Json | undefined): Json {
  if (type.isQuantity) return "0";
  if (type.scalar === "string" || type.scalar === "number") return type.scalar === "string" ? "" : 0;
  return type.map?.declaredNames.length ? goForm({}, live, type) : null;
}

const MILLI = WHOLE / 1000n;

/** A map of resources, such as `limits`, counts in thousandths. */
function storedQuantity(value: Json, live: Json | undefined, isInMap: boolean): Json {
  const amount = nanoUnits(value);
  if (amount === undefined) return value;
  const stored = canonicalQuantity(isInMap && amount > 0n && amount % MILLI !== 0n ? `${amount / MILLI + 1n}m` : value);
  return live !== undefined && canonicalQuantity(live) === stored ? live : stored;
}

/** A schema gives a default, usually the zero value, to each field that Go always writes. */
const publishedDefaults = perObject((type: MergeType): JsonObject => {
  const published: JsonObject = {};
  for (const name of type.map?.declaredNames ?? []) {
    const child = type.map?.declared(name);
    // Older servers publish `{}` as the default of a time or a quantity.
    if (!isObject(defaultOf(child)) || child?.schema.type === "object") setField(published, name, defaultOf(child));
  }
  return published;
});

function defaultsOf(struct: JsonObject, type: MergeType, place: string): Readonly<Record<string, Json | undefined>> {
  const tables = [DEFAULTS[type.goType ?? ""], DEFAULTS[place]];
  const [ofType, ofPlace] = tables.map((table) => (typeof table === "function" ? table(struct) : table));
  return ofType || ofPlace ? { ...publishedDefaults(type), ...ofType, ...ofPlace } : publishedDefaults(type);
}

function structForm(written: JsonObject, live: JsonObject | undefined, type: MergeType, place: string): JsonObject {
  const isUnset = (name: string, value: Json): boolean =>
    type.goType === undefined
      ? isZero(value) && !isObject(value) && (value === null || field(live, name) === undefined)
      : countsAsUnset(type, name, value) ||
        (!isObject(value) && isZero(value) && value === field(publishedDefaults(type), name));
  const filled = mapValues(written, (value, name) => (isUnset(name, value) ? undefined : value));
  const [defaults, defaultsOfLive] = [defaultsOf(filled, type, place), live && defaultsOf(live, type, place)];
  for (const name in defaults) {
    // If the live value lacks a default, this server does not have it yet, or has it behind a feature gate.
    const isForeign = defaultsOfLive?.[name] !== undefined && field(live, name) === undefined;
    if (!(name in filled) && !isForeign && type.map?.declared(name)) setField(filled, name, defaults[name]);
  }
  const rewritten = (REWRITES[place] ?? REWRITES[type.goType ?? ""])?.(filled, live) ?? filled;
  const stored = mapValues(rewritten, (value, name) => {
    const old = field(live, name);
    if (value === old) return value;
    if (rewritten !== filled && countsAsUnset(type, name, value) && !(name in defaults)) return undefined;
    const child = typeOfKey(type, name) ?? FREE_FORM;
    // A CRD's `items` and `additionalProperties` hold a schema again, which their own type does not say.
    const isSchema = isObject(value) && /^JSONSchemaPropsOr(Array|Bool)$/.test(child.goType ?? "");
    return goForm(value, old, isSchema ? type : child, `${type.goType ?? ""}.${name}`);
  });
  for (const name in live) {
    const old = live[name] ?? null;
    if (!(name in stored) && (isUnset(name, old) || isDescribedDefault(old, type, name))) setField(stored, name, old);
  }
  return mapOrLive(stored, live);
}

/** The Go types of an extension API server are not known, but their descriptions name most defaults. */
function isDescribedDefault(value: Json, struct: MergeType, name: string): boolean {
  const type = struct.goType === undefined ? struct.map?.declared(name) : undefined;
  if (!type) return false;
  if (isObject(value)) return Object.entries(value).every(([key, child]) => isDescribedDefault(child, type, key));
  const words = (stringAt(type.schema, "description") ?? "").split(/[\s"'`,;()]+|\.(?:\s|$)/);
  return typeof value !== "object" && words.includes(String(value));
}
