import { arrayAt, field, isObject, objectAt, stringAt, type Json, type JsonObject } from "../base/json";
import { mapValues } from "../base/json-edits";
import { splitApiVersion } from "./identity";
import { mergeTypeOf, referencedName, type MergeType } from "./merge-type";

export interface KindSchema {
  readonly type: MergeType;
  /** A custom resource stores what it is given; a built-in kind passes through Go types. */
  readonly custom: boolean;
}

/** The name under which the server publishes a CRD's schema. Built-in kinds go by their Go package instead. */
function customName(apiVersion: string, kind: string): string {
  const { group, version } = splitApiVersion(apiVersion);
  return [...group.split(".").reverse(), version, kind].join(".");
}

function definitionName(definitions: JsonObject, apiVersion: string, kind: string): string | undefined {
  const { group, version } = splitApiVersion(apiVersion);
  return Object.keys(definitions).find((name) =>
    arrayAt(definitions, name, "x-kubernetes-group-version-kind").some(
      (gvk) => field(gvk, "kind") === kind && field(gvk, "group") === group && field(gvk, "version") === version,
    ),
  );
}

export function kindSchemaOf(definitions: JsonObject, apiVersion: string, kind: string): KindSchema | undefined {
  const name = definitionName(definitions, apiVersion, kind);
  if (name === undefined) return undefined;
  const custom = name === customName(apiVersion, kind);
  return { type: mergeTypeOf(custom ? objectAt(definitions, name) : { $ref: name }, definitions), custom };
}

/** Applies `change` to each schema directly below `schema`. */
function mapSubschemas(schema: JsonObject, change: (child: JsonObject) => JsonObject): JsonObject {
  const copy = { ...schema };
  for (const key of ["items", "additionalProperties"]) {
    const child = schema[key];
    if (isObject(child)) copy[key] = change(child);
  }
  if (isObject(schema.properties)) copy.properties = mapValues(schema.properties, (child) => change(objectAt(child)));
  return copy;
}

const KEPT_KEYWORDS = new Set([
  ...`type format default nullable properties additionalProperties items required enum pattern minLength maxLength minimum
    maximum exclusiveMinimum exclusiveMaximum multipleOf minItems maxItems minProperties maxProperties allOf anyOf oneOf
    not`.split(/\s+/),
  ...`list-type list-map-keys map-type patch-strategy patch-merge-key preserve-unknown-fields int-or-string
    embedded-resource validations group-version-kind`
    .split(/\s+/)
    .map((name) => `x-kubernetes-${name}`),
]);

/** Keeps what prediction reads, about a tenth of the document. Of a description, only what it says about defaults. */
export function compactSchema(schema: JsonObject): JsonObject {
  const kept: JsonObject = Object.fromEntries(Object.entries(schema).filter(([key]) => KEPT_KEYWORDS.has(key)));
  const reference = referencedName(schema);
  if (reference !== undefined) {
    kept.$ref = reference;
    delete kept.allOf;
  }
  const description = stringAt(schema, "description") ?? "";
  if (/default/i.test(description)) {
    const sentences = description.split(/(?<=\.)\s+/).filter((sentence) => /default/i.test(sentence));
    kept.description = sentences.join(" ");
  }
  return mapSubschemas(kept, compactSchema);
}

/** The definitions that the given kinds reach. */
export function definitionsFor(definitions: JsonObject, apiVersion: string, kinds: Iterable<string>): JsonObject {
  const reached: JsonObject = {};
  const include = (name: string | undefined): void => {
    if (name === undefined || Object.hasOwn(reached, name)) return;
    reached[name] = objectAt(definitions, name);
    visit(objectAt(definitions, name));
  };
  const visit = (schema: JsonObject): JsonObject => {
    include(referencedName(schema));
    return mapSubschemas(schema, visit);
  };
  for (const kind of kinds) include(definitionName(definitions, apiVersion, kind));
  return reached;
}

/** The schema that the server will publish for a CRD version, given any kind's schema to borrow ObjectMeta from. */
export function kindSchemaFromCrd(openApiSchema: Json | undefined, definitions: JsonObject): KindSchema {
  const objectMeta = Object.keys(definitions).find((name) => name.endsWith(".meta.v1.ObjectMeta")) ?? "";
  const identity = { apiVersion: { type: "string" }, kind: { type: "string" }, metadata: { $ref: objectMeta } };
  const withIdentity = (schema: JsonObject): JsonObject => ({
    ...schema,
    properties: { ...objectAt(schema, "properties"), ...identity },
  });
  const expand = (schema: JsonObject): JsonObject => {
    const expanded = mapSubschemas(schema, expand);
    return schema["x-kubernetes-embedded-resource"] === true ? withIdentity(expanded) : expanded;
  };
  return { type: mergeTypeOf(withIdentity(expand(objectAt(openApiSchema))), definitions), custom: true };
}
