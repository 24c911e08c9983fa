import { distance } from "fastest-levenshtein";
import { isObject, type Json } from "../base/json";
import { listOf, quoted, showValue } from "../base/wording";
import { LAST_APPLIED } from "../fields/last-applied";
import type { MergeType } from "../fields/merge-type";
import { shortName, type Path } from "../fields/path";
import { reach } from "../fields/typed-value";
import { ANNOTATION_LIMIT } from "../predict/validation/metadata";

import { LONGEST_PREDICTABLE_SORT } from "../predict/client-side/strategic/diff";
import type { ApplyTarget } from "../predict/prediction";
import type { Fault, PatchFault } from "../predict/validate";
import { isHidden, type ApplyContext } from "./apply-context";

function shapeOf(value: Json): string {
  if (value === null) return "null";
  if (typeof value === "object") return isObject(value) ? "a map" : "a list";
  return typeof value === "bigint" ? "a number" : `a ${typeof value}`;
}

function wrongType(apply: ApplyContext, path: Path, expected: string, value: Json): string {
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
export function describeProblem(apply: ApplyContext, path: Path, fault: Exclude<Fault, { kind: "violation" }>): string {
  const name = shortName(path);
  switch (fault.kind) {
    case "undeclared": {
      const [nearest] = fault.declared.toSorted((a, b) => distance(a, name) - distance(b, name));
      const isClose =
        nearest !== undefined && distance(nearest.toLowerCase(), name.toLowerCase()) <= Math.max(1, name.length / 4);
      return `${apply.identity.kind} has no field ${name} here. ${isClose ? `Did you mean ${nearest}?` : "Check its spelling and indentation, or remove it."}`;
    }
    case "wrong-type":
      return wrongType(apply, path, fault.expected, fault.value);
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

const RESET_RECORD = "kubectl apply set-last-applied -f FILE";

/** The commands that advice about a client-side write names. */
export function clientSideToolOf({ helmPatch }: ApplyTarget): { command: string; serverSide: string } {
  return helmPatch
    ? { command: "helm upgrade", serverSide: "helm upgrade --server-side=true" }
    : { command: "kubectl apply", serverSide: "kubectl apply --server-side" };
}

/** Why a client-side apply fails, and the way out. */
export function explainPatchFault(fault: PatchFault, path: Path, target: ApplyTarget): string {
  const name = shortName(path) || "this object";
  const { serverSide } = clientSideToolOf(target);
  if (target.helmPatch && (fault.kind === "no-merge-key" || fault.kind === "malformed"))
    return `Helm cannot build a client-side patch for ${name}, because an item in the chart, in the last revision or on the cluster has no ${fault.mergeKey || "plain value"}. Correct the chart, and use server-side apply (${serverSide}).`;
  switch (fault.kind) {
    case "no-merge-key":
      return `A client-side apply cannot patch ${name}, because an item has no ${fault.mergeKey} in the file, in the last-applied annotation or on the cluster. Set that field on every item in the file, and replace the object once with kubectl replace --save-config -f FILE.`;
    case "scattered-repeats":
      return `A client-side apply cannot patch ${name}, because it identifies the items only by ${fault.mergeKey}, and two items with the same ${fault.mergeKey} have other items between them. Keep one of the two, or if both are needed, use server-side apply (${serverSide}).`;
    case "malformed":
      return `A client-side apply cannot patch ${name}, because its items have a different structure in the last-applied annotation. Run ${RESET_RECORD} first.`;
    case "stray-directive":
      return `${name} is missing on the cluster and has changed in the file. In that case kubectl builds a patch that the server refuses. Run ${RESET_RECORD} first; any other field that you have removed from the file then stays on the cluster.`;
    case "unreadable-last-applied":
      return `The live object's annotation ${LAST_APPLIED} is not a JSON object, so kubectl cannot build a patch. Run ${RESET_RECORD} first.`;
    case "annotations-too-long": {
      const excess = `the annotations would hold ${fault.bytes} bytes, and the server allows ${ANNOTATION_LIMIT}`;
      return fault.fitsWithoutRecord
        ? `A client-side apply copies the whole object into the annotation ${LAST_APPLIED}, so ${excess}. Use server-side apply (kubectl apply --server-side), which needs no such copy.`
        : `After this apply ${excess}. Shorten them, or move their content into a ConfigMap.`;
    }
  }
}

export function explainUnstableOrder(path: Path, target: ApplyTarget): string {
  const remedy = target.helmPatch
    ? `Use server-side apply (${clientSideToolOf(target).serverSide}).`
    : "Try kubectl apply --dry-run=server, or use server-side apply.";
  return `No prediction: ${shortName(path)} has more than ${LONGEST_PREDICTABLE_SORT} items, and some have the same value in the field that a client-side apply uses to identify them. Which items it matches depends on how it sorts the list. ${remedy}`;
}
