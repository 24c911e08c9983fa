import { arrayAt, nonEmpty, objectAt, stringAt, type JsonObject } from "../../../../base/json";
import { nameOf, namespaceOf, type Identity } from "../../../../fields/identity";
import { isOpaqueText } from "../../../../fields/opaque";
import { standsFor } from "../../inventory";
import { hasOwnerLabels, hasPolicy, isIgnored, KUSTOMIZE_GROUP } from "../marks";

/** The objects that a live Kustomization last applied. */
export function inventoryOf(live: JsonObject | undefined): Identity[] {
  return arrayAt(live, "status", "inventory", "entries").flatMap((entry) => {
    const [, namespace, name, group, kind] = /^([^_]*)_(.+)_([^_]*)_([^_]+)$/.exec(stringAt(entry, "id") ?? "") ?? [];
    if (name === undefined || kind === undefined) return [];
    const apiVersion = [group, stringAt(entry, "v")].filter(Boolean).join("/");
    return [{ apiVersion, kind, namespace: nonEmpty(namespace), name: name.replaceAll("__", ":") }];
  });
}

export function hasOpaqueName(object: JsonObject): boolean {
  return isOpaqueText(nameOf(object)) || isOpaqueText(namespaceOf(object));
}

/** The object under the name of the one entry that fits it and no other object. Undefined if there is no such entry. */
export function namedByInventory(
  object: JsonObject,
  inventory: readonly Identity[],
  all: readonly JsonObject[],
): JsonObject | undefined {
  if (!hasOpaqueName(object)) return object;
  const isFree = (entry: Identity): boolean => !all.some((other) => !hasOpaqueName(other) && standsFor(entry, other));
  const [entry, ...others] = inventory.filter((candidate) => standsFor(candidate, object) && isFree(candidate));
  if (!entry || others.length > 0) return undefined;
  const { name, namespace = namespaceOf(object) } = entry;
  return { ...object, metadata: { ...objectAt(object, "metadata"), name, ...(namespace === "" ? {} : { namespace }) } };
}

/** Whether a Kustomization leaves this object of its inventory in place when it prunes. */
export function isSpared(kustomization: JsonObject, live: JsonObject): boolean {
  return (
    !hasOwnerLabels(KUSTOMIZE_GROUP, kustomization, live) || hasPolicy(live, "prune", "disabled") || isIgnored(live)
  );
}
