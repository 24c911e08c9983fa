// A value of a custom resource as a CEL rule sees it.
import { isObject, objectAt, type Json, type JsonObject } from "../../../base/json";
import { celLibrary } from "./libraries";
import { itemId, schemaBelow } from "./places";

const RESERVED =
  /^(as|break|const|continue|else|false|for|function|if|import|in|let|loop|namespace|null|package|return|true|var|void|while)$/;
const ESCAPES: Readonly<Record<string, string>> = {
  __: "__underscores__",
  ".": "__dot__",
  "-": "__dash__",
  "/": "__slash__",
};

const BY_FORMAT: Readonly<Partial<Record<string, (text: string) => unknown>>> = {
  byte: (text) => Uint8Array.from(Buffer.from(text, "base64")),
  date: (text) => new Date(text),
  "date-time": (text) => new Date(text),
  duration: (text): unknown => celLibrary().evaluate("duration(text)", { text }),
};

/** With `inOrder`, the lists whose order means nothing are sorted, since CEL compares those without regard to it. */
export function celValue(value: Json, schema: JsonObject, inOrder: boolean): unknown {
  const below = (child: Json, key: string | number): unknown =>
    celValue(child, schemaBelow(schema, key) ?? {}, inOrder);
  if (typeof value === "number") return schema.type === "number" || !Number.isInteger(value) ? value : BigInt(value);
  if (typeof value === "string")
    return typeof schema.format === "string" ? (BY_FORMAT[schema.format]?.(value) ?? value) : value;
  if (Array.isArray(value)) {
    const isUnordered = inOrder && (schema["x-kubernetes-list-type"] ?? "atomic") !== "atomic";
    return (isUnordered ? value.toSorted((a, b) => itemId(a, schema).localeCompare(itemId(b, schema))) : value).map(
      below,
    );
  }
  if (!isObject(value)) return value;
  const declared = objectAt(schema, "properties");
  const entries = new Map<string, unknown>();
  for (const [key, child] of Object.entries(value)) {
    if (!Object.hasOwn(declared, key)) entries.set(key, below(child, key));
    else if (child !== null) for (const name of namesOf(key)) entries.set(name, below(child, key));
  }
  return entries;
}

/** A rule spells a field's name so that it is an identifier. */
function namesOf(key: string): string[] {
  return RESERVED.test(key) ? [key, `__${key}__`] : [key.replace(/__|[./-]/g, (part) => ESCAPES[part] ?? part)];
}
