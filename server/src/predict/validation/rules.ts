// The words in which the rules of built-in kinds are written. A rule passes over a field that is not set, unless it requires it.
import { isObject, stringsAt, type Json } from "../../base/json";
import { listOf, quoted } from "../../base/wording";
import { defaultOf } from "../../fields/merge-type";
import type { Field } from "./field";
import { doubtAboutGates } from "./gates";
import type { Reason } from "./violation";

export type Rule = (field: Field) => void;
export type Rules = Rule | readonly Rule[];

/** The tables are put together when they are first used, since a check of unchanged objects uses none. */
function lazily(make: () => Rule): Rule {
  let rule: Rule | undefined;
  return (field) => (rule ??= make())(field);
}

export function all(...rules: readonly Rules[]): Rule {
  return lazily(() => {
    const flat = rules.flat();
    return (field) => {
      for (const rule of flat) rule(field);
    };
  });
}

/** Rules for some fields of a struct, and then for the struct as a whole. A key with dots leads through structs. */
export function struct(table: Readonly<Record<string, Rules>>, ...whole: readonly Rules[]): Rule {
  const rules = lazily(() => all(...Object.entries(table).map(([keys, own]) => at(keys, own)), ...whole));
  return (field) => {
    if (isObject(field.value)) rules(field);
  };
}

export function at(keys: string, ...rules: readonly Rules[]): Rule {
  return lazily(() => {
    const [[first = "", ...rest], rule] = [keys.split("."), all(...rules)];
    return (field) => rule(field.at(first, ...rest));
  });
}

export function each(...rules: readonly Rules[]): Rule {
  const rule = all(...rules);
  return (field) => field.items.forEach(rule);
}

export function eachValue(...rules: readonly Rules[]): Rule {
  const rule = all(...rules);
  return (field) => field.entries.forEach(rule);
}

/** The same rules for several fields of a struct. */
export function forFields(names: string, rules: Rules): Record<string, Rules> {
  return Object.fromEntries(wordsOf(names).map((name) => [name, rules]));
}

export function wordsOf(text: string): string[] {
  return text.trim().split(/\s+/);
}

/** Rules for a struct that hold only if one of its fields passes the test, or has one of the listed values. */
export function when(keys: string, test: string | ((field: Field) => boolean), ...rules: readonly Rules[]): Rule {
  const [[first = "", ...rest], rule] = [keys.split("."), all(...rules)];
  const holds = typeof test === "string" ? is(test) : test;
  return (field) => {
    const condition = field.at(first, ...rest);
    if (holds(condition))
      rule(field.amending((found) => ({ ...found, related: [...found.related, condition.pointer] })));
  };
}

export function is(values: string): (field: Field) => boolean {
  const listed = wordsOf(values);
  return ({ value }) => typeof value !== "object" && listed.includes(String(value));
}

export function isNot(values: string): (field: Field) => boolean {
  const isListed = is(values);
  return (field) => !isListed(field);
}

export const isSet = (field: Field): boolean => field.isSet;

/** Rules that only some releases of Kubernetes 1 have. */
export function inMinors(first: number, last: number, ...rules: readonly Rules[]): Rule {
  const rule = all(...rules);
  return (field) =>
    rule(
      field.amending((found) => ({
        ...found,
        minors: {
          first: Math.max(first, found.minors?.first ?? 0),
          last: Math.min(last, found.minors?.last ?? Infinity),
        },
      })),
    );
}

export function unlessEmpty(rule: Rule): Rule {
  return (field) => {
    if (field.isSet) rule(field);
  };
}

export function satisfies(test: (value: Json) => boolean, detail: string, reason: Reason = "Invalid value"): Rule {
  return (field) => {
    // An empty text that is stored was written so, unless it is a struct's field that Go always writes.
    const isThere = field.isSet || (field.value === "" && (/^\d/.test(field.key) || defaultOf(field.type) !== ""));
    if (isThere && !test(field.value ?? null)) field.refuse(reason, detail);
  };
}

export function textThat(test: (text: string) => boolean, detail: string): Rule {
  return satisfies((value) => typeof value !== "string" || test(value), detail);
}

export function requiredIf(detail: string): Rule {
  return (field) => {
    if (!field.isSet) field.refuse("Required value", detail);
  };
}

export const required = requiredIf("");

export function forbidden(detail: string): Rule {
  return unlessEmpty(satisfies(() => false, detail, "Forbidden"));
}

/** Exactly these values, whatever others the field has elsewhere. */
export function only(values: string, condition = ""): Rule {
  const listed = wordsOf(values);
  const detail = `${listed.length > 1 ? "supported values" : "supported value"}${condition}: ${listed.map(quoted).join(", ")}`;
  return satisfies((value) => listed.some((one) => one === value), detail, "Unsupported value");
}

/** An enumeration. A value that the cluster's schema lists beyond these is one of a later release. */
export function oneOf(values: string): Rule {
  const rule = only(values);
  return (field) => {
    if (field.value !== undefined)
      rule(field.amending((found) => (stringsAt(field.type.schema, "enum").includes(field.text) ? undefined : found)));
  };
}

export function between(least: number, most: number): Rule {
  const detail = most === Infinity ? `must be at least ${least}` : `must be from ${least} to ${most}`;
  return satisfies(
    (value) => (typeof value !== "number" && typeof value !== "bigint") || (value >= least && value <= most),
    detail,
  );
}

export const NOT_NEGATIVE = between(0, Infinity);
export const POSITIVE = between(1, Infinity);

export function atMostItems(most: number): Rule {
  return satisfies(
    (value) => !Array.isArray(value) || value.length <= most,
    `may have at most ${most} items`,
    "Too many",
  );
}

/** No two of the items agree in all these fields. An item without the first of them does not count. */
export function distinct(items: readonly Field[], first?: string, ...others: readonly string[]): void {
  const seen = new Map<string, Field>();
  for (const item of items) {
    const field = first === undefined ? item : item.at(first);
    if (!field.isSet || typeof field.value === "object") continue;
    const id = others.reduce((sofar, name) => `${sofar} ${item.at(name).text}`, String(field.value));
    const earlier = seen.get(id);
    if (earlier) field.refuse("Duplicate value", "", [earlier]);
    else seen.set(id, field);
  }
}

export function unique(...keys: readonly string[]): Rule {
  return (list) => distinct(list.items, ...keys);
}

function refuseAllButOne(present: readonly Field[]): void {
  const detail = `only one of ${listOf(present.map(({ key }) => key))} may be set`;
  // The one that is new is at fault.
  const [, ...others] = present.toSorted((a, b) => Number(a.old === undefined) - Number(b.old === undefined));
  for (const field of others)
    field.refuse(
      "Forbidden",
      detail,
      present.filter((other) => other !== field),
      { doubt: doubtAboutGates(...present) },
    );
}

export function atMostOne(names: string): Rule {
  const listed = wordsOf(names);
  return (field) => refuseAllButOne(listed.map((name) => field.at(name)).filter(isSet));
}

/** A struct that has exactly one alternative. Any field but the `common` ones is one, so that later releases can add more. */
export function oneAlternative(what: string, common = ""): Rule {
  const shared = wordsOf(common);
  return (field) => {
    if (!isObject(field.value)) return;
    const present = field.entries.filter((entry) => entry.isSet && !shared.includes(entry.key));
    if (present.length === 0) field.refuse("Required value", `needs ${what}`);
    else if (present.length > 1) refuseAllButOne(present);
  };
}
