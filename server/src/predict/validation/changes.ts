// Rules about what an update may change.
import { arrayAt, equal, isObject, keysOf, type Pointer } from "../../base/json";
import { isEmptyCollection } from "../../base/zero-values";
import { stepId } from "../../fields/path";
import { sameQuantity } from "../../fields/quantity";
import { itemStep } from "../../fields/typed-value";
import type { Field } from "./field";
import { doubtAboutGates } from "./gates";
import { all, type Rule, type Rules } from "./rules";

/** The smallest parts in which a field differs from its live value. */
export function changedParts(field: Field): Field[] {
  const { value, old } = field;
  if (value === old) return [];
  if (Array.isArray(value) && Array.isArray(old)) return changedItems(field);
  // A map that comes or goes is told by its entries, since a single line causes each.
  const isMap = (side: unknown): boolean => isObject(side) || side === undefined || side === null;
  const keys = isMap(value) && isMap(old) ? [...new Set([...keysOf(value), ...keysOf(old)])] : [];
  if (keys.length > 0 && (field.type.schema.additionalProperties !== undefined || (value && old)))
    return keys.flatMap((key) => changedParts(field.at(key)));
  const isSame = equal(value ?? null, old ?? null) || (field.type.isQuantity === true && sameQuantity(value, old));
  return isSame ? [] : [field];
}

function changedItems(field: Field): Field[] {
  const [{ items, type }, old] = [field, arrayAt(field.old)];
  const { list } = type;
  const idOf = (item: Field["value"]): string =>
    list?.relation === "keyed" ? stepId(itemStep(item ?? null, list)) : "";
  const areInPlace = old.length <= items.length && old.every((item, index) => idOf(item) === idOf(items[index]?.value));
  const isShifted =
    old.length < items.length && old.some((item, index) => idOf(item) === "" && !equal(item, items[index]?.value));
  return areInPlace && !isShifted ? items.flatMap(changedParts) : [field];
}

/** No part of the field may change, but for those whose place within it matches `free`, as `containers.0.image` may. */
export function frozenExcept(free: RegExp | undefined, detail = ""): Rule {
  return (field) => {
    if (field.value === field.old) return;
    const of: Pointer = field.pointer;
    for (const part of changedParts(field)) {
      const isBlank = [part.value, part.old].every((side) => !side || (Array.isArray(side) && isEmptyCollection(side)));
      if (
        free?.test(part.pointer.slice(of.length).join(".")) ||
        (isBlank && typeof (part.value ?? part.old) === "object")
      )
        continue;

      part.refuse("field is immutable", detail, [], { change: { of, live: part.old }, doubt: doubtAboutGates(part) });
    }
  };
}

export const frozen = frozenExcept(undefined);

/** Rules for a struct that hold when it is updated, and if it passes the test. */
export function onUpdateIf(test: (field: Field) => boolean, ...rules: readonly Rules[]): Rule {
  const rule = all(...rules);
  return (field) => {
    if (field.old !== undefined && field.value !== field.old && test(field)) rule(field);
  };
}

export function onUpdate(...rules: readonly Rules[]): Rule {
  return onUpdateIf(() => true, ...rules);
}

export function onCreate(...rules: readonly Rules[]): Rule {
  const rule = all(...rules);
  return (field) => {
    if (field.old === undefined) rule(field);
  };
}

/** A change that is refused although the field is not immutable. */
export function refuseChange(field: Field, detail: string): void {
  field.refuse("Forbidden", detail, [], { change: { of: field.pointer, live: field.old } });
}
