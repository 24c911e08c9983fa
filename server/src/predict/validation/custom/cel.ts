// CEL with the functions that Kubernetes adds and that rules use most, and with a bound on the work.
import type { Environment } from "@marcbachmann/cel-js";
import { LRUCache } from "lru-cache";
import { tried } from "../../../base/errors";
import { once } from "../../../base/memo";
import { nanoUnits, WHOLE } from "../../../fields/quantity";
import { isCidr, isIp } from "../formats";
import { celLibrary, searchFor } from "./libraries";

/** How many items and characters the rules of one object may still go through. */
export interface Budget {
  left: number;
}

/** The library gives a function no context, so this is the budget of the evaluation that is running. */
let budget: Budget = { left: 0 };

function spend<Value>(value: Value): Value {
  budget.left -= typeof value === "string" ? 1 + value.length / 16 : 1;
  if (budget.left < 0) throw new RangeError("The rule is too costly.");
  if (Array.isArray(value) || value instanceof Map) value.forEach(spend);
  return value;
}

function known<Value>(value: Value | undefined): Value {
  if (value === undefined) throw new RangeError("The result is not known.");
  return value;
}

function findAll(text: string, pattern: string, most = Infinity): string[] {
  const [search, found] = [known(searchFor(pattern, spend(text))), [] as string[]];
  while (found.length < most && search.find()) found.push(search.group() ?? "");
  return found;
}

class Quantity {
  constructor(readonly nanos: bigint) {}
}

type Ordered = bigint | number | string;
const hasNoLeadingZero = (address: string): boolean => !/(^|[./])0\d/.test(address) || address.includes(":");

const FUNCTIONS: Readonly<Record<string, (...args: never[]) => unknown>> = {
  "list.spend(): dyn": spend,
  "map.spend(): dyn": spend,
  "string.spend(): dyn": spend,
  "string.matchesRe2(string): bool": (text: string, pattern: string) => findAll(text, pattern, 1).length > 0,
  "string.find(string): string": (text: string, pattern: string) => findAll(text, pattern, 1)[0] ?? "",
  "string.findAll(string): list<string>": findAll,
  "string.charAt(int): string": (text: string, index: bigint) => known([...Array.from(spend(text)), ""][Number(index)]),
  "string.replace(string, string): string": (text: string, from: string, to: string) =>
    spend(text.replaceAll(from, () => spend(to))),
  "list.isSorted(): bool": (list: Ordered[]) => spend(list).every((item, index) => (list[index - 1] ?? item) <= item),
  "list.min(): dyn": (list: Ordered[]) => spend(list).reduce((a, b) => (b < a ? b : a)),
  "list.max(): dyn": (list: Ordered[]) => spend(list).reduce((a, b) => (b > a ? b : a)),
  "list.sum(): dyn": (list: bigint[]) => (list.length > 0 ? spend(list).reduce((a, b) => a + b) : 0n),
  "isIP(string): bool": (text: string) => isIp(text) && hasNoLeadingZero(text),
  "isCIDR(string): bool": (text: string) => isCidr(text) && hasNoLeadingZero(text),
  "isQuantity(string): bool": (text: string) => nanoUnits(text) !== undefined,
  "quantity(string): Quantity": (text: string) => new Quantity(known(nanoUnits(text))),
  "Quantity.compareTo(Quantity): int": (a: Quantity, b: Quantity) => BigInt(Math.sign(Number(a.nanos - b.nanos))),
  "Quantity.isGreaterThan(Quantity): bool": (a: Quantity, b: Quantity) => a.nanos > b.nanos,
  "Quantity.isLessThan(Quantity): bool": (a: Quantity, b: Quantity) => a.nanos < b.nanos,
  "Quantity.isInteger(): bool": ({ nanos }: Quantity) => nanos % WHOLE === 0n,
  "Quantity.asApproximateFloat(): double": ({ nanos }: Quantity) => Number(nanos) / Number(WHOLE),
};

const environment = once((): Environment => {
  const made = new (celLibrary().Environment)({ enableOptionalTypes: true, homogeneousAggregateLiterals: false })
    .registerVariable("self", "dyn")
    .registerVariable("old", "dyn")
    .registerType("Quantity", { ctor: Quantity, fields: {} })
    .registerOperator("Quantity == Quantity", (a: Quantity, b: Quantity) => a.nanos === b.nanos);
  return Object.entries(FUNCTIONS).reduce(
    (sofar, [signature, handler]) => sofar.registerFunction(signature, handler as () => unknown),
    made,
  );
});

/** A string literal, which stays as it is, or a word that is replaced. */
const WORD =
  /\b[rR](?:"[^"]*"|'[^']*')|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\.\s*(all|exists|exists_one|filter|map|split|join|matches|bind)\s*\(|(?<![\w.])oldSelf\b/g;

export function usesOldSelf(expression: string): boolean {
  return Array.from(expression.matchAll(WORD)).some(([word]) => word === "oldSelf");
}

/** The library's `has` cannot look past an index or a call. */
const HAS_AFTER_BRACKET = /\bhas\((\w[\w.]*(?:(?:\[[^\]]*\]|\([^()]*\))[\w.]*?)+)\.(\w+)\)/g;

/** The library has no bound on its loops, and runs patterns on JavaScript's engine. So those calls are redirected. */
function redirected(expression: string, oldSelf: string): string {
  return expression
    .replace(HAS_AFTER_BRACKET, "$1.?$2.hasValue()")
    .replace(WORD, (word, method: string | undefined) => {
      if (word === "oldSelf") return oldSelf;
      return method === undefined ? word : method === "matches" ? ".matchesRe2(" : `.spend().${method}(`;
    });
}

const programs = new LRUCache<string, { readonly run?: (variables: object) => unknown }>({
  max: 1000,
  memoMethod: (text) => ({ run: tried(() => environment().parse(text)) }),
});

export interface Variables {
  readonly self: unknown;
  readonly old: unknown;
  /** Whether `oldSelf` is an optional value, so that the rule also runs without one. */
  readonly isOldOptional: boolean;
}

/** `missing-field` is the one error that the server is known to meet too. */
export type Evaluation = { readonly value: unknown } | { readonly error: "missing-field" | "unsupported" };

export function evaluate(expression: string, { self, old, isOldOptional }: Variables, within: Budget): Evaluation {
  const oldSelf = !isOldOptional ? "old" : old === undefined ? "dyn(optional.none())" : "optional.of(old)";
  const { run } = programs.memo(redirected(expression, oldSelf));
  budget = within;
  try {
    const value = known(run)({ self, old: old ?? null });
    // An expression can absorb the error that ends a loop, and then has only part of its answer.
    return budget.left < 0 ? { error: "unsupported" } : { value };
  } catch (error) {
    const isMissing = error instanceof celLibrary().EvaluationError && error.code === "no_such_key" && budget.left >= 0;
    return { error: isMissing ? "missing-field" : "unsupported" };
  }
}
