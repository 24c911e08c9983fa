import { arrayAt, field, isObject, stringsAt, type Json, type JsonObject } from "../../../base/json";
import { mapValues, setField } from "../../../base/json-edits";
import { hasPatchStrategy, patchMergeKey, type MergeType } from "../../../fields/merge-type";
import { withoutNulls } from "../merge-patch";
import { DELETE_FROM, isDeletion, PATCH, RETAIN_KEYS, SET_ORDER } from "./directives";
import { inOrder, requireSameOrder } from "./order";
import { fieldOf, groupItems, itemId, itemOf, PatchError, type Position } from "./position";

/** Laid over an object, a patch's directives and nulls are carried out. Laid over another patch, they are kept. */
type Base = "object" | "patch";

/** What the server makes of a strategic merge patch. Throws a PatchError where the server refuses it. */
export function applyStrategicPatch(live: JsonObject, patch: JsonObject, type: MergeType): JsonObject {
  return mergeMap(live, patch, { type, trail: [] }, "object");
}

/** One patch that does the work of both. */
export function combinePatches(first: JsonObject, second: JsonObject, type: MergeType): JsonObject {
  return mergeMap(first, second, { type, trail: [] }, "patch");
}

function mergeMap(old: JsonObject, patch: JsonObject, position: Position, base: Base): JsonObject {
  const { [PATCH]: directive, ...content } = patch;
  if (directive === "replace") return content;
  if (directive === "delete") return {};
  if (directive !== undefined) throw new PatchError("malformed", position);

  const retained = base === "object" && RETAIN_KEYS in patch ? stringsAt(patch, RETAIN_KEYS) : undefined;
  const merged = Object.fromEntries(Object.entries(old).filter(([key]) => retained?.includes(key) ?? true));
  const put = (key: string, value: Json | undefined): void => setField(merged, key, value);
  const entries = Object.entries(patch);
  for (const [key, value] of entries) {
    if (key.startsWith(SET_ORDER)) {
      const name = key.slice(SET_ORDER.length);
      put(name, mergeInOrder(field(merged, name), field(patch, name), arrayAt(value), fieldOf(position, name), base));
    }
    if (key === RETAIN_KEYS || key.startsWith(SET_ORDER) || key.startsWith(DELETE_FROM)) {
      if (base === "patch") put(key, value);
    } else if (field(patch, SET_ORDER + key) === undefined) {
      put(key, mergeValue(field(merged, key), value, fieldOf(position, key), base));
    }
  }
  for (const [key, doomed] of base === "object" ? entries.filter(([key]) => key.startsWith(DELETE_FROM)) : []) {
    const name = key.slice(DELETE_FROM.length);
    const remaining = arrayAt(merged, name).filter((item) => !arrayAt(doomed).includes(item));
    if (field(merged, name) !== undefined) put(name, remaining);
  }
  return merged;
}

function mergeValue(old: Json | undefined, value: Json, position: Position, base: Base): Json | undefined {
  const { schema } = position.type;
  if (isObject(old) && isObject(value))
    return hasPatchStrategy(schema, "replace") ? value : mergeMap(old, value, position, base);
  if (Array.isArray(old) && Array.isArray(value))
    return hasPatchStrategy(schema, "merge")
      ? inOrder(mergeItems(old, value, position, base), value, old, position)
      : value;
  if (base === "patch") return withoutMarked(value);
  return value === null ? undefined : withoutMarked(withoutNulls(value));
}

/** Where there is nothing to merge with, whatever carries `$patch` is left out. Other directives stay. */
function withoutMarked(value: Json): Json | undefined {
  if (Array.isArray(value)) return value.map(withoutMarked).filter((item) => item !== undefined);
  if (!isObject(value)) return value;
  return PATCH in value ? undefined : mapValues(value, withoutMarked);
}

function mergeInOrder(
  old: Json | undefined,
  patch: Json | undefined,
  wanted: readonly Json[],
  list: Position,
  base: Base,
): Json[] | undefined {
  if ([old, patch].some((side) => side !== undefined && !Array.isArray(side))) throw new PatchError("malformed", list);
  const [oldItems, patchItems] = [arrayAt(old), arrayAt(patch)];
  requireSameOrder(patchItems, wanted, list);
  if (old === undefined)
    return patch === undefined ? undefined : inOrder(arrayAt(withoutMarked(patch)), wanted, [], list);
  const merged = mergeItems(oldItems, patchItems, list, base);
  // The server merges in place, so new items that fill the room of deleted ones count as having been there before.
  return inOrder(merged, wanted, merged.slice(0, oldItems.length), list);
}

/** The old items that the patch does not delete, followed by the new ones. */
function mergeItems(old: readonly Json[], patch: readonly Json[], list: Position, base: Base): Json[] {
  if (patchMergeKey(list.type.schema) === undefined)
    return patch.length === 0 ? [...old] : [...new Set([...old, ...patch])];
  const changes = patch.filter((item) => field(item, PATCH) === undefined);
  if (patch.some((item) => field(item, PATCH) === "replace")) return changes;
  // A deletion takes every item with that id, while a change reaches only the first.
  const deleted = groupItems(patch.filter(isDeletion), list);
  const merged = old.filter((item) => !deleted.has(itemId(item, list)));
  const ids = merged.map((item) => itemId(item, list));
  for (const change of changes) {
    const id = itemId(change, list);
    const index = ids.indexOf(id);
    const match = merged[index];
    if (isObject(match) && isObject(change)) merged[index] = mergeMap(match, change, itemOf(list, change), base);
    else {
      merged.push(change);
      ids.push(id);
    }
  }
  return merged;
}
