// `spec.ignore` of a Kustomization names fields whose drift Flux does not correct.
import { tried } from "../../../../base/errors";
import { dig, equal, objectAt, stringAt, type JsonObject } from "../../../../base/json";
import { withValue } from "../../../../base/json-edits";
import { has } from "../../../../fields/field-set";
import { kindOf, nameOf, namespaceOf, splitApiVersion } from "../../../../fields/identity";
import { pathTo } from "../../../../fields/typed-value";
import type { ApplyTarget } from "../../../../predict/prediction";
import { parsePointer } from "../../pointers";
import type { KustomizationSpec } from "../specs";

/** An ignored field that differs is left out if another applier owns it, and else sent with its live value. */
export function withIgnoredFields(
  manifest: JsonObject,
  { live, owners, schema }: ApplyTarget,
  rules: KustomizationSpec["ignore"],
  manager: string,
): JsonObject {
  if (!live) return manifest;
  const pointers = rules
    .filter((rule) => isTargeted(manifest, rule.target))
    .flatMap((rule) => rule.paths)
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

function isTargeted(object: JsonObject, target: KustomizationSpec["ignore"][number]["target"]): boolean {
  const { group, version } = splitApiVersion(stringAt(object, "apiVersion") ?? "");
  return (
    matchesWhole(target.group, group) &&
    matchesWhole(target.version, version) &&
    matchesWhole(target.kind, kindOf(object)) &&
    matchesWhole(target.name, nameOf(object)) &&
    matchesWhole(target.namespace, namespaceOf(object)) &&
    isSelected(objectAt(object, "metadata", "labels"), target.labelSelector) &&
    isSelected(objectAt(object, "metadata", "annotations"), target.annotationSelector)
  );
}

function matchesWhole(pattern: string | undefined, text: string): boolean {
  return tried(() => new RegExp(`^(?:${pattern ?? ".*"})$`))?.test(text) ?? false;
}

const REQUIREMENT = /(!?)\s*([\w./-]+)\s*(?:(==?|!=)\s*([\w./-]*)|(in|notin)\s*\(([^)]*)\))?/g;

function isSelected(labels: JsonObject, selector: string): boolean {
  return [...selector.matchAll(REQUIREMENT)].every(([, not, key = "", sign, one, word, several]) => {
    const value = stringAt(labels, key);
    const listed = (one ?? several)?.split(",").map((text) => text.trim());
    const holds = value !== undefined && (listed?.includes(value) ?? true);
    return not === "!" || sign === "!=" || word === "notin" ? !holds : holds;
  });
}
