// The keys of the definitions' specs, from the schemas that the flux and argocd programs carry inside.
import { readFileSync } from "node:fs";
import type { Sandbox } from "../support/sandbox";
import { documentsIn, runIn } from "./replay";

export interface SpecKey {
  /** Without the indexes of lists, such as `postBuild.substituteFrom.kind`. */
  key: string;
  /** A spec in which only this key is set, to a value of its type. */
  spec: object;
}

function keysOf(schema: any, resolve: (schema: any) => any, depth = 0): { keys: string[]; value: any }[] {
  const { type, properties, items, enum: choices, pattern } = resolve(schema);
  if (type === "array") return keysOf(items, resolve, depth).map(({ keys, value }) => ({ keys, value: [value] }));
  if (!properties || depth > 4) {
    const text = pattern?.includes("ms|s|m") ? "7m" : "other";
    const value = choices?.at(-1) ?? { boolean: true, integer: 3, string: text }[type as string] ?? { other: "value" };
    return [{ keys: [], value }];
  }
  return Object.entries(properties).flatMap(([name, child]) =>
    keysOf(child, resolve, depth + 1).map(({ keys, value }) => ({ keys: [name, ...keys], value: { [name]: value } })),
  );
}

function specKeys(schema: any, resolve = (one: any) => one): SpecKey[] {
  return keysOf(schema, resolve).map(({ keys, value }) => ({ key: keys.join("."), spec: value }));
}

/** By kind, in the version that is stored. */
export async function fluxKeys(box: Sandbox): Promise<Record<string, SpecKey[]>> {
  const all = documentsIn(await runIn(box, "flux", ["install", "--export"]));
  const crds = all.filter(({ kind }) => kind === "CustomResourceDefinition");
  return Object.fromEntries(
    crds.map(({ spec: { names, versions } }) => [
      names.kind,
      specKeys(versions.find(({ storage }: any) => storage).schema.openAPIV3Schema.properties.spec),
    ]),
  );
}

export function applicationKeys(program: string): SpecKey[] {
  const bytes = readFileSync(program);
  const start = bytes.lastIndexOf('{\n  "consumes"', bytes.indexOf('"v1alpha1ApplicationSpec": {'));
  const { definitions } = JSON.parse(bytes.toString("utf8", start, bytes.indexOf("\n}\n", start) + 2));
  const resolve = (schema: any) => {
    const name = schema.$ref?.split("/").at(-1);
    // These two have other forms in a manifest than in the API's own messages.
    return (
      { runtimeRawExtension: { type: "object" }, intstrIntOrString: { type: "integer" } }[name as string] ??
      definitions[name] ??
      schema
    );
  };
  return specKeys(definitions.v1alpha1ApplicationSpec, resolve);
}
