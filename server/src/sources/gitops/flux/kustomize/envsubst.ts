// Flux fills in variables in the way of a shell, with the forms that its envsubst package knows.
import { isOpaqueText, OPAQUE } from "../../../../fields/opaque";

/** Undefined for a variable that is not set. */
export type Variables = (name: string) => string | undefined;

export interface Substituted {
  readonly text: string;
  /** The variables that have neither a value nor a default. They come out empty. */
  readonly unset: readonly string[];
}

export class BadSubstitution extends Error {}

const NAME = /[\p{L}\p{N}_]+/uy;
const OPERATOR = /:[-=?+]|[=:]|\^\^?|,,?|\/[/#%]?|##?|%%?/y;
const DEFAULTS = [":-", ":=", ":?", ":+", "="];

export function substitute(text: string, variables: Variables): Substituted {
  const unset = new Set<string>();
  let at = 0;
  const take = (pattern: RegExp): string => {
    pattern.lastIndex = at;
    const found = pattern.exec(text)?.[0] ?? "";
    at += found.length;
    return found;
  };
  const skip = (expected: string): boolean => text.startsWith(expected, at) && (at += expected.length) > 0;

  /** Text up to one of the characters in `ends`, with the variables in it filled in. */
  const until = (ends: string, escapes: readonly string[]): string => {
    let result = "";
    while (at < text.length && !ends.includes(text.charAt(at))) {
      const escape = escapes.find((pair) => text.startsWith(pair, at));
      if (escape !== undefined && skip(escape)) result += escape.charAt(1);
      else result += skip("${") ? expression() : text.charAt(at++);
    }
    return result;
  };

  const argumentsOf = (operator: string): string[] => {
    if (operator === ":") return [until(":}", []), ...(skip(":") ? [until("}", [])] : [])];
    if (!operator.startsWith("/")) return /^[,^]|^$/.test(operator) ? [] : [until("}", [])];
    const escapes = ["$$", "\\/", "\\\\"];
    const pattern = until("/", escapes);
    if (!skip("/")) throw new BadSubstitution();
    return [pattern, until("}", escapes)];
  };

  const expression = (): string => {
    const isLength = skip("#");
    const name = take(NAME);
    const operator = isLength ? "" : take(OPERATOR);
    const given = argumentsOf(operator);
    if (name === "" || !skip("}")) throw new BadSubstitution();
    const value = variables(name);
    if (value === undefined && !DEFAULTS.includes(operator)) unset.add(name);
    if (isOpaqueText(value) && (isLength || operator !== "") && !DEFAULTS.includes(operator)) return OPAQUE;
    return isLength ? String(Buffer.byteLength(value ?? "")) : evaluate(operator, value ?? "", given);
  };

  return { text: until("", ["$$"]), unset: [...unset] };
}

function evaluate(operator: string, value: string, [first = "", second]: readonly string[]): string {
  const replacement = second ?? "";
  switch (operator) {
    case "":
      return value;
    case "^":
      return value.replace(/^./u, (letter) => letter.toUpperCase());
    case "^^":
      return value.toUpperCase();
    case ",":
      return value.replace(/^./u, (letter) => letter.toLowerCase());
    case ",,":
      return value.toLowerCase();
    case ":":
      return substring(value, first, second);
    case "/":
      return value.replace(first, () => replacement);
    case "//":
      return value.replaceAll(first, () => replacement);
    case "/#":
      return value.startsWith(first) ? replacement + value.slice(first.length) : value;
    case "/%":
      return value.endsWith(first) ? value.slice(0, value.length - first.length) + replacement : value;
    case "#":
    case "##":
    case "%":
    case "%%":
      return trimmed(value, first, operator);
    default:
      return value === "" ? first : value;
  }
}

function substring(value: string, position: string, length: string | undefined): string {
  if (![position, length ?? "0"].every((number) => /^[-+]?\d+$/.test(number))) return value;
  const start = Number(position) < 0 ? Math.max(value.length + Number(position), 0) : Number(position);
  return value.slice(start, length === undefined ? undefined : start + Number(length));
}

/** Without the shortest or the longest start or end that the pattern matches. */
function trimmed(value: string, glob: string, operator: string): string {
  const source = glob.replace(/\[[^\]]+\]|\\?./gs, (part) =>
    part === "*" ? ".*" : part === "?" ? "." : part.length > 2 ? part : part.slice(-1).replace(/[^\w\s]/, "\\$&"),
  );
  const pattern = new RegExp(`^${source}$`, "s");
  const fromStart = operator.startsWith("#");
  const lengths = Array.from(value, (_, index) => index + 1);
  const matches = lengths.filter((length) => pattern.test(fromStart ? value.slice(0, length) : value.slice(-length)));
  const length = (operator.length === 1 ? matches[0] : matches.at(-1)) ?? 0;
  return fromStart ? value.slice(length) : value.slice(0, value.length - length);
}
