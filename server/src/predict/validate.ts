import { dig, isObject, stringAt, type Json, type JsonObject, type Pointer } from "../base/json";
import { typeOfKey, type ListType, type MergeType } from "../fields/merge-type";
import { fieldPath, stepId, type Path, type Step } from "../fields/path";
import { itemStep } from "../fields/typed-value";
import type { Violation } from "./validation/violation";

export type Fault =
  | { readonly kind: "undeclared"; readonly declared: readonly string[] }
  | { readonly kind: "wrong-type"; readonly expected: string; readonly value: Json }
  | { readonly kind: "duplicate-item" }
  | { readonly kind: "item-without-key"; readonly keys: readonly string[] }
  | { readonly kind: "managed-fields" }
  | { readonly kind: "stale-resource-version" }
  | { readonly kind: "foreign-uid"; readonly exists: boolean }
  | { readonly kind: "undeclared-in-version"; readonly apiVersion: string; readonly manager: string }
  | { readonly kind: "client-side"; readonly cause: PatchFault }
  | { readonly kind: "violation"; readonly violation: Violation; readonly stored: JsonObject };

/** Why a list cannot be patched. `unstable-order` means only that the patch cannot be told. */
export type ListTrouble = "no-merge-key" | "scattered-repeats" | "malformed" | "unstable-order";

/** What makes only a client-side apply fail. */
export type PatchFault =
  | { readonly kind: Exclude<ListTrouble, "unstable-order">; readonly mergeKey: string }
  /** An instruction for the patch ends up in the object, as an unknown field. */
  | { readonly kind: "stray-directive" }
  | { readonly kind: "unreadable-last-applied" }
  | { readonly kind: "annotations-too-long"; readonly bytes: number; readonly fitsWithoutRecord: boolean };

/** A reason for which the server refuses the object, and where it stands in the manifest. */
export interface Problem {
  readonly fault: Fault;
  readonly path: Path;
  readonly pointer: Pointer;
}

export interface Problems {
  /** Found before the search for conflicts, so they hide conflicts. */
  readonly early: Problem[];
  /** Found when the result is stored, so conflicts hide them. */
  readonly late: Problem[];
}

function expectedShape({ scalar, list, schema }: MergeType): string {
  if (schema.type === "integer") return "a whole number";
  if (schema.type === "string") return "a string";
  if (scalar) return scalar === "any" ? "a string or a number" : `a ${scalar}`;
  return list ? "a list" : "a map";
}

function fitsScalar(value: Json, { scalar }: MergeType): boolean {
  return scalar === "any" || scalar === (typeof value === "bigint" ? "number" : typeof value);
}

function canBeStored(value: Json, { schema }: MergeType): boolean {
  if (schema.type === "integer") return typeof value === "bigint" || Number.isInteger(value);
  return schema.type !== "string" || typeof value === "string" || schema.format === "int-or-string";
}

/** Holds a value against its schema, as the server does before it merges. Only some writes need distinct list items. */
export function findProblems(root: Json, rootType: MergeType, needsDistinctItems = true): Problems {
  const problems: Problems = { early: [], late: [] };
  const path: Step[] = [];
  const pointer: (string | number)[] = [];
  const report = (fault: Fault, when: keyof Problems = "early"): void => {
    problems[when].push({ fault, path: [...path], pointer: [...pointer] });
  };
  const enter = (step: Step, at: string | number): void => {
    path.push(step);
    pointer.push(at);
  };
  const leave = (): void => {
    path.pop();
    pointer.pop();
  };

  function visitMap(value: JsonObject, type: MergeType): void {
    for (const name in value) {
      const childType = typeOfKey(type, name);
      enter({ kind: "field", name }, name);
      if (childType) visit(value[name] ?? null, childType);
      else report({ kind: "undeclared", declared: type.map?.declaredNames ?? [] });
      leave();
    }
  }

  function visitList(items: readonly Json[], list: ListType): void {
    const seen = new Set<string>();
    for (const [index, item] of items.entries()) {
      const byIndex: Step = { kind: "index", index };
      const fault = list.relation === "atomic" ? undefined : identityFault(item, list);
      const step = fault || list.relation === "atomic" ? byIndex : itemStep(item, list);
      const id = stepId(step);
      enter(step, index);
      if (!needsDistinctItems) visit(item, list.items);
      else if (fault) report(fault);
      else if (seen.has(id)) report({ kind: "duplicate-item" });
      else visit(item, list.items);
      leave();
      seen.add(id);
    }
  }

  function visit(value: Json, type: MergeType): void {
    if (value === null) return;
    if (Array.isArray(value) && type.list) visitList(value, type.list);
    else if (isObject(value) && type.map) visitMap(value, type);
    else if (typeof value === "object" || !fitsScalar(value, type)) report(wrongType(value, expectedShape(type)));
    else if (!canBeStored(value, type)) report(wrongType(value, expectedShape(type)), "late");
  }

  visit(root, rootType);
  return problems;
}

function wrongType(value: Json, expected: string): Fault {
  return { kind: "wrong-type", expected, value };
}

function identityFault(item: Json, list: ListType): Fault | undefined {
  if (list.relation === "set") return typeof item === "object" ? wrongType(item, "a single value") : undefined;
  if (!isObject(item)) return wrongType(item, "a map");
  const step = itemStep(item, list);
  const keyless = step.kind === "key" && Object.keys(step.fields).length === 0;
  return keyless ? { kind: "item-without-key", keys: list.keys } : undefined;
}

export function metadataProblem(name: string, fault: Fault): Problem {
  return { fault, pointer: ["metadata", name], path: fieldPath("metadata", name) };
}

/** A pasted `resourceVersion` or `uid` is a precondition of the write. */
export function preconditionProblems(manifest: JsonObject, live: JsonObject | undefined): Problem[] {
  const differs = (name: string): boolean => {
    const written = stringAt(manifest, "metadata", name) ?? "";
    return written !== "" && written !== dig(live, "metadata", name);
  };
  const checksVersion = live !== undefined && dig(manifest, "metadata", "resourceVersion") !== "0";
  return [
    ...(checksVersion && differs("resourceVersion")
      ? [metadataProblem("resourceVersion", { kind: "stale-resource-version" })]
      : []),
    ...(differs("uid") ? [metadataProblem("uid", { kind: "foreign-uid", exists: live !== undefined })] : []),
  ];
}

/** What keeps the server from reading a stored object in another version. Repeated items do not. */
export function misfitsInVersion(object: JsonObject, type: MergeType): Problem[] {
  return findProblems(object, type).early.filter(({ fault }) => fault.kind !== "duplicate-item");
}
