import { isObject, parseJson, stringifyJson, type Json, type JsonObject } from "../base/json";

export type Step =
  | { readonly kind: "field"; readonly name: string }
  | { readonly kind: "key"; readonly fields: JsonObject }
  | { readonly kind: "value"; readonly value: Json }
  | { readonly kind: "index"; readonly index: number };

/** A path stays structured until it is printed, because label keys contain dots. */
export type Path = readonly Step[];

export function fieldPath(...names: readonly string[]): Path {
  return names.map((name) => ({ kind: "field", name }));
}

function canonicalJson(value: Json): string {
  if (typeof value === "string" || typeof value === "number") return JSON.stringify(value);
  if (!isObject(value)) return stringifyJson(value);
  let members = "";
  for (const key of Object.keys(value).sort())
    members += `${members && ","}${JSON.stringify(key)}:${canonicalJson(value[key] ?? null)}`;
  return `{${members}}`;
}

/** The step as a `fieldsV1` key, in one canonical spelling, so that equal steps have equal ids. */
export function stepId(step: Step): string {
  switch (step.kind) {
    case "field":
      return `f:${step.name}`;
    case "key":
      return `k:${canonicalJson(step.fields)}`;
    case "value":
      return `v:${canonicalJson(step.value)}`;
    case "index":
      return `i:${step.index}`;
  }
}

export function parseStep(id: string): Step {
  const rest = id.slice(2);
  if (id.startsWith("k:")) return { kind: "key", fields: parseJson(rest) as JsonObject };
  if (id.startsWith("v:")) return { kind: "value", value: parseJson(rest) };
  if (id.startsWith("i:")) return { kind: "index", index: Number(rest) };
  return { kind: "field", name: rest };
}

/** A field, or an item with one key that needs no escapes. */
const ALREADY_CANONICAL = /^(?:f:|k:\{"\w+":"[\w./-]*"\}$)/;

/** The server escapes `<`, `>` and `&` inside keyed steps, so its ids are spelled afresh. */
export function canonicalId(id: string): string {
  return ALREADY_CANONICAL.test(id) ? id : stepId(parseStep(id));
}

function spellValue(value: Json, separator = ""): string {
  if (!isObject(value)) return stringifyJson(value);
  return Object.keys(value)
    .sort()
    .map((key) => `${key}=${spellValue(value[key] ?? null)}`)
    .join(separator);
}

export function spellStep(step: Step): string {
  switch (step.kind) {
    case "field":
      return `.${step.name}`;
    case "key":
      return `[${spellValue(step.fields, ",")}]`;
    case "value":
      return `[=${spellValue(step.value)}]`;
    case "index":
      return `[${step.index}]`;
  }
}

/** The path as the API server spells it. Ambiguous, so only for people. */
export function spell(path: Path): string {
  return path.map(spellStep).join("");
}

export function startsWith(path: Path, prefix: Path): boolean {
  return prefix.every((step, i) => {
    const other = path[i];
    return other !== undefined && stepId(other) === stepId(step);
  });
}

export function samePath(a: Path, b: Path): boolean {
  return a.length === b.length && startsWith(a, b);
}

/** Equal for equal paths, which their spelling does not promise. */
export function pathId(path: Path): string {
  return path.map(stepId).join("\n");
}

/** Drops every path that lies below another. */
export function topmost(paths: readonly Path[]): Path[] {
  const all = new Set(paths.map(pathId));
  return paths.filter((path) => !path.some((_, length) => all.has(pathId(path.slice(0, length)))));
}

/** Whether the path ends in one of the fields by which a list item is known. */
export function isItemKey(path: Path): boolean {
  const [parent, last] = [path.at(-2), path.at(-1)];
  return parent?.kind === "key" && last?.kind === "field" && Object.hasOwn(parent.fields, last.name);
}

/** Whether the path ends in a list item, or in one of the fields by which its item is known. */
export function namesItem(path: Path): boolean {
  return path.at(-1)?.kind === "key" || isItemKey(path);
}

/** The shortest ending that a person would recognise, such as `replicas` or `env[name="LOG"]`. */
export function shortName(path: Path): string {
  // `value` alone says nothing: it takes the name of its variable or parameter along.
  const isTelling = (step: Step, index: number): boolean =>
    step.kind === "field" && !(step.name === "value" && path[index - 1]?.kind === "key");
  const start = path.findLastIndex(isTelling);
  return spell(path.slice(Math.max(start, 0))).replace(/^\./, "");
}

/** Whether one of the paths lies within the other. */
export function overlap(a: Path, b: Path): boolean {
  return startsWith(a, b) || startsWith(b, a);
}
