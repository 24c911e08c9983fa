// The values that differ between two forms of one object, each at the path by which the server knows it.
import { equal, type Json, type Pointer } from "../base/json";
import type { MergeType } from "./merge-type";
import { isItemKey, type Path, type Step } from "./path";
import { isGranular, partsOf, type Part } from "./typed-value";

/** A value, and where its form of the object has it. */
export interface Held {
  readonly value: Json;
  readonly pointer: Pointer;
}

export interface ValueChange {
  readonly path: Path;
  readonly before: Held | undefined;
  readonly after: Held | undefined;
  /** Set where the change is to the order of a list. It has the items that both forms share. */
  readonly order?: { readonly before: readonly Step[]; readonly after: readonly Step[] };
}

/** What is owned as a whole is one value. A map or an item that comes or goes is told by the values in it. */
export function valueChanges(before: Json, after: Json, type: MergeType): ValueChange[] {
  return changesAt([], { value: before, pointer: [] }, { value: after, pointer: [] }, type);
}

function changesAt(path: Path, before: Held | undefined, after: Held | undefined, type: MergeType): ValueChange[] {
  if (equal(before?.value, after?.value)) return [];
  const whole = { path, before, after };
  const sides = [before, after].flatMap((side) => (side ? [side.value] : []));
  const [old, now] = [partsOf(before?.value, type), partsOf(after?.value, type)];
  const isAlike = sides.every((value) => isGranular(value, type) && Array.isArray(value) === Array.isArray(sides[0]));
  // Items that share a key have no path of their own.
  if (!isAlike || [...old.values(), ...now.values()].some(({ duplicates }) => duplicates)) return [whole];

  const inside = (side: Held | undefined, part: Part | undefined): Held | undefined =>
    side && part && { value: part.value, pointer: [...side.pointer, part.at] };
  const inner = Array.from(new Map([...old, ...now]))
    .flatMap(([id, { step, type: partType }]) =>
      changesAt([...path, step], inside(before, old.get(id)), inside(after, now.get(id)), partType),
    )
    .filter((change) => sides.length === 2 || !isItemKey(change.path));
  if (sides.length === 1) return inner.length > 0 ? inner : [whole];
  if (!Array.isArray(sides[0])) return inner;
  const shared = (own: typeof old, other: typeof old): [string, Part][] => [...own].filter(([id]) => other.has(id));
  const [from, to] = [shared(old, now), shared(now, old)];
  if (from.every(([id], index) => id === to[index]?.[0])) return inner;
  const order = { before: from.map(([, { step }]) => step), after: to.map(([, { step }]) => step) };
  return [...inner, { ...whole, order }];
}
