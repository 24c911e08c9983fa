import { dig, type Json, type Pointer } from "../../base/json";

/** A JSON pointer, such as `/spec/replicas`. The value tells whether a number in it is an index or a key. */
export function parsePointer(text: string, value: Json | undefined): Pointer {
  const pointer: (string | number)[] = [];
  for (const part of text.split("/").slice(1)) {
    const isIndex = /^\d+$/.test(part) && Array.isArray(dig(value, ...pointer));
    pointer.push(isIndex ? Number(part) : part.replaceAll("~1", "/").replaceAll("~0", "~"));
  }
  return pointer;
}
