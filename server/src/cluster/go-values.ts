// Schemas for values as Go reads and writes them: an empty one may also be null, or be left out.
import * as z from "zod/mini";
import { isObject, nonEmpty, type JsonObject } from "../base/json";

export function emptiable<In, Out>(
  schema: z.ZodMiniType<In>,
  read: (value: In | undefined) => Out,
): z.ZodMiniType<Out> {
  const transform = z.transform((value: In | null | undefined) => read(value ?? undefined));
  return z.pipe(z.nullish(schema), transform);
}

export function arrayOf<Item>(item: z.ZodMiniType<Item>): z.ZodMiniType<Item[]> {
  return emptiable(z.array(item), (items = []) => items);
}

export const STRING = emptiable(z.string(), (text = "") => text);
export const STRINGS = arrayOf(z.string());
/** A string for which empty means not set. */
export const TEXT = emptiable(z.string(), nonEmpty);
export const FLAG = emptiable(z.unknown(), (value) => value === true);
/** Taken as it is, without a copy. */
export const OBJECT = z.custom<JsonObject>(isObject);

export function texts<Key extends string>(...keys: readonly Key[]): Record<Key, typeof TEXT> {
  return Object.fromEntries(keys.map((key) => [key, TEXT])) as Record<Key, typeof TEXT>;
}
