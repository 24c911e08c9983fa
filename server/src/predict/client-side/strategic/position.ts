import { groupBy } from "../../../base/groups";
import { arrayAt, dig, equal, field, isObject, type Json, type Pointer } from "../../../base/json";
import { FREE_FORM, patchMergeKey, typeOfKey, type MergeType } from "../../../fields/merge-type";
import { goJson } from "../../go-json";
import type { ListTrouble } from "../../validate";

/** A field by its name, or a list item by the value of its merge key. */
type TrailStep = string | { readonly key: string; readonly value: Json | undefined };

/** Where in an object a patch is being built or applied. */
export interface Position {
  readonly type: MergeType;
  readonly trail: readonly TrailStep[];
}

export class PatchError extends Error {
  constructor(
    readonly trouble: ListTrouble,
    readonly position: Position,
  ) {
    super(`A strategic merge patch failed: ${trouble}.`);
  }
}

export function fieldOf({ type, trail }: Position, name: string): Position {
  return { type: typeOfKey(type, name) ?? FREE_FORM, trail: [...trail, name] };
}

export function itemOf({ type, trail }: Position, item: Json): Position {
  const key = patchMergeKey(type.schema) ?? "";
  return { type: type.list?.items ?? FREE_FORM, trail: [...trail, { key, value: field(item, key) }] };
}

/** What a patch knows an item by. That is one field at most, so a port is its number, whatever the protocol. */
export function itemId(item: Json, list: Position): string {
  const key = patchMergeKey(list.type.schema);
  if (isObject(item) !== (key !== undefined) || Array.isArray(item)) throw new PatchError("malformed", list);
  const value = key === undefined ? item : field(item, key);
  if (value === undefined) throw new PatchError("no-merge-key", list);
  return goJson(value);
}

/** The items that share an id, by that id, in the order of first appearance. */
export function groupItems(items: readonly Json[], list: Position): Map<string, Json[]> {
  return groupBy(items, (item) => itemId(item, list));
}

/** Follows the position in a manifest, as far as the manifest has it. */
export function pointerTo(manifest: Json, { trail }: Position): Pointer {
  const pointer: (string | number)[] = [];
  for (const step of trail) {
    const next =
      typeof step === "string"
        ? step
        : arrayAt(manifest, ...pointer).findIndex((item) => equal(field(item, step.key), step.value));
    if (dig(manifest, ...pointer, next) === undefined) break;
    pointer.push(next);
  }
  return pointer;
}
