import { stringAt, type JsonObject } from "../../../base/json";
import { labelOf, nameOf, namespaceOf } from "../../../fields/identity";
import { withMetadata } from "../../built-objects";
import type { KustomizationSpec } from "./specs";

export const KUSTOMIZE_GROUP = "kustomize.toolkit.fluxcd.io";
export const HELM_GROUP = "helm.toolkit.fluxcd.io";
export const SOURCE_GROUP = "source.toolkit.fluxcd.io";

/** Whether a label or annotation of the object sets this policy, such as `prune: disabled`. */
export function hasPolicy(object: JsonObject | undefined, key: string, value: string): boolean {
  return ["labels", "annotations"].some(
    (section) => stringAt(object, "metadata", section, `${KUSTOMIZE_GROUP}/${key}`)?.toLowerCase() === value,
  );
}

export function isIgnored(object: JsonObject | undefined): boolean {
  return hasPolicy(object, "ssa", "ignore") || hasPolicy(object, "reconcile", "disabled");
}

/** The labels by which an object names its Kustomization or HelmRelease. */
export function ownerLabels(group: string, owner: JsonObject): JsonObject {
  return { [`${group}/name`]: nameOf(owner), [`${group}/namespace`]: namespaceOf(owner) };
}

export function hasOwnerLabels(group: string, owner: JsonObject, object: JsonObject): boolean {
  return Object.entries(ownerLabels(group, owner)).every(([key, value]) => labelOf(object, key) === value);
}

export function withCommonMetadata(
  object: JsonObject,
  { labels, annotations }: KustomizationSpec["commonMetadata"],
): JsonObject {
  return withMetadata(withMetadata(object, "labels", labels), "annotations", annotations);
}
