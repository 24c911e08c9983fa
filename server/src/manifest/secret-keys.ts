import { isObject, stringAt, type Json, type JsonObject } from "../base/json";
import { splitApiVersion } from "../fields/identity";
import { HIDDEN_KEY, isMalformedKey, looksLikeSecret } from "../fields/secret";
import type { SourceNode, Span } from "./source-node";

const IDENTIFYING_KEYS = ["apiVersion", "kind", "metadata"];
/** The maps of a built-in object in which the server refuses a malformed key. */
const STRICT_MAPS = ["metadata", "annotations", "data", "stringData", "binaryData"];

/** A repeated key shows that a `---` was forgotten, and then any field may come from a Secret whose kind was overridden. */
export function mayBeSecret(node: SourceNode, value: JsonObject): boolean {
  return looksLikeSecret(value) || IDENTIFYING_KEYS.some((key) => node.repeatedKeys?.includes(key));
}

/**
 * Gives each malformed key of a Secret another name, so that it reaches no path, message or request. The server refuses
 * the new name as it would the old one. A custom resource may accept any key, so it keeps its own.
 */
export function withoutMalformedKeys(node: SourceNode, value: JsonObject): { node: SourceNode; value: JsonObject } {
  const { group } = splitApiVersion(stringAt(value, "apiVersion") ?? "");
  const isBuiltIn = !group.includes(".") || group.endsWith(".k8s.io");
  return isBuiltIn ? renameKeys(node, value) : { node, value };
}

function renameKeys(node: SourceNode, map: JsonObject): { node: SourceNode; value: JsonObject } {
  const children = new Map<string, SourceNode>();
  let renamed = 0;
  const entries = Object.entries(map).map(([key, item]): [string, Json] => {
    const name = isMalformedKey(key) ? hiddenKeyName(++renamed) : key;
    const child = node.children.get(key);
    // An alias has no nodes below it, but its keys need new names all the same.
    const inner =
      isObject(item) && STRICT_MAPS.includes(key)
        ? renameKeys(child ?? { ...node, children: new Map() }, item)
        : { node: child, value: item };
    if (child && inner.node) children.set(name, inner.node);
    return [name, inner.value];
  });
  const value = Object.fromEntries(entries);
  return { node: { ...node, value, children }, value };
}

function hiddenKeyName(ordinal: number): string {
  return ordinal === 1 ? HIDDEN_KEY : `${HIDDEN_KEY} ${ordinal}`;
}

/** The map in which a key has no colon after it. That is the second half of a value, as in `{password: abc,def}`. */
export function cutValueIn(node: SourceNode, text: string): Span | undefined {
  const hasBareKey = ({ children }: SourceNode): boolean =>
    [...children].some(
      ([key, { head, value }]) =>
        value === null && !isMalformedKey(String(key)) && /^\s*[,}]/.test(text.slice(head.end, head.end + 200)),
    );
  return ["data", "stringData"].flatMap((key) => node.children.get(key) ?? []).find(hasBareKey)?.head;
}
