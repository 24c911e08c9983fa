import type { JsonObject } from "../../base/json";
import { groupKindOf, nameOf, namespaceOf, typeOf, type Identity } from "../../fields/identity";
import { fitsOpaque } from "../../fields/opaque";

/** Whether a controller's record of an object may stand for this built one, whose name may be partly opaque. */
export function standsFor(entry: Identity, object: JsonObject): boolean {
  return (
    entry.kind === object.kind &&
    fitsOpaque(nameOf(object), entry.name) &&
    groupKindOf(entry) === typeOf(object) &&
    // An object of a kind without namespaces may be given one in its file.
    (entry.namespace === undefined || namespaceOf(object) === "" || fitsOpaque(namespaceOf(object), entry.namespace))
  );
}

export function droppedFrom(inventory: readonly Identity[], objects: readonly JsonObject[]): Identity[] {
  return inventory.filter((entry) => !objects.some((object) => standsFor(entry, object)));
}
