// `spec.ignore` of a Kustomization names fields whose drift Flux does not correct.
import {
  arrayAt,
  dig,
  equal,
  objectAt,
  stringAt,
  stringsAt,
  textAt,
  withValue,
  type Json,
  type JsonObject,
} from "../../../base/json";
import { nameOf } from "../../../cluster/reply-shapes";
import { has } from "../../../fields/field-set";
import { splitApiVersion } from "../../../fields/kind-schema";
import { pathTo } from "../../../fields/typed-value";
import type { ApplyTarget } from "../../../predict/prediction";
import { namespaceOf } from "../definition";
import { parsePointer } from "../pointers";

/** An ignored field that differs is left out if another applier owns it, and else sent with its live value. */
export function withIgnoredFields(
  manifest: JsonObject,
  { live, owners, schema }: ApplyTarget,
  spec: JsonObject,
  manager: string,
): JsonObject {
  if (!live) return manifest;
  const pointers = arrayAt(spec, "ignore")
    .filter((rule) => isTargeted(manifest, dig(rule, "target")))
    .flatMap((rule) => stringsAt(rule, "paths"))
    .map((text) => parsePointer(text, manifest))
    .filter((pointer) => pointer.length > 0 && dig(manifest, ...pointer) !== undefined);
  return pointers.reduce((sent, pointer) => {
    const value = dig(live, ...pointer);
    if (equal(value, dig(manifest, ...pointer))) return sent;
    const path = pathTo(live, schema.type, pointer);
    const isAppliedByOther = owners.some(
      (owner) => owner.operation === "Apply" && owner.manager !== manager && has(owner.fields, path),
    );
    return withValue(sent, pointer, isAppliedByOther ? undefined : value);
  }, manifest);
}

function isTargeted(object: JsonObject, target: Json | undefined): boolean {
  const identity = {
    ...splitApiVersion(stringAt(object, "apiVersion") ?? ""),
    kind: stringAt(object, "kind") ?? "",
    name: nameOf(object),
    namespace: namespaceOf(object),
  };
  return (
    Object.entries(identity).every(([key, text]) => matchesWhole(textAt(target, key) ?? ".*", text)) &&
    isSelected(objectAt(object, "metadata", "labels"), textAt(target, "labelSelector")) &&
    isSelected(objectAt(object, "metadata", "annotations"), textAt(target, "annotationSelector"))
  );
}

function matchesWhole(pattern: string, text: string): boolean {
  try {
    return new RegExp(`^(?:${pattern})$`).test(text);
  } catch {
    return false;
  }
}

const REQUIREMENT = /(!?)\s*([\w./-]+)\s*(?:(==?|!=)\s*([\w./-]*)|(in|notin)\s*\(([^)]*)\))?/g;

function isSelected(labels: JsonObject, selector = ""): boolean {
  return [...selector.matchAll(REQUIREMENT)].every(([, not, key = "", sign, one, word, several]) => {
    const value = stringAt(labels, key);
    const listed = (one ?? several)?.split(",").map((text) => text.trim());
    const holds = value !== undefined && (listed?.includes(value) ?? true);
    return not === "!" || sign === "!=" || word === "notin" ? !holds : holds;
  });
}
