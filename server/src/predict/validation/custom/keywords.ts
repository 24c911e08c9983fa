// The keywords of a CRD's schema that judge one value.
import {
  arrayAt,
  dig,
  equal,
  isObject,
  keysOf,
  objectAt,
  stringAt,
  stringifyJson,
  stringsAt,
  type Json,
  type JsonObject,
} from "../../../base/json";
import { shortListOf, showValue } from "../../../base/wording";
import { isBase64, isCidr, isIpv4, isIpv6 } from "../formats";
import type { Reason } from "../violation";
import { searchFor } from "./libraries";

/** `key` is set where the fault lies in a field that the value lacks. */
export interface Breach {
  readonly reason: Reason;
  readonly detail: string;
  readonly key?: string;
  readonly doubt?: string;
}

const TYPES: Readonly<Partial<Record<string, (value: Json) => boolean>>> = {
  array: Array.isArray,
  boolean: (value) => typeof value === "boolean",
  integer: (value) => typeof value === "bigint" || Number.isInteger(value),
  number: (value) => typeof value === "bigint" || typeof value === "number",
  object: isObject,
  string: (value) => typeof value === "string",
};

const matching =
  (pattern: RegExp) =>
  (text: string): boolean =>
    pattern.test(text);

/** Each accepts at least what the server does. Other formats are not checked. */
const FORMATS: Readonly<Partial<Record<string, (text: string) => boolean>>> = {
  byte: isBase64,
  cidr: isCidr,
  date: matching(/^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])$/),
  "date-time": matching(
    /^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])t([01]\d|2[0-3]):[0-5]\d:[0-5]\d(.\d+)?(z|[+-]\d\d:\d\d)(t|$)/i,
  ),
  duration: matching(/^[+-]?0$|\d\.?\s*[a-zµμ]/i),
  email: matching(/.@./),
  hostname: matching(/^[^\s_/:@*]{1,255}$/),
  ipv4: (text) => isIpv4(text) || (isIpv6(text) && text.includes(".")),
  ipv6: isIpv6,
  uri: matching(/^([a-z][a-z\d+.-]*:|\/|\*$)/i),
  uuid: matching(/^[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}$/i),
};

/** For each pair of bounds: its keywords after `min` and `max`, what it counts, and the server's word for too much. */
const SIZES = [
  {
    keyword: "Length",
    unit: "characters",
    excess: "Too long",
    sizeOf: (value: Json) => (typeof value === "string" ? Array.from(value).length : NaN),
  },
  {
    keyword: "Items",
    unit: "items",
    excess: "Too many",
    sizeOf: (value: Json) => (Array.isArray(value) ? value.length : NaN),
  },
  {
    keyword: "Properties",
    unit: "fields",
    excess: "Too many",
    sizeOf: (value: Json) => (isObject(value) ? Object.keys(value).length : NaN),
  },
] as const;

const invalid = (detail: string): Breach => ({ reason: "Invalid value", detail });

export function breachesOf(value: Json, schema: JsonObject): Breach[] {
  const types =
    schema["x-kubernetes-int-or-string"] === true ? ["integer", "string"] : stringsAt([schema.type ?? null]);
  const fitsType = value === null ? schema.nullable === true : types.some((type) => TYPES[type]?.(value) ?? true);
  if (types.length > 0 && !fitsType) return [invalid(`must be of the type ${types.join(" or ")}`)];
  if (value === null) return [];
  const allowed = arrayAt(schema, "enum");
  const isListed = allowed.length === 0 || allowed.some((one) => equal(one, value));
  const missing = isObject(value) ? stringsAt(schema, "required").filter((key) => !Object.hasOwn(value, key)) : [];
  return [
    ...(isListed
      ? []
      : [
          {
            reason: "Unsupported value",
            detail: `supported values: ${shortListOf(
              allowed.map((one) => stringifyJson(one)),
              12,
            )}`,
          } as const,
        ]),
    ...missing.map((key): Breach => ({ reason: "Required value", detail: "", key })),
    ...sizeBreaches(value, schema),
    ...(typeof value === "string" ? textBreaches(value, schema) : []),
    ...(typeof value === "number" || typeof value === "bigint" ? numberBreaches(value, schema) : []),
    ...combinedBreaches(value, schema),
  ];
}

