import { distance } from "fastest-levenshtein";
import { isObject, type Json } from "../base/json";
import { listOf, quoted, showValue } from "../base/wording";
import type { MergeType } from "../fields/merge-type";
import { shortName } from "../fields/path";
import { reach } from "../fields/typed-value";
import type { Problem } from "../predict/validate";
import { isHidden, type ApplyContext } from "./apply-context";
import { explainPatchFault } from "./patch-problem-text";

function shapeOf(value: Json): string {
  if (value === null) return "null";
  if (typeof value === "object") return isObject(value) ? "a map" : "a list";
  return typeof value === "bigint" ? "a number" : `a ${typeof value}`;
}

function wrongType(apply: ApplyContext, { path }: Problem, expected: string, value: Json): string {
  const { type } = reach(apply.manifest, apply.target.schema.type, path);
  const seen =
    typeof value === "object" || isHidden(apply, path) ? shapeOf(value) : `${shapeOf(value)}, ${showValue(value)}`;
  return `${shortName(path)} must be ${expected}, but reads as ${seen}. ${howToRetype(type, value, expected)}`;
}

function howToRetype({ schema, scalar }: MergeType, value: Json, expected: string): string {
  if (schema.type === "string" && typeof value !== "object") return "Put it in quotes.";
  if (typeof value === "string" && (scalar === "number" || scalar === "boolean"))
    return `Write ${expected}, without quotes.`;
  return "Correct the value or its indentation.";
}

/** Why the server refuses a manifest that does not fit its schema, and what to do about it. */
export function describeProblem(apply: ApplyContext, problem: Problem): string {
  const { fault, path } = problem;
  const name = shortName(path);
  switch (fault.kind) {
    case "undeclared": {
      const [nearest] = fault.declared.toSorted((a, b) => distance(a, name) - distance(b, name));
      const isClose =
        nearest !== undefined && distance(nearest.toLowerCase(), name.toLowerCase()) <= Math.max(1, name.length / 4);
      return `${apply.identity.kind} has no field ${name} here. ${isClose ? `Did you mean ${nearest}?` : "Check its spelling and indentation, or remove it."}`;
    }
    case "wrong-type":
      return wrongType(apply, problem, fault.expected, fault.value);
    case "duplicate-item":
      return `${name} is listed twice, which server-side apply refuses. Keep one; if a client-side apply accepted both before, the last one was in effect.`;
    case "item-without-key":
      return `This item needs ${listOf(fault.keys)}, which the server uses to identify the items of this list. Add it.`;
    case "managed-fields":
      return "The server refuses an apply that contains managedFields. Remove them; they come from the output of kubectl get.";
    case "stale-resource-version":
      return "This resourceVersion is not the live one, so the server refuses the apply. Remove it from the file.";
    case "foreign-uid":
      return `${fault.exists ? "This uid is not the live object's" : "No object has this uid"}, so the server refuses the apply. Remove it from the file.`;
    case "client-side":
      return explainPatchFault(fault.cause, path, apply.target);
    case "undeclared-in-version":
      return `${name} is not valid in ${fault.apiVersion}, the version in which ${quoted(fault.manager)} is recorded, so the server refuses the apply.`;
  }
}
