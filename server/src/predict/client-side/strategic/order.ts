import type { Json } from "../../../base/json";
import { isDeletion } from "./directives";
import { itemId, PatchError, type Position } from "./position";

/** The index at which each id first appears. */
function ranksIn(items: readonly Json[], list: Position): Map<string, number> {
  return new Map(items.map((item, index) => [itemId(item, list), index] as const).reverse());
}

/**
 * Puts a merged list in order. The items that `wanted` names follow it. Each other item goes before the first of
 * those that it preceded in `previous`.
 */
export function inOrder(
  items: readonly Json[],
  wanted: readonly Json[],
  previous: readonly Json[],
  list: Position,
): Json[] {
  const [wantedRanks, previousRanks] = [ranksIn(wanted, list), ranksIn(previous, list)];
  const sorted = (some: readonly Json[], ranks: ReadonlyMap<string, number>): Json[] => {
    const rank = (item: Json): number => ranks.get(itemId(item, list)) ?? 0;
    return [...some.filter((item) => !isDeletion(item)).sort((a, b) => rank(a) - rank(b)), ...some.filter(isDeletion)];
  };
  const isWanted = (item: Json): boolean => wantedRanks.has(itemId(item, list));
  const wasBefore = (a: Json | undefined, b: Json): boolean =>
    a !== undefined && (previousRanks.get(itemId(a, list)) ?? Infinity) < (previousRanks.get(itemId(b, list)) ?? -1);

  const others = sorted(
    items.filter((item) => !isWanted(item)),
    previousRanks,
  );
  const ordered: Json[] = [];
  for (const item of sorted(items.filter(isWanted), wantedRanks)) {
    while (wasBefore(others[0], item)) ordered.push(...others.splice(0, 1));
    ordered.push(item);
  }
  return [...ordered, ...others];
}

/** A patch must list its items in the order that it asks for. It cannot where other items stand between two repeats. */
export function requireSameOrder(patch: readonly Json[], wanted: readonly Json[], list: Position): void {
  if (wanted.length === 0) return;
  const ids = wanted.map((item) => itemId(item, list));
  let next = 0;
  for (const item of patch.filter((candidate) => !isDeletion(candidate))) {
    next = ids.indexOf(itemId(item, list), next) + 1;
    if (next === 0) throw new PatchError("scattered-repeats", list);
  }
}
