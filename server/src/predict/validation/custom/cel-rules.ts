// The rules in a CRD's x-kubernetes-validations.
import { tried } from "../../../base/errors";
import { arrayAt, dig, equal, field, objectAt, stringAt, textAt, type Json, type Pointer } from "../../../base/json";
import { withValue } from "../../../base/json-edits";
import { cached, perObject } from "../../../base/memo";
import { differences, type Difference } from "../../../fields/differences";
import type { Reason, Violation } from "../violation";
import { evaluate, usesOldSelf, type Budget, type Evaluation } from "./cel";
import { celValue } from "./cel-values";
import type { Place } from "./places";

/** This takes a few tenths of a second. The largest objects of common CRDs need a tenth of it. */
const STEPS_FOR_AN_OBJECT = 2_000_000;
const MOST_SUSPECTS = 16;

const REASONS: Readonly<Partial<Record<string, Reason>>> = {
  FieldValueDuplicate: "Duplicate value",
  FieldValueForbidden: "Forbidden",
  FieldValueRequired: "Required value",
};

export function ruleViolations(places: readonly Place[]): Violation[] {
  const budget = { left: STEPS_FOR_AN_OBJECT };
  return places.flatMap((place) => {
    const rules = place.value === null ? [] : arrayAt(place.schema, "x-kubernetes-validations");
    const seen = rules.length > 0 ? withNameOnly(place) : place;
    return rules.flatMap((rule) => violationOf(rule, seen, budget) ?? []);
  });
}

/** Of an object's metadata, a rule sees only the name. */
function withNameOnly(place: Place): Place {
  if (place.pointer.length > 0) return place;
  const reduced = (object: Json): Json => ({
    ...objectAt(object),
    metadata: { name: dig(object, "metadata", "name") ?? "" },
  });
  return { ...place, value: reduced(place.value), old: place.old && reduced(place.old) };
}

const convertedIn = perObject<Place, Map<unknown, unknown>>(() => new Map());

function violationOf(rule: Json, place: Place, budget: Budget): Violation | undefined {
  const { value, schema, pointer } = place;
  const old = place.old ?? undefined;
  const expression = stringAt(rule, "rule") ?? "";
  const [isTransition, isOldOptional] = [usesOldSelf(expression), field(rule, "optionalOldSelf") === true];
  if ((isTransition && old === undefined && !isOldOptional) || equal(value, old)) return undefined;
  const converted = (side: Json, inOrder: boolean): unknown =>
    inOrder ? celValue(side, schema, true) : cached(convertedIn(place), side, () => celValue(side, schema, false));
  const run = (text: string, self: Json, inOrder = false): Evaluation =>
    tried(() =>
      evaluate(
        text,
        {
          self: converted(self, inOrder),
          old: old === undefined || !usesOldSelf(text) ? undefined : converted(old, inOrder),
          isOldOptional,
        },
        budget,
      ),
    ) ?? { error: "unsupported" };
  const holds = (result: Evaluation): boolean => "value" in result && result.value === true;

  const result = run(expression, value);
  if (holds(result) || holds(run(expression, value, true))) return undefined;
  const said = textAt(rule, "message")?.trim();
  const isMissing = "error" in result && result.error === "missing-field";
  // The server accepted the live value, so a rule that fails with an error on that too is not being run as the server runs it.
  const isUnknown = "error" in result && (!isMissing || (old !== undefined && "error" in run(expression, old)));
  const related = [pointer];
  if (isUnknown)
    return {
      pointer,
      related,
      reason: "Invalid value",
      detail: said ?? expression.trim(),
      doubt: "Fieldwise cannot evaluate this rule of the CRD",
    };

  const worded = textAt(rule, "messageExpression");
  const message = worded === undefined ? undefined : run(worded, value);
  const computed = message && "value" in message && typeof message.value === "string" ? message.value.trim() : "";
  const detail = isMissing
    ? `the rule ${expression.trim()} needs a field that is not set`
    : computed || (said ?? `failed rule: ${expression.trim()}`);
  const suspects = old === undefined ? [] : differences(old, value).slice(0, MOST_SUSPECTS);
  const isCause = ({ pointer: inner, left }: Difference): boolean =>
    holds(run(expression, withValue({ value }, ["value", ...inner], left).value ?? null));
  const cause = suspects.length === 1 ? suspects[0] : suspects.find(isCause);
  const at = [...pointer, ...(cause?.pointer ?? pointerOf(stringAt(rule, "fieldPath") ?? ""))];
  const change =
    isTransition && old !== undefined
      ? { of: at, live: cause ? cause.left : dig(old, ...at.slice(pointer.length)) }
      : undefined;
  return { pointer: at, related, reason: REASONS[stringAt(rule, "reason") ?? ""] ?? "Invalid value", detail, change };
}

/** A rule's `fieldPath`, such as `.ports['a.b']`. */
function pointerOf(fieldPath: string): Pointer {
  return Array.from(fieldPath.matchAll(/\.([^.[]+)|\['(.*?)'\]/g), ([, name, key]) => name ?? key ?? "");
}
