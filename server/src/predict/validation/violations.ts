import { dig, equal, isObject, type JsonObject } from "../../base/json";
import { groupKindOf, identityOfObject } from "../../fields/identity";
import type { KindSchema } from "../../fields/kind-schema";
import { pathId } from "../../fields/path";
import { nanoUnits } from "../../fields/quantity";
import { pathAlong, valueAt } from "../../fields/typed-value";
import { customViolations } from "./custom/resource";
import { Field } from "./field";
import { DNS_SUBDOMAIN, isBase64 } from "./formats";
import { KINDS } from "./kinds/registry";
import { METADATA } from "./metadata";
import { all, at, type Rule } from "./rules";
import type { Violation } from "./violation";

/** To word and place each takes time, and an object with this many is refused anyway. */
const MOST_VIOLATIONS = 100;

/** The rules that an object breaks, in the form in which it would be stored. */
export function violationsOf(
  stored: JsonObject,
  live: JsonObject | undefined,
  { type, custom }: KindSchema,
): Violation[] {
  if (stored === live) return [];
  const found: Violation[] = [];
  const root = Field.root(stored, live, type, (violation) => found.length < MOST_VIOLATIONS && found.push(violation));
  if (!custom) READABLE(root);
  if (found.length > 0) return found;
  const ofKind = custom ? at("metadata.name", DNS_SUBDOMAIN) : KINDS[groupKindOf(identityOfObject(stored))];
  const rules = all(at("metadata", METADATA), ofKind ?? []);
  rules(root);
  // What the live object breaks too is a rule that this server does not have, or that it waives for older objects.
  const idIn = (object: JsonObject, { pointer, detail }: Violation): string =>
    `${pathId(pathAlong(object, type, pointer))} ${detail}`;
  const waived = new Set(
    live && found.length > 0
      ? root
          .violationsOfOld(rules)
          .slice(0, 2 * MOST_VIOLATIONS)
          .map((old) => idIn(live, old))
      : [],
  );
  const isWaived = (one: Violation): boolean =>
    waived.has(idIn(stored, one)) &&
    equal(dig(stored, ...one.pointer), valueAt(live, type, pathAlong(stored, type, one.pointer)));
  return [
    ...found.filter((one) => !isWaived(one)),
    ...(custom ? customViolations(stored, live, type.schema).slice(0, MOST_VIOLATIONS) : []),
  ];
}

/** The values that Go has to parse before anything is validated. */
const READABLE: Rule = (field) => {
  const { value } = field;
  if (value === field.old) return;
  if (typeof value === "object") return (isObject(value) ? field.entries : field.items).forEach(READABLE);
  const { isQuantity, schema } = field.type;
  // A sign or a suffix alone is a quantity too, of zero.
  if (
    isQuantity &&
    nanoUnits(value) === undefined &&
    !/^[+-]?\.?([KMGTPE]i|[numkMGTPE])?$(?<!^)|[eE][+-]?\d{3,}$/.test(field.text)
  )
    field.refuse("Invalid value", "must be a quantity, such as 250m, 2 or 512Mi", [], { isUnreadable: true });
  if (schema.format === "byte" && !isBase64(field.text))
    field.refuse("Invalid value", "must be base64", [], { isUnreadable: true });
};