function sizeBreaches(value: Json, schema: JsonObject): Breach[] {
  return SIZES.flatMap(({ keyword, unit, excess, sizeOf }): Breach[] => {
    const [least, most] = [Number(schema[`min${keyword}`]), Number(schema[`max${keyword}`])];
    if (most >= 0 && sizeOf(value) > most) return [{ reason: excess, detail: `may have at most ${most} ${unit}` }];
    return least > 0 && sizeOf(value) < least ? [invalid(`must have at least ${least} ${unit}`)] : [];
  });
}

function textBreaches(text: string, schema: JsonObject): Breach[] {
  const [pattern, format = ""] = [stringAt(schema, "pattern"), stringAt(schema, "format")];
  if (Object.hasOwn(FORMATS, format) && FORMATS[format]?.(text) === false)
    return [invalid(`must have the format ${format}`)];
  const matches = !pattern || searchFor(pattern, text)?.find();
  const doubt = matches === undefined ? "Fieldwise cannot run this pattern" : undefined;
  return matches ? [] : [{ ...invalid(`must match ${pattern}`), doubt }];
}

function numberBreaches(value: number | bigint, schema: JsonObject): Breach[] {
  const [least, most, factor] = [Number(schema.minimum), Number(schema.maximum), Number(schema.multipleOf)];
  const amount = Number(value);
  if (schema.exclusiveMinimum ? amount <= least : amount < least)
    return [invalid(`must be ${schema.exclusiveMinimum ? "above" : "at least"} ${least}`)];
  if (schema.exclusiveMaximum ? amount >= most : amount > most)
    return [invalid(`must be ${schema.exclusiveMaximum ? "below" : "at most"} ${most}`)];
  const isExact = Number.isSafeInteger(amount) && Number.isInteger(factor) && factor > 0;
  return isExact && amount % factor !== 0 ? [invalid(`must be a multiple of ${factor}`)] : [];
}

/** What a part of `allOf`, `anyOf`, `oneOf` or `not` finds in the value and below it. */
function breachesBelow(value: Json, schema: Json): Breach[] {
  const below = keysOf(value).flatMap((key) => {
    const inner = typeof key === "number" ? dig(schema, "items") : dig(schema, "properties", key);
    const found = isObject(inner) ? breachesBelow(dig(value, key) ?? null, inner) : [];
    return found.map((breach) => ({
      ...breach,
      key: undefined,
      detail: `${key}: ${[breach.key, breach.detail || "is missing"].join(" ").trim()}`,
    }));
  });
  return [...breachesOf(value, objectAt(schema)), ...below];
}

function combinedBreaches(value: Json, schema: JsonObject): Breach[] {
  const judge = (keyword: string, parts: Json[], isMet: (fitting: number) => boolean, detail: string): Breach[] => {
    const results = parts.map((part) => breachesBelow(value, part));
    const doubt = results.flat().find((breach) => breach.doubt)?.doubt;
    if (parts.length === 0 || (!doubt && isMet(results.filter(({ length }) => length === 0).length))) return [];
    return [{ ...invalid(`${detail} the schema's ${keyword}: ${showValue(parts, false, 120)}`), doubt }];
  };
  return [
    ...arrayAt(schema, "allOf").flatMap((part) => breachesBelow(value, part)),
    ...judge("anyOf", arrayAt(schema, "anyOf"), (fitting) => fitting > 0, "must fit a part of"),
    ...judge("oneOf", arrayAt(schema, "oneOf"), (fitting) => fitting === 1, "must fit exactly one part of"),
    ...judge("not", isObject(schema.not) ? [schema.not] : [], (fitting) => fitting === 0, "must not fit"),
  ];
}
