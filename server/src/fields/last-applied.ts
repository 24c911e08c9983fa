import { dig, parseObject, stringAt, type JsonObject } from "../base/json";
import { withoutField } from "../base/json-edits";
import { has } from "./field-set";
import { contentOf, isUpdateEntry, type Owner } from "./managed-fields";
import { fieldPath, type Path } from "./path";

export const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

export const LAST_APPLIED_POINTER = ["metadata", "annotations", LAST_APPLIED] as const;

export const LAST_APPLIED_PATH: Path = fieldPath(...LAST_APPLIED_POINTER);

/** The manifest of the last client-side apply, if the object carries a readable one. */
export function lastApplied(live: JsonObject | undefined): JsonObject | undefined {
  const text = stringAt(live, ...LAST_APPLIED_POINTER);
  return text ? parseObject(text) : undefined;
}

/** An entry made by client-side apply, under whatever name. */
export function isClientSideEntry(owner: Owner): boolean {
  return isUpdateEntry(owner, owner.manager) && has(owner.fields, LAST_APPLIED_PATH);
}

/** An object without what the server keeps for itself. The last-applied annotation only repeats a manifest. */
export function withoutNoise(object: JsonObject, hasStatusSubresource: boolean): JsonObject {
  const bare = contentOf(object, hasStatusSubresource);
  return dig(bare, ...LAST_APPLIED_POINTER) === undefined ? bare : withoutField(bare, LAST_APPLIED_POINTER);
}
