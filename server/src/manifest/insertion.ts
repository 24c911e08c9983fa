import { equal, stringifyJson, type Json, type JsonObject, type Pointer } from "../base/json";
import { withValue } from "../base/json-edits";
import { applyEdit, changeFields, lineEnd, lineStart, readTreeIfValid, type TextEdit } from "./edits";
import { nodesAlong, type SourceNode } from "./source-node";
import type { Dialect } from "./source-tree";
import { blockYaml, inlineYaml } from "./write-value";

/** The text of a document with a new field or last item, and whatever is missing above it. Undefined if that fails. */
export function insertInText(text: string, dialect: Dialect, pointer: Pointer, value: Json): string | undefined {
  const root = readTreeIfValid(text, dialect);
  if (!root) return undefined;
  const nodes = nodesAlong(root, pointer);
  const [parent = root, existing] = [nodes.at(-1), pointer.slice(0, nodes.length - 1)];
  const [key, ...missing] = pointer.slice(existing.length);
  if (key === undefined) return undefined;
  const added = missing.reduceRight(asMember, value);
  const last = Array.from(parent.children.values()).at(-1);
  // An empty or null parent is simply replaced.
  if (!last) return changeFields(text, dialect, [{ pointer: existing, value: asMember(added, key) }]);
  const wanted = withValue(root.value as JsonObject, [...existing, key], added);
  const edit =
    parent.style === "block"
      ? afterInBlock(text, last, asMember(added, key))
      : afterInFlow(last, asMember(added, key), dialect);
  const changed = applyEdit(text, edit);
  return equal(readTreeIfValid(changed, dialect)?.value, wanted) ? changed : undefined;
}

/** A list or map with this one member. */
function asMember(value: Json, key: string | number): Json {
  return typeof key === "number" ? [value] : { [key]: value };
}

function afterInBlock(text: string, last: SourceNode, member: Json): TextEdit {
  const start = last.dash ?? last.head.start;
  const indent = (text.includes("\r\n") ? "\r\n" : "\n") + " ".repeat(start - lineStart(text, start));
  const end = lineEnd(text, text.slice(0, Math.max(last.body.end, last.head.end)).trimEnd().length);
  const lines = blockYaml(member).replace(/\n$/, "").split("\n");
  return { start: end, end, text: lines.map((line) => indent + line).join("") };
}

function afterInFlow(last: SourceNode, member: Json, dialect: Dialect): TextEdit {
  const written = dialect === "json" ? stringifyJson(member) : inlineYaml(member);
  const end = Math.max(last.body.end, last.head.end);
  return { start: end, end, text: `, ${written.slice(1, -1)}` };
}
