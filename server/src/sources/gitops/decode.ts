// A definition is decoded once, here, so that the code behind works with typed values.
import * as z from "zod/mini";
import { dig, isObject, nonEmpty, withValue, type JsonObject, type Pointer } from "../../base/json";
import { once } from "../../base/once";
import { isOpaqueText } from "../../fields/opaque";

type Table = Record<string, z.ZodMiniType>;
type Type<Value> = z.ZodMiniType<Value>;
type Values<Keys extends Table> = { [Key in keyof Keys]: z.output<Keys[Key]> };
export type Decoded<Keys extends () => Table> = Values<ReturnType<Keys>>;

/** As for the API server, a key that is null is not set. */
function orElse<Value, Unset>(type: Type<Value>, unset: Unset): Type<Value | Unset> {
  const withDefault = z.transform((value: Value | null | undefined) => value ?? unset);
  return z.pipe(z.nullish(type), withDefault);
}

export const optional = <Value>(type: Type<Value>): Type<Value | undefined> => orElse(type, undefined);
export const flag = (unset = false): Type<boolean> => orElse(z.boolean(), unset);
/** Empty if it is not set. */
export const word = (): Type<string> => orElse(z.string(), "");
/** Undefined if it is empty. */
export const text = (): Type<string | undefined> =>
  z.pipe(
    word(),
    z.transform((value: string) => nonEmpty(value)),
  );
export const list = <Item>(item: Type<Item>): Type<Item[]> => orElse(z.array(item), []);
/** A map that is handed on as it is, such as a chart's values. */
export const anyMap = (): Type<JsonObject> => z.custom<JsonObject>(isObject);
export const map = (): Type<JsonObject> => orElse(anyMap(), {});
export const group = <Keys extends Table>(keys: Keys): Type<Values<Keys>> =>
  z.pipe(orElse(z.unknown(), {}), z.object(keys)) as Type<Values<Keys>>;

const EXPECTED: Readonly<Record<string, string>> = { string: "a string", boolean: "true or false", array: "a list" };

/**
 * Decodes by a table of keys, which is built at the first use. A faulty key is left out, so that the files of the
 * source can still be found, and `problem` then names it: such a source must not be built. `at` leads to the value.
 */
export function decoder<Keys extends Table>(
  table: () => Keys,
): (value: JsonObject, at?: string) => Values<Keys> & { problem?: string } {
  const schema = once(() => group(table()));
  const known = new WeakMap<JsonObject, Values<Keys>>();
  const decode = (value: JsonObject, at: string): Values<Keys> => {
    const result = schema().safeParse(value);
    if (result.success) return result.data;
    const [issue] = result.error.issues as [z.core.$ZodIssue];
    const pointer = issue.path as Pointer;
    const key = at + pointer.join(".").replace(/\.(\d+)/g, "[$1]");
    const problem = isOpaqueText(dig(value, ...pointer))
      ? `Its ${key} comes from a Secret, so Fieldwise cannot know it. Set it in the file, or in a ConfigMap.`
      : `Its ${key} must be ${expectedBy(issue)}. Correct that key.`;
    return { ...decode(withValue(value, pointer, undefined), at), problem };
  };
  return (value, at = "") => {
    const decoded = known.get(value) ?? decode(value, at);
    known.set(value, decoded);
    return decoded;
  };
}

/** It never quotes the value, which may be secret. */
function expectedBy(issue: z.core.$ZodIssue): string {
  if (issue.code === "invalid_value") return `one of ${issue.values.map(String).join(", ")}`;
  if (issue.code === "invalid_union") return "a number";
  return EXPECTED[issue.code === "invalid_type" ? issue.expected : ""] ?? "a map";
}
