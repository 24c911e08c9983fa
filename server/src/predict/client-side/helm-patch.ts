// Where Helm's client-side patch differs from kubectl's.
import { equal, isObject, type JsonObject } from "../../base/json";
import { withValue } from "../../base/json-edits";
import { splitApiVersion } from "../../fields/identity";
import { lastApplied } from "../../fields/last-applied";
import type { MergeType } from "../../fields/merge-type";
import { valueAt } from "../../fields/typed-value";
import type { ApplyTarget } from "../prediction";
import { findProblems, type Problem } from "../validate";

/** The manifest that a client-side patch takes for the previous one, if it is known. */
export function previousManifest({ live, helmPatch }: ApplyTarget): JsonObject | undefined {
  return helmPatch ? helmPatch.original : lastApplied(live);
}

/** Helm has Go types only for the core API server's kinds, and patches all others like custom resources. */
export function hasGoTypeInHelm(apiVersion: string, custom: boolean): boolean {
  return !custom && splitApiVersion(apiVersion).group !== "apiregistration.k8s.io";
}

export function unknownFields(object: JsonObject, type: MergeType): Problem[] {
  return findProblems(object, type, false).early.filter(({ fault }) => fault.kind === "undeclared");
}

/** Helm and Argo CD do not ask for strict validation, so the server drops the fields that it does not know. */
export function withoutUnknownFields(object: JsonObject, type: MergeType): JsonObject {
  return unknownFields(object, type).reduce((rest, { pointer }) => withValue(rest, pointer, undefined), object);
}

/** Helm cannot build a patch for an unknown map or list that changed, since no Go type says how to merge it. */
export function changedUnknownCollections(original: JsonObject, written: JsonObject, type: MergeType): Problem[] {
  return unknownFields(written, type).filter(({ path }) => {
    const [before, now] = [valueAt(original, type, path), valueAt(written, type, path)];
    const areCollections = (isObject(before) && isObject(now)) || (Array.isArray(before) && Array.isArray(now));
    // An atomic list is replaced whole, so Helm does not look inside it.
    return areCollections && !equal(before, now) && path.every((step) => step.kind !== "index");
  });
}
