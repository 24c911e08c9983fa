import { arrayAt, equal, field, isObject, nonEmpty, stringAt, type Json, type JsonObject } from "../base/json";
import { withoutUnset, withValue } from "../base/json-edits";
import { isZero } from "../base/zero-values";
import { below, difference, isEmpty, NO_FIELDS, node, ONLY_SELF, setOf, unionOf, type FieldSet } from "./field-set";
import type { KindSchema } from "./kind-schema";
import { defaultOf, type MergeType } from "./merge-type";
import { canonicalId, fieldPath, type Path } from "./path";
import { allPaths, foldIntoLeaves, isGranular, partsOf } from "./typed-value";

/** One entry of `managedFields`. The same name under another operation or subresource is another owner. */
export interface Owner {
  readonly manager: string;
  readonly operation: "Apply" | "Update";
  readonly subresource: string;
  readonly apiVersion: string;
  readonly time?: string;
  readonly fields: FieldSet;
}

export const BEFORE_FIRST_APPLY = "before-first-apply";
export const STATUS: FieldSet = setOf(fieldPath("status"));

export const SERVER_METADATA = [
  "uid",
  "resourceVersion",
  "generation",
  "creationTimestamp",
  "selfLink",
  "managedFields",
];

export const SERVER_FIELDS: FieldSet = setOf(...SERVER_METADATA.map((name) => fieldPath("metadata", name)));

/** Nobody ever owns these. */
export const IDENTITY: FieldSet = setOf(
  [],
  ...["apiVersion", "kind", "metadata"].map((name) => fieldPath(name)),
  ...["name", "namespace", ...SERVER_METADATA].map((name) => fieldPath("metadata", name)),
);

export function ownerKey({ manager, operation, subresource, apiVersion }: Owner): string {
  return [manager, operation, subresource, operation === "Update" ? apiVersion : ""].join("\n");
}

export function recordedEntries(live: JsonObject): Owner[] {
  return arrayAt(live, "metadata", "managedFields").map((entry): Owner => ({
    manager: stringAt(entry, "manager") ?? "",
    operation: field(entry, "operation") === "Apply" ? "Apply" : "Update",
    subresource: stringAt(entry, "subresource") ?? "",
    apiVersion: stringAt(entry, "apiVersion") ?? "",
    time: stringAt(entry, "time"),
    fields: fromFieldsV1(field(entry, "fieldsV1")),
  }));
}

export function recordedOwners(live: JsonObject): Owner[] {
  // A write through scale can leave two entries of one identity, and the server then reads only the later.
  return [...new Map(recordedEntries(live).map((owner) => [ownerKey(owner), owner])).values()];
}

export function recordedVersions(live: JsonObject): string[] {
  return [...new Set(arrayAt(live, "metadata", "managedFields").map((entry) => stringAt(entry, "apiVersion") ?? ""))];
}

/** The owners that an apply will meet. */
export function ownersOf(live: JsonObject, { type, custom }: KindSchema): Owner[] {
  const recorded = recordedOwners(live).sort((a, b) => Number(a.manager > b.manager) - Number(a.manager < b.manager));
  if (recorded.length > 0) return recorded.map((owner) => ({ ...owner, fields: foldIntoLeaves(owner.fields, type) }));
  const fields = difference(custom ? allPaths(live, type) : pathsBeyondBlank(live, type), IDENTITY);
  return [updateEntry(BEFORE_FIRST_APPLY, stringAt(live, "apiVersion") ?? "", fields)];
}

/** A blank Go struct already has its nulls, and the zero values that the schema gives as defaults. Nobody gets those. */
function pathsBeyondBlank(value: Json, type: MergeType): FieldSet {
  const children = Array.from(partsOf(value, type), ([id, part]): [string, FieldSet] => {
    const blank = part.declared ? defaultOf(part.type) : undefined;
    if (part.value === null || (isZero(blank) && equal(blank, part.value))) return [id, NO_FIELDS];
    const isStruct = isObject(blank) && isGranular(part.value, part.type);
    return [id, (isStruct ? pathsBeyondBlank : allPaths)(part.value, part.type)];
  });
  return node(false, children);
}

/** Everything that any of these entries owns. */
export function fieldsOf(owners: readonly Pick<Owner, "fields">[]): FieldSet {
  return unionOf(owners.map(({ fields }) => fields));
}

export function isApplierEntry(owner: Owner, manager: string): boolean {
  return owner.manager === manager && owner.operation === "Apply" && owner.subresource === "";
}

export function isUpdateEntry(owner: Owner, manager: string): boolean {
  return owner.manager === manager && owner.operation === "Update" && owner.subresource === "";
}

export function ownsOnlyStatus(owner: Owner): boolean {
  return Array.from(owner.fields.children).every(([id, child]) => id === "f:status" || isEmpty(child));
}

export function toManagedFields(owners: readonly Owner[]): Json[] {
  return owners
    .filter((owner) => !isEmpty(owner.fields))
    .map(({ manager, operation, subresource, apiVersion, time, fields }) => ({
      ...withoutUnset({ manager, operation, apiVersion, time, subresource: nonEmpty(subresource) }),
      fieldsType: "FieldsV1",
      fieldsV1: toFieldsV1(fields),
    }));
}

export function withOwners(object: JsonObject, owners: readonly Owner[]): JsonObject {
  return withValue(object, ["metadata", "managedFields"], toManagedFields(owners));
}

export function withoutServerMetadata(object: JsonObject): JsonObject {
  return SERVER_METADATA.reduce((rest, name) => withValue(rest, ["metadata", name], undefined), object);
}

/** The entry that a client-side apply as `manager` writes to. */
export function updateEntry(manager: string, apiVersion: string, fields: FieldSet = NO_FIELDS): Owner {
  return { manager, operation: "Update", subresource: "", apiVersion, fields };
}

export function managersOf(owners: readonly Owner[]): string[] {
  return [...new Set(owners.map(({ manager }) => manager))];
}

/** The entry that a server-side apply as `manager` writes to. */
export function applyEntry(manager: string, apiVersion: string, fields: FieldSet): Owner {
  return { manager, operation: "Apply", subresource: "", apiVersion, fields };
}

/** The entries that hold the field or anything inside it. */
export function ownersAt<Holder extends Pick<Owner, "fields">>(owners: readonly Holder[], path: Path): Holder[] {
  return owners.filter(({ fields }) => !isEmpty(below(fields, path)));
}

/** An object without what the server keeps for itself. A status that has a subresource is among that. */
export function contentOf(object: JsonObject, hasStatusSubresource: boolean): JsonObject {
  return withoutServerMetadata(hasStatusSubresource ? withValue(object, ["status"], undefined) : object);
}

export function fromFieldsV1(tree: Json | undefined, isRoot = true): FieldSet {
  if (!isObject(tree)) return NO_FIELDS;
  let children: Map<string, FieldSet> | undefined;
  let member = false;
  for (const id in tree) {
    if (id === ".") member = true;
    else (children ??= new Map()).set(canonicalId(id), fromFieldsV1(tree[id], false));
  }
  if (!children) return isRoot ? NO_FIELDS : ONLY_SELF;
  return { member: member && !isRoot, children };
}

export function toFieldsV1(set: FieldSet): JsonObject {
  const tree: JsonObject = set.member && set.children.size > 0 ? { ".": {} } : {};
  for (const [id, child] of set.children) tree[id] = toFieldsV1(child);
  return tree;
}
