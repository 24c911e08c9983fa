import type { JsonObject } from "../../base/json";
import { nameOf } from "../../cluster/reply-shapes";
import { groupKindOf } from "../../fields/kind-schema";
import { fitsOpaque } from "../../fields/opaque";
import type { DroppedObject } from "../source";
import { namespaceOf, typeOf } from "./definition";

/** Whether a controller's record of an object may stand for this built one, whose name may be partly opaque. */
export function standsFor(entry: DroppedObject, object: JsonObject): boolean {
  return (
    entry.kind === object.kind &&
    fitsOpaque(nameOf(object), entry.name) &&
    groupKindOf(entry) === typeOf(object) &&
    // An object of a kind without namespaces may be given one in its file.
    (entry.namespace === undefined || namespaceOf(object) === "" || fitsOpaque(namespaceOf(object), entry.namespace))
  );
}

export function droppedFrom(inventory: readonly DroppedObject[], objects: readonly JsonObject[]): DroppedObject[] {
  return inventory.filter((entry) => !objects.some((object) => standsFor(entry, object)));
}
