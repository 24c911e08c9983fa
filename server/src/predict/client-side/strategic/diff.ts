import { equal, field, isObject, objectAt, type Json, type JsonObject } from "../../../base/json";
import { setField } from "../../../base/json-edits";
import { isEmptyCollection } from "../../../base/zero-values";
import { hasPatchStrategy, patchMergeKey, type MergeType } from "../../../fields/merge-type";
import { compareAsGo, goJson } from "../../go-json";
import { combinePatches } from "./apply";
import { DELETE_FROM, PATCH, RETAIN_KEYS, SET_ORDER } from "./directives";
import { fieldOf, groupItems, itemId, itemOf, PatchError, type Position } from "./position";

/** kubectl compares the file twice: with the live object for changes, and with the last apply for deletions. */
type Pass = "changes" | "deletions";

interface ListPatch {
  readonly items: Json[];
  readonly deletedValues: Json[];
  readonly order: Json[];
}

/** Up to this length, Go's sort of a list is known to reverse the items that compare as equal. */
export const LONGEST_PREDICTABLE_SORT = 12;

/** The strategic merge patch that kubectl sends for a built-in kind. Throws a PatchError where it builds none. */
export function threeWayStrategicPatch(
  original: JsonObject,
  written: JsonObject,
  live: JsonObject,
  type: MergeType,
): JsonObject {
  const root = { type, trail: [] };
  const changes = diffMaps(live, written, root, "changes", false);
  return combinePatches(diffMaps(original, written, root, "deletions", false), changes, type);
}

function diffMaps(old: JsonObject, written: JsonObject, position: Position, pass: Pass, retains: boolean): JsonObject {
  const patch: JsonObject = {};
  const putUnlessEmpty = (key: string, value: Json): void => {
    if (!isEmptyCollection(value)) setField(patch, key, value);
  };
  for (const [key, value] of Object.entries(written)) {
    const before = field(old, key);
    const child = fieldOf(position, key);
    const { schema } = child.type;
    const areMaps = isObject(before) && isObject(value);
    if (areMaps && !hasPatchStrategy(schema, "replace")) {
      putUnlessEmpty(key, diffMaps(before, value, child, pass, hasPatchStrategy(schema, "retainKeys")));
    } else if (Array.isArray(before) && Array.isArray(value) && hasPatchStrategy(schema, "merge")) {
      const { items, deletedValues, order } = diffLists(before, value, child, pass);
      putUnlessEmpty(key, items);
      putUnlessEmpty(DELETE_FROM + key, deletedValues);
      putUnlessEmpty(SET_ORDER + key, order);
    } else if (pass === "changes" && (areMaps || !equal(before, value))) {
      // A map with the strategy `replace` is sent even if it is unchanged.
      setField(patch, key, value);
    }
  }
  const dropped = Object.keys(old).filter((key) => field(written, key) === undefined);
  if (pass === "deletions") dropped.forEach((key) => setField(patch, key, null));
  if (retains && (!isEmptyCollection(patch) || dropped.some((key) => old[key] !== null))) {
    const retained = Object.keys(written).filter((key) => written[key] !== null);
    putUnlessEmpty(RETAIN_KEYS, retained.sort(compareAsGo));
  }
  return patch;
}

function diffLists(old: Json[], written: Json[], list: Position, pass: Pass): ListPatch {
  if (old.length === 0) return { items: pass === "changes" ? written : [], deletedValues: [], order: [] };
  const key = patchMergeKey(list.type.schema);
  return key === undefined ? diffValueLists(old, written, list, pass) : diffKeyedLists(old, written, list, key, pass);
}

function byText(a: Json | undefined, b: Json | undefined): number {
  const textOf = (value: Json = null): string => (typeof value === "string" ? value : goJson(value));
  return compareAsGo(textOf(a), textOf(b));
}

/** The values that `some` holds more often than `others` does, once each. */
function surplus(some: Json[], others: Json[], list: Position): Json[] {
  const counted = groupItems(others, list);
  return [...groupItems(some, list)]
    .filter(([id, group]) => group.length > (counted.get(id)?.length ?? 0))
    .flatMap(([, group]) => group.slice(0, 1));
}

function diffValueLists(old: Json[], written: Json[], list: Position, pass: Pass): ListPatch {
  if (pass === "deletions") {
    const deletedValues = surplus(old, written, list).sort(byText);
    return { items: [], deletedValues, order: deletedValues.length > 0 ? written : [] };
  }
  // kubectl has sorted the live list by the time that it compares the order.
  const isSame = equal(old.toSorted(byText), written);
  return { items: surplus(written, old, list), deletedValues: [], order: isSame ? [] : written };
}

function diffKeyedLists(old: Json[], written: Json[], list: Position, key: string, pass: Pass): ListPatch {
  const [oldGroups, writtenGroups] = [groupItems(old, list), groupItems(written, list)];
  const idsOf = (items: Json[]): string[] => items.map((item) => itemId(item, list));
  const hasSameIds = equal(idsOf(old), idsOf(written));
  const keyOf = (item: Json | undefined): JsonObject => ({ [key]: field(item, key) ?? null });
  const retains = hasPatchStrategy(list.type.schema, "retainKeys");

  const items: Json[] = [];
  for (const [id, group] of writtenGroups) {
    const partners = oldGroups.get(id) ?? [];
    // Items that share an id pair up from the last to the first, because kubectl sorts both lists first.
    const patches = group.toReversed().flatMap((item, index) => {
      const partner = partners.at(-1 - index);
      if (partner === undefined) return pass === "changes" ? [item] : [];
      const patch = diffMaps(objectAt(partner), objectAt(item), itemOf(list, item), pass, retains);
      return isEmptyCollection(patch) ? [] : [{ ...patch, ...keyOf(item) }];
    });
    // Lists with the same ids are sorted alike, so their pairs are certain even where the order of the pairs is not.
    const sortMatters = !hasSameIds || patches.length > 1;
    if (sortMatters && (isSortedUnpredictably(partners, old) || isSortedUnpredictably(group, written)))
      throw new PatchError("unstable-order", list);
    items.push(...patches);
  }
  if (pass === "deletions") {
    const unpaired = [...oldGroups].flatMap(([id, group]) => group.slice(writtenGroups.get(id)?.length ?? 0));
    unpaired.sort((a, b) => byText(field(a, key), field(b, key)));
    items.push(...unpaired.map((item) => ({ ...keyOf(item), [PATCH]: "delete" })));
  }
  const setsOrder = items.length > 0 || (pass === "changes" && !hasSameIds);
  return { items, deletedValues: [], order: setsOrder ? written.map(keyOf) : [] };
}

function isSortedUnpredictably(group: readonly Json[], list: readonly Json[]): boolean {
  return list.length > LONGEST_PREDICTABLE_SORT && group.some((item) => !equal(item, group[0]));
}
