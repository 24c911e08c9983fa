import { groupBy } from "../../base/groups";
import { equal, field, isObject, type Json, type JsonObject } from "../../base/json";
import { setField } from "../../base/json-edits";
import { isEmptyCollection } from "../../base/zero-values";
import { difference, intersection, isEmpty, NO_FIELDS, union, type FieldSet } from "../../fields/field-set";
import { FREE_FORM, typeOfKey, type ListType, type MergeType } from "../../fields/merge-type";
import { stepId } from "../../fields/path";
import { claimedBy, isGranular, itemStep, widen, without } from "../../fields/typed-value";

/**
 * Lays the manifest over the live value: leaves are replaced, granular maps and keyed lists are united.
 * What does not change is the live value itself, so that the comparisons after it can skip that part.
 */
export function merge(live: Json | undefined, written: Json, type: MergeType): Json {
  if (live === undefined) return written;
  if (!isGranular(live, type) || isEmptyCollection(live)) return equal(live, written) ? live : written;
  if (written === null) return live;
  if (isObject(live) && isObject(written)) return mergeMaps(live, written, type);
  if (Array.isArray(live) && Array.isArray(written) && type.list) return mergeLists(live, written, type.list);
  return written;
}

function mergeMaps(live: JsonObject, written: JsonObject, type: MergeType): JsonObject {
  let merged: JsonObject | undefined;
  for (const key in written) {
    const before = field(live, key);
    const after = merge(before, written[key] ?? null, typeOfKey(type, key) ?? FREE_FORM);
    if (after !== before) setField((merged ??= { ...live }), key, after);
  }
  return merged ?? live;
}

/** The manifest's items in its order, with the items that only the live list has near their old neighbours. */
function mergeLists(live: Json[], written: readonly Json[], list: ListType): Json[] {
  const idOf = (item: Json): string => stepId(itemStep(item, list));
  const liveIds = live.map(idOf);
  const writtenIds = written.map(idOf);
  const named = new Set(writtenIds);
  const matches = groupBy(live.keys(), (index) => liveIds[index]);
  const shared = writtenIds.filter((id) => matches.has(id));
  const result: Json[] = [];
  let cursor = 0;
  const takeLiveUpTo = (stop: string | undefined): void => {
    for (; cursor < live.length && liveIds[cursor] !== stop; cursor++) {
      if (!named.has(liveIds[cursor] ?? "")) result.push(live[cursor] ?? null);
    }
  };
  let nextShared = 0;
  writtenIds.forEach((id, i) => {
    takeLiveUpTo(shared[nextShared]);
    if (id === shared[nextShared]) nextShared++;
    const [match, duplicate] = matches.get(id) ?? [];
    // Live duplicates all give way to the manifest's item.
    const old = match !== undefined && duplicate === undefined ? live[match] : undefined;
    result.push(merge(old, written[i] ?? null, list.items));
  });
  takeLiveUpTo(undefined);
  return result.length === live.length && result.every((item, index) => item === live[index]) ? live : result;
}

/**
 * The paths that an apply deletes from the merged object: what the applier held before and nobody keeps.
 * `kept` is the applied set together with every rival's fields, one set for each API version, that of `previous` first.
 */
export function doomedPaths(merged: Json, type: MergeType, previous: FieldSet, kept: readonly FieldSet[]): FieldSet {
  if (isEmpty(difference(previous, kept[0] ?? NO_FIELDS))) return NO_FIELDS;
  const held = widen(previous, type);
  const pathsOf = (value: Json): FieldSet => widen(claimedBy(value, type), type);
  const present = pathsOf(merged);
  // Ownership keeps a path only if everything above it is kept too. The server settles that version by version,
  // so an item that only a later version keeps loses what the earlier ones own inside it.
  const remainder = kept.reduce<Json>(
    (sofar, owned) => without(merged, type, difference(present, union(pathsOf(sofar), widen(owned, type)))),
    without(merged, type, held),
  );
  return intersection(difference(present, pathsOf(remainder)), held);
}
