import { isObject, parseJson, type JsonObject } from "./json";

/** Undefined if the text is not JSON, or holds anything but an object. */
export function parseObject(text: string): JsonObject | undefined {
  try {
    const value = parseJson(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
