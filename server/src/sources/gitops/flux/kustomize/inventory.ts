import { arrayAt, objectAt, stringAt, type JsonObject } from "../../../../base/json";
import { nameOf } from "../../../../cluster/reply-shapes";
import { isOpaqueText } from "../../../../fields/opaque";
import type { DroppedObject } from "../../../source";
import { namespaceOf } from "../../definition";
import { standsFor } from "../../inventory";

/** The objects that a live Kustomization last applied. */
export function inventoryOf(live: JsonObject | undefined): DroppedObject[] {
  return arrayAt(live, "status", "inventory", "entries").flatMap((entry) => {
    const [, namespace, name, group, kind] = /^([^_]*)_(.+)_([^_]*)_([^_]+)$/.exec(stringAt(entry, "id") ?? "") ?? [];
    if (name === undefined || kind === undefined) return [];
    const apiVersion = [group, stringAt(entry, "v")].filter(Boolean).join("/");
    return [
      { apiVersion, kind, namespace: namespace === "" ? undefined : namespace, name: name.replaceAll("__", ":") },
    ];
  });
}

export function hasOpaqueName(object: JsonObject): boolean {
  return isOpaqueText(nameOf(object)) || isOpaqueText(namespaceOf(object));
}

/** The object under the name of the one entry that fits it and no other object. Undefined if there is no such entry. */
export function namedByInventory(
  object: JsonObject,
  inventory: readonly DroppedObject[],
  all: readonly JsonObject[],
): JsonObject | undefined {
  if (!hasOpaqueName(object)) return object;
  const isFree = (entry: DroppedObject): boolean =>
    !all.some((other) => !hasOpaqueName(other) && standsFor(entry, other));
  const [entry, ...others] = inventory.filter((candidate) => standsFor(candidate, object) && isFree(candidate));
  if (!entry || others.length > 0) return undefined;
  const { name, namespace = namespaceOf(object) } = entry;
  return { ...object, metadata: { ...objectAt(object, "metadata"), name, ...(namespace === "" ? {} : { namespace }) } };
}
