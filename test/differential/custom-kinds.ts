import fc, { type Arbitrary } from "fast-check";
import { entries, maybe, object, oneOf, rarely, someOf, word } from "./arbitraries";
import type { Kind } from "./built-in-kinds";

const NAMES = ["alpha", "beta", "gamma", "delta"];

const scalarSchema = oneOf(
  { type: "string" },
  { type: "integer" },
  { type: "number" },
  { type: "boolean" },
  { type: "string", default: "a" },
  { "x-kubernetes-int-or-string": true },
);

function propertiesSchema(depth: number): Arbitrary<any> {
  return fc
    .array(anySchema(depth), { minLength: 2, maxLength: 4 })
    .map((list) => Object.fromEntries(list.map((schema, i) => [NAMES[i], schema])));
}

/** Every way in which a CRD can say how a value merges. */
function anySchema(depth: number): Arbitrary<any> {
  if (depth === 0) return scalarSchema;
  const properties = propertiesSchema(depth - 1);
  const mapType = oneOf({}, {}, { "x-kubernetes-map-type": "atomic" }, { "x-kubernetes-map-type": "granular" });
  const keyed = (keys: Record<string, object>) =>
    fc.tuple(properties, mapType).map(([rest, extra]) => ({
      type: "array",
      "x-kubernetes-list-type": "map",
      "x-kubernetes-list-map-keys": Object.keys(keys),
      items: { type: "object", required: [Object.keys(keys)[0]], properties: { ...keys, ...rest }, ...extra },
    }));
  return fc.oneof(
    scalarSchema,
    fc.tuple(properties, mapType).map(([declared, extra]) => ({ type: "object", properties: declared, ...extra })),
    fc
      .tuple(anySchema(depth - 1), mapType)
      .map(([additionalProperties, extra]) => ({ type: "object", additionalProperties, ...extra })),
    anySchema(depth - 1).map((items) => ({ type: "array", items })),
    oneOf({ type: "array", items: { type: "string" }, "x-kubernetes-list-type": "set" }),
    keyed({ name: { type: "string" } }),
    keyed({ port: { type: "integer" }, scheme: { type: "string", default: "http" } }),
    oneOf(
      { type: "object", "x-kubernetes-preserve-unknown-fields": true },
      { "x-kubernetes-preserve-unknown-fields": true },
    ),
    properties.map((declared) => ({
      type: "object",
      properties: declared,
      "x-kubernetes-preserve-unknown-fields": true,
    })),
  );
}

const freeForm = oneOf("a", 1, [1], [1, 2], {}, { x: 1 }, { x: 2, y: { z: "a" } }, { y: { w: "a" } }, { y: "flat" });

function valuesOf(schema: any): Arbitrary<any> {
  if (schema["x-kubernetes-int-or-string"]) return oneOf(1, "1", "1Gi", "1024Mi");
  if (schema.type === undefined) return freeForm;
  if (schema.type === "array") return listsOf(schema);
  if (schema.type !== "object")
    return { string: word, integer: oneOf(0, 1), number: oneOf(2, 0.5), boolean: oneOf(true, false) }[
      schema.type as string
    ]!;
  if (schema.additionalProperties) return entries(["one", "two.dotted"], valuesOf(schema.additionalProperties));
  const declared = Object.entries(schema.properties ?? {}).map(([name, child]) => [name, maybe(valuesOf(child))]);
  return object({
    ...Object.fromEntries(declared),
    ...(schema["x-kubernetes-preserve-unknown-fields"] ? { free: maybe(freeForm), open: maybe(word) } : {}),
  });
}

function listsOf(schema: any): Arbitrary<any> {
  const item = valuesOf(schema.items);
  if (schema["x-kubernetes-list-type"] === "set") return someOf(oneOf("a"), oneOf("b"), oneOf("c"));
  const keys: string[] | undefined = schema["x-kubernetes-list-map-keys"];
  if (!keys) return someOf(item, item);
  const identities =
    keys.length === 1
      ? [oneOf({ name: "a" }), oneOf({ name: "b" })]
      : [oneOf({ port: 80 }, { port: 80, scheme: "http" }), oneOf({ port: 80, scheme: "h2" })];
  const withoutKeys = item.map((value) =>
    Object.fromEntries(Object.entries(value).filter(([name]) => !keys.includes(name))),
  );
  return someOf(
    ...identities.map((identity) => fc.tuple(identity, withoutKeys).map(([key, rest]) => ({ ...key, ...rest }))),
  );
}

/** CRDs with random schemas, with and without subresources and a second version, and their objects. */
export function customKinds(seed: number, amount: number): { crd: any; kind: Kind }[] {
  return fc.sample(propertiesSchema(2), { seed, numRuns: amount, unbiased: true }).map((properties, index) => {
    const group = `generated-${Math.abs(seed)}-${index}.example.com`;
    const [hasSubresources, hasOlder] = [index % 2 === 0, index % 3 === 0];
    const spec = {
      type: "object",
      properties: { replicas: { type: "integer" }, mode: { type: "string" }, ...properties },
    };
    const status = { type: "object", properties: { replicas: { type: "integer" }, phase: { type: "string" } } };
    const scale = { specReplicasPath: ".spec.replicas", statusReplicasPath: ".status.replicas" };
    const version = (name: string) => ({
      name,
      served: true,
      storage: name === "v1",
      schema: { openAPIV3Schema: { type: "object", properties: { spec, status } } },
      ...(hasSubresources ? { subresources: { status: {}, scale } } : {}),
    });
    const content = object({
      spec: fc.tuple(valuesOf(spec), word).map(([value, mode]) => ({ ...value, mode })),
      status: rarely(object({ phase: word })),
    });
    const names = { kind: "Thing", plural: "things" };
    return {
      crd: {
        apiVersion: "apiextensions.k8s.io/v1",
        kind: "CustomResourceDefinition",
        metadata: { name: `things.${group}` },
        spec: {
          group,
          scope: "Namespaced",
          names,
          versions: [version("v1"), ...(hasOlder ? [version("v1beta1")] : [])],
        },
      },
      kind: {
        apiVersion: `${group}/v1`,
        kind: names.kind,
        content,
        scalable: hasSubresources,
        status: hasSubresources ? object({ phase: word }) : undefined,
        older: hasOlder ? { apiVersion: `${group}/v1beta1`, content } : undefined,
      },
    };
  });
}
