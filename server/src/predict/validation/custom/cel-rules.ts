// The rules in a CRD's x-kubernetes-validations.
import { tried } from "../../../base/errors";
import {
  arrayAt,
  dig,
  equal,
  field,
  nonEmpty,
  objectAt,
  stringAt,
  textAt,
  type Json,
  type Pointer,
} from "../../../base/json";
import { withValue } from "../../../base/json-edits";
import { cached, perObject } from "../../../base/memo";
import { differences, type Difference } from "../../../fields/differences";
import type { Reason, Violation } from "../violation";
import { evaluate, usesOldSelf, type Budget, type Evaluation } from "./cel";
import { celValue } from "./cel-values";
import type { Place } from "./places";

/** A step is a list item or map entry that a loop or function goes through, or 16 characters. */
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

/** The rules of one place share its converted values. */
const convertedIn = perObject<Place, Map<Json, unknown>>(() => new Map());

/** Evaluates an expression for a value of the place. */
type Run = (expression: string, self: Json, inOrder?: boolean) => Evaluation;

function runnerFor(place: Place, isOldOptional: boolean, budget: Budget): Run {
  const { schema, old = null } = place;
  const converted = (value: Json, inOrder: boolean): unknown =>
    inOrder ? celValue(value, schema, true) : cached(convertedIn(place), value, () => celValue(value, schema, false));
  const run: Run = (expression, self, inOrder = false) => {
    const before = old !== null && usesOldSelf(expression) ? converted(old, inOrder) : undefined;
    return evaluate(expression, { self: converted(self, inOrder), old: before, isOldOptional }, budget);
  };
  // A text that does not have its format cannot be converted.
  return (...args) => tried(() => run(...args)) ?? { error: "unsupported" };
}

const holds = (result: Evaluation): boolean => "value" in result && result.value === true;

function violationOf(rule: Json, place: Place, budget: Budget): Violation | undefined {
  const { value, old = null, pointer } = place;
  const expression = (stringAt(rule, "rule") ?? "").trim();
  const [isTransition, isOldOptional] = [usesOldSelf(expression), field(rule, "optionalOldSelf") === true];
  if ((isTransition && old === null && !isOldOptional) || equal(value, old)) return undefined;
  const run = runnerFor(place, isOldOptional, budget);
  const result = run(expression, value);
  if (holds(result) || holds(run(expression, value, true))) return undefined;

  const broken = { pointer, related: [pointer], reason: REASONS[stringAt(rule, "reason") ?? ""] ?? "Invalid value" };
  // The server accepted the live value, so a rule that fails with an error on that too is not run as the server runs it.
  if ("error" in result && (result.error === "unsupported" || (old !== null && "error" in run(expression, old))))
    return {
      ...broken,
      detail: textAt(rule, "message")?.trim() ?? expression,
      doubt: "Fieldwise cannot evaluate this rule of the CRD",
    };

  const detail =
    "error" in result ? `the rule ${expression} needs a field that is not set` : messageOf(rule, value, run);
  const cause =
    old === null ? undefined : causeAmong(differences(old, value), value, (self) => holds(run(expression, self)));
  const at = [...pointer, ...(cause?.pointer ?? pointerOf(stringAt(rule, "fieldPath") ?? ""))];
  return { ...broken, pointer: at, detail, change: isTransition && cause ? { of: at, live: cause.left } : undefined };
}

function messageOf(rule: Json, value: Json, run: Run): string {
  const expression = textAt(rule, "messageExpression");
  const result = expression === undefined ? undefined : run(expression, value);
  const computed = result && "value" in result && typeof result.value === "string" ? result.value : undefined;
  return (nonEmpty(computed) ?? textAt(rule, "message") ?? `failed rule: ${stringAt(rule, "rule") ?? ""}`).trim();
}

/** The one change without which the rule would hold. */
function causeAmong(
  changes: readonly Difference[],
  value: Json,
  isAllowed: (self: Json) => boolean,
): Difference | undefined {
  if (changes.length === 1) return changes[0];
  const takenBack = ({ pointer, left }: Difference): Json =>
    withValue({ value }, ["value", ...pointer], left).value ?? null;
  return changes.slice(0, MOST_SUSPECTS).find((change) => isAllowed(takenBack(change)));
}

/** A rule's `fieldPath`, such as `.ports['a.b']`. */
function pointerOf(fieldPath: string): Pointer {
  return Array.from(fieldPath.matchAll(/\.([^.[]+)|\['(.*?)'\]/g), ([, name, key]) => name ?? key ?? "");
}
