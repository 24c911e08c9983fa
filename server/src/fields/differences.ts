import { equal, field, isObject, type Json, type Pointer } from "../base/json";

export interface Difference {
  readonly pointer: Pointer;
  readonly left: Json | undefined;
  readonly right: Json | undefined;
}

/** Where two values differ, by key and index, whatever the schema says. */
export function differences(left: Json | undefined, right: Json | undefined, pointer: Pointer = []): Difference[] {
  if (isObject(left) && isObject(right)) {
    return Object.keys({ ...left, ...right }).flatMap((key) =>
      differences(field(left, key), field(right, key), [...pointer, key]),
    );
  }
  if (Array.isArray(left) && Array.isArray(right)) {
    const length = Math.max(left.length, right.length);
    return Array.from({ length }, (_, index) => differences(left[index], right[index], [...pointer, index])).flat();
  }
  return equal(left, right) ? [] : [{ pointer, left, right }];
}

export function spellPointer(pointer: Pointer): string {
  return pointer.map((key) => (typeof key === "number" ? `[${key}]` : `.${key}`)).join("");
}

export function isWithin(pointer: Pointer, ancestor: Pointer): boolean {
  return ancestor.every((key, i) => pointer[i] === key);
}

/** Whether the pointer lies within one of the others, or holds one. */
export function touchesAny(others: readonly Pointer[], pointer: Pointer): boolean {
  return others.some((other) => isWithin(other, pointer) || isWithin(pointer, other));
}
