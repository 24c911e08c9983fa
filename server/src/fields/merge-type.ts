import { arrayAt, dig, field, isObject, objectAt, stringAt, stringsAt, type Json, type JsonObject } from "../base/json";

export interface MapType {
  readonly atomic: boolean;
  /** The type of a declared field; undefined for any other key. */
  declared(name: string): MergeType | undefined;
  readonly declaredNames: readonly string[];
  /** The type of every undeclared key; undefined where those are refused. */
  readonly entries: MergeType | undefined;
}

export interface ListType {
  readonly relation: "atomic" | "set" | "keyed";
  readonly keys: readonly string[];
  readonly items: MergeType;
}

/** What a value may be and how it merges. Where several shapes are allowed, the value picks. */
export interface MergeType {
  readonly scalar?: "string" | "number" | "boolean" | "any";
  readonly list?: ListType;
  readonly map?: MapType;
  /** The OpenAPI schema behind this type, for the facts that merging does not need. */
  readonly schema: JsonObject;
  readonly isQuantity?: boolean;
  /** The name of the Go type, such as `Container`, where it is one of Kubernetes' own. */
  readonly goType?: string;
}

function openType(atomic: boolean): MergeType {
  const type: MergeType = {
    scalar: "any",
    schema: {},
    list: {
      relation: "atomic",
      keys: [],
      get items(): MergeType {
        return ANY_ATOMIC;
      },
    },
    map: {
      atomic,
      declared: () => undefined,
      declaredNames: [],
      get entries(): MergeType {
        return type;
      },
    },
  };
  return type;
}

export const ANY_ATOMIC: MergeType = openType(true);
export const FREE_FORM: MergeType = openType(false);

// Published as ordinary schemas, but the server treats these two by name.
const QUANTITY = "io.k8s.apimachinery.pkg.api.resource.Quantity";
const RAW_EXTENSION = "io.k8s.apimachinery.pkg.runtime.RawExtension";

export function referencedName(schema: Json | undefined): string | undefined {
  const all = arrayAt(schema, "allOf");
  const reference = stringAt(schema, "$ref") ?? (all.length === 1 ? stringAt(all[0], "$ref") : undefined);
  return reference?.slice(reference.lastIndexOf("/") + 1);
}

/** The merge type of `schema`. What lies below is resolved on first use, because schemas are recursive. */
export function mergeTypeOf(written: JsonObject, definitions: JsonObject, inheritsOpen = false): MergeType {
  const name = referencedName(written);
  if (name === QUANTITY) return { scalar: "any", schema: written, isQuantity: true };
  if (name === RAW_EXTENSION) return ANY_ATOMIC;
  // Extensions beside a reference win over the target's own.
  const schema = name === undefined ? written : { ...objectAt(definitions, name), ...written };
  const open = (inheritsOpen && name === undefined) || schema["x-kubernetes-preserve-unknown-fields"] === true;
  const resolve = (child: JsonObject): MergeType => mergeTypeOf(child, definitions, open);
  const goType = name?.startsWith("io.k8s.") ? name.slice(name.lastIndexOf(".") + 1) : undefined;
  switch (schema.type) {
    case "object":
      return { schema, goType, map: mapType(schema, open, resolve) };
    case "array":
      return { schema, list: listType(schema, resolve) };
    case "integer":
    case "number":
      return { schema, scalar: "number" };
    case "boolean":
      return { schema, scalar: "boolean" };
    case "string":
      return { schema, scalar: schema.format === undefined || schema.format === "byte" ? "string" : "any" };
    default:
      return { schema, goType, scalar: "any", list: listType(schema, resolve), map: mapType(schema, open, resolve) };
  }
}

type Resolve = (schema: JsonObject) => MergeType;

function mapType(schema: JsonObject, open: boolean, resolve: Resolve): MapType {
  const properties = objectAt(schema, "properties");
  const declaredNames = Object.keys(properties);
  const resolved = new Map<string, MergeType>();
  const extra = schema.additionalProperties;
  let entries: MergeType | undefined;
  return {
    atomic: schema["x-kubernetes-map-type"] === "atomic",
    declaredNames,
    declared(name: string): MergeType | undefined {
      let type = resolved.get(name);
      const property = type ? undefined : field(properties, name);
      if (isObject(property)) resolved.set(name, (type = resolve(property)));
      return type;
    },
    get entries(): MergeType | undefined {
      if (isObject(extra)) return (entries ??= resolve(extra));
      return (extra ?? (open || declaredNames.length === 0)) ? FREE_FORM : undefined;
    },
  };
}

function listType(schema: JsonObject, resolve: Resolve): ListType {
  let items: MergeType | undefined;
  return {
    ...listIdentity(schema),
    get items(): MergeType {
      return (items ??= isObject(schema.items) ? resolve(schema.items) : ANY_ATOMIC);
    },
  };
}

function listIdentity(schema: JsonObject): Pick<ListType, "relation" | "keys"> {
  const listType = schema["x-kubernetes-list-type"];
  if (listType === "map") return { relation: "keyed", keys: stringsAt(schema, "x-kubernetes-list-map-keys") };
  if (listType === "set") return { relation: "set", keys: [] };
  if (listType !== undefined || !hasPatchStrategy(schema, "merge")) return { relation: "atomic", keys: [] };
  const key = patchMergeKey(schema);
  return key === undefined ? { relation: "set", keys: [] } : { relation: "keyed", keys: [key] };
}

export function hasPatchStrategy(schema: JsonObject, strategy: "merge" | "retainKeys" | "replace"): boolean {
  return stringAt(schema, "x-kubernetes-patch-strategy")?.split(",").includes(strategy) ?? false;
}

export function patchMergeKey(schema: JsonObject): string | undefined {
  return stringAt(schema, "x-kubernetes-patch-merge-key");
}

export function typeOfKey(type: MergeType, key: string): MergeType | undefined {
  return type.map?.declared(key) ?? type.map?.entries;
}

export function defaultOf(type: MergeType | undefined): Json | undefined {
  return dig(type?.schema, "default");
}
