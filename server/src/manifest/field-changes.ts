// Many changes to one value, made in one pass. Every pointer counts in the value as it was before any of them.
import { groupBy } from "../base/groups";
import { arrayAt, dig, objectAt, type Json, type Pointer } from "../base/json";
import { setField } from "../base/json-edits";

/** Sets the value at `pointer`, or removes the field if `value` is undefined. */
export interface FieldChange {
  readonly pointer: Pointer;
  readonly value: Json | undefined;
}

/** A copy with the changes made. Missing maps are created, and an index past the end of a list adds an item. */
export function withFieldChanges(root: Json, changes: readonly FieldChange[]): Json | undefined {
  return changedBelow(root, changes, 0);
}

function changedBelow(current: Json | undefined, changes: readonly FieldChange[], depth: number): Json | undefined {
  const whole = changes.find(({ pointer }) => pointer.length === depth);
  if (whole) return whole.value;
  const byKey = groupBy(changes, ({ pointer }) => pointer[depth] ?? "");
  if (typeof changes[0]?.pointer[depth] === "number") {
    const items: (Json | undefined)[] = [...arrayAt(current)];
    for (const [index, inner] of byKey) items[Number(index)] = changedBelow(dig(current, index), inner, depth + 1);
    return items.filter((item) => item !== undefined);
  }
  const copy = { ...objectAt(current) };
  for (const [key, inner] of byKey) setField(copy, String(key), changedBelow(dig(current, key), inner, depth + 1));
  return copy;
}

/** The changes, with each parent that they would leave empty removed instead, since `{}` is a claim. None lies inside another. */
export function withEmptiedParents(
  current: Json | undefined,
  changes: readonly FieldChange[],
  at: Pointer = [],
): FieldChange[] {
  const whole = changes.find(({ pointer }) => pointer.length === at.length);
  if (whole) return current === undefined && whole.value === undefined ? [] : [whole];
  const byKey = groupBy(changes, ({ pointer }) => pointer[at.length] ?? "");
  const inner = Array.from(byKey).flatMap(([key, some]) => withEmptiedParents(dig(current, key), some, [...at, key]));
  const removed = inner.filter(({ pointer, value }) => value === undefined && pointer.length === at.length + 1);
  const isEmptied = inner.length > 0 && removed.length === Math.max(inner.length, Object.keys(current ?? {}).length);
  return isEmptied && at.length > 0 ? [{ pointer: at, value: undefined }] : inner;
}
