import { distance } from "fastest-levenshtein";
import { isObject, type Json } from "../fields/json";
import { shortName } from "../fields/path";
import { listOf, quoted, showValue } from "../fields/wording";
import type { Doubt } from "../predict/prediction";
import type { Problem } from "../predict/validate";
import { isHidden, pointerFor, type ApplyContext } from "./apply-context";
import { finding, type Finding } from "./finding";
import { explainPatchFault, explainUnstableOrder } from "./patch-problem-text";

const CONFIRM = "Ask the server with Confirm with Server, or check --server.";

function shapeOf(value: Json): string {
  if (value === null) return "null";
  if (typeof value === "object") return isObject(value) ? "a map" : "a list";
  return typeof value === "bigint" ? "a number" : `a ${typeof value}`;
}

function wrongType(scene: ApplyContext, { path }: Problem, expected: string, value: Json): string {
  const seen =
    typeof value === "object" || isHidden(scene, path) ? shapeOf(value) : `${shapeOf(value)}, ${showValue(value)}`;
  const wantsQuotes = expected === "a string" && typeof value !== "object";
  const remedy = wantsQuotes
    ? "Put it in quotes."
    : typeof value === "string" && /number|boolean/.test(expected)
      ? `Write ${expected}, without quotes.`
      : "Correct the value or its indentation.";
  return `${shortName(path)} must be ${expected}, but reads as ${seen}. ${remedy}`;
}

function explain(scene: ApplyContext, problem: Problem): string {
  const { fault, path } = problem;
  const name = shortName(path);
  switch (fault.kind) {
    case "undeclared": {
      const [nearest] = fault.declared.toSorted((a, b) => distance(a, name) - distance(b, name));
      const isClose =
        nearest !== undefined && distance(nearest.toLowerCase(), name.toLowerCase()) <= Math.max(1, name.length / 4);
      return `${scene.identity.kind} has no field ${name} here. ${isClose ? `Did you mean ${nearest}?` : "Check its spelling and indentation, or remove it."}`;
    }
    case "wrong-type":
      return wrongType(scene, problem, fault.expected, fault.value);
    case "duplicate-item":
      return `${name} is listed twice, which server-side apply refuses. Keep one; where a client-side apply took both, the last one counted.`;
    case "item-without-key":
      return `This item needs ${listOf(fault.keys)}, by which the server tells the items apart. Add it.`;
    case "managed-fields":
      return "The server refuses an apply that carries managedFields. Remove them; they came along with a kubectl get.";
    case "stale-resource-version":
      return "This resourceVersion is not the live one, so the server refuses the apply. Remove it from the file.";
    case "foreign-uid":
      return `${fault.exists ? "This uid is not the live object's" : "No object has this uid"}, so the server refuses the apply. Remove it from the file.`;
    case "client-side":
      return explainPatchFault(fault.cause, path);
    case "undeclared-in-version":
      return `${name} does not fit ${fault.apiVersion}, in which ${quoted(fault.manager)} is recorded, so the server refuses the apply. Have that manager write in ${scene.identity.apiVersion}, or retire it.`;
  }
}

export function problemFinding(scene: ApplyContext, problem: Problem): Finding {
  return finding("invalid", problem.path, problem.pointer, explain(scene, problem));
}

const WHY_NOT_CONVERTED = {
  converted: "only the server can convert between the two",
  "not-served": "the cluster no longer serves that version",
  unreadable: "you may not read the CRD, which says how the two convert",
};

export function doubtFinding(scene: ApplyContext, doubt: Doubt): Finding {
  if (doubt.kind === "emptied") {
    const message = `The apply empties ${shortName(doubt.path)}, which then becomes null, and a custom resource usually refuses that. Remove it from the file altogether, or keep something in it. ${CONFIRM}`;
    return finding("unknown", doubt.path, pointerFor(scene, doubt.path), message);
  }
  if (doubt.kind !== "other-version") {
    const message = explainUnstableOrder(doubt.path);
    return finding("unknown", doubt.path, pointerFor(scene, doubt.path), message);
  }
  const { manager, apiVersion } = doubt.owner;
  const message = `No prediction: ${quoted(manager)} is recorded in ${apiVersion}, this file is in ${scene.identity.apiVersion}, and ${WHY_NOT_CONVERTED[doubt.why]}. ${CONFIRM}`;
  return finding("unknown", "", ["apiVersion"], message, [manager]);
}
