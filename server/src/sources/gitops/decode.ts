// A definition is decoded once, here, so that the code behind works with typed values.
import * as z from "zod/mini";
import { dig, type JsonObject, type Pointer } from "../../base/json";
import { withValue } from "../../base/json-edits";
import { cached, once } from "../../base/memo";
import { emptiable, OBJECT } from "../../cluster/go-values";
import { isOpaqueText } from "../../fields/opaque";

type Table = Record<string, z.ZodMiniType>;
type Type<Value> = z.ZodMiniType<Value>;
type Values<Keys extends Table> = { [Key in keyof Keys]: z.output<Keys[Key]> };
export type Decoded<Keys extends () => Table> = Values<ReturnType<Keys>>;

export const optional = <Value>(type: Type<Value>): Type<Value | undefined> => emptiable(type, (value) => value);
export const flag = (unset = false): Type<boolean> => emptiable(z.boolean(), (value = unset) => value);
/** A map that is handed on as it is, such as a chart's values. */
export const MAP = emptiable(OBJECT, (value = {}) => value);
export const group = <Keys extends Table>(keys: Keys): Type<Values<Keys>> =>
  z.pipe(
    emptiable(z.unknown(), (value = {}) => value),
    z.object(keys),
  ) as Type<Values<Keys>>;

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
  return (value, at = "") => cached(known, value, () => decode(value, at));
}

/** It never quotes the value, which may be secret. */
function expectedBy(issue: z.core.$ZodIssue): string {
  if (issue.code === "invalid_value") return `one of ${issue.values.map(String).join(", ")}`;
  if (issue.code === "invalid_union") return "a number";
  return EXPECTED[issue.code === "invalid_type" ? issue.expected : ""] ?? "a map";
}
