import { dig, stringAt, type JsonObject } from "../../../base/json";
import { withValue } from "../../../base/json-edits";
import { members } from "../../../fields/field-set";
import { kindOf, nameOf, namespaceOf, splitApiVersion } from "../../../fields/identity";
import { fieldsOf } from "../../../fields/managed-fields";
import type { Path } from "../../../fields/path";
import { isGranular, pathTo, reach, valueAt } from "../../../fields/typed-value";
import type { ApplyTarget } from "../../../predict/prediction";
import { parsePointer } from "../pointers";
import { jqPointers } from "./jq-path";
import { matches } from "./patterns";
import type { IgnoreRule } from "./specs";

/** The fields of the manifest that these rules of `ignoreDifferences` name. */
export function ignoredPaths(rules: readonly IgnoreRule[], manifest: JsonObject, target: ApplyTarget): Path[] {
  const { live = {}, owners, schema } = target;
  return rules
    .filter((rule) => isFor(rule, manifest))
    .flatMap((rule) => {
      const pointers = [
        ...rule.jsonPointers.map((text) => parsePointer(text, manifest)),
        ...rule.jqPathExpressions.flatMap((expression) => jqPointers(expression, manifest) ?? []),
      ];
      const trusted = owners.filter(({ manager }) => rule.managedFieldsManagers.includes(manager));
      const isLeaf = (path: Path): boolean => {
        const { value, type } = reach(live, schema.type, path);
        return !isGranular(value, type);
      };
      return [
        ...pointers
          .filter((pointer) => dig(manifest, ...pointer) !== undefined)
          .map((pointer) => pathTo(manifest, schema.type, pointer)),
        ...members(fieldsOf(trusted)).filter(
          (path) => isLeaf(path) && valueAt(manifest, schema.type, path) !== undefined,
        ),
      ];
    })
    .filter((path) => path.length > 0);
}

function isFor({ group, kind, name, namespace }: IgnoreRule, object: JsonObject): boolean {
  return (
    matches(group, splitApiVersion(stringAt(object, "apiVersion") ?? "").group) &&
    matches(kind, kindOf(object)) &&
    (name === undefined || name === nameOf(object)) &&
    (namespace === undefined || namespace === namespaceOf(object))
  );
}

/** What `RespectIgnoreDifferences=true` makes of the manifest. */
export function withLiveValues(
  manifest: JsonObject,
  paths: readonly Path[],
  { live, schema: { type, custom } }: ApplyTarget,
): JsonObject {
  return paths.reduce((sent, ignored) => {
    // In a custom resource it goes through a merge patch, to which a list is one value.
    const firstItem = custom ? ignored.findIndex((step) => step.kind !== "field") : -1;
    const path = firstItem < 0 ? ignored : ignored.slice(0, firstItem);
    const { pointer } = reach(sent, type, path);
    return valueAt(sent, type, path) === undefined ? sent : withValue(sent, pointer, valueAt(live, type, path));
  }, manifest);
}

export function unreadExpressions(rules: readonly IgnoreRule[]): string[] {
  return rules.flatMap((rule) => rule.jqPathExpressions).filter((expression) => !jqPointers(expression, null));
}
