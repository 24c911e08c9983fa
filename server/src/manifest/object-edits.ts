import { dig } from "../base/json";
import { readDocument, type ManifestObject } from "./document";
import { changeFields } from "./edits";
import { withEmptiedParents, type FieldChange } from "./field-changes";
import { insertInText } from "./insertion";
import type { SourceNode } from "./source-node";

/** The object as it reads after the changes. A parent that removals would leave empty goes too. */
export function changeObject(object: ManifestObject, changes: readonly FieldChange[]): ManifestObject | undefined {
  const { listIndex, document } = object;
  const { dialect } = document;
  const needed = withEmptiedParents(object.value, changes);
  if (needed.length === 0) return undefined;
  const inDocument = (areNew: boolean): FieldChange[] =>
    needed
      .filter(({ pointer }) => (dig(object.value, ...pointer) === undefined) === areNew)
      .map(({ pointer, value }) => ({
        pointer: listIndex === undefined ? pointer : ["items", listIndex, ...pointer],
        value,
      }));
  const text = inDocument(true).reduce(
    (sofar, { pointer, value = null }) => sofar && insertInText(sofar, dialect, pointer, value),
    changeFields(document.text, dialect, inDocument(false)),
  );
  const entry = text === undefined ? undefined : readDocument({ offset: 0, text, dialect })[listIndex ?? 0];
  return entry?.type === "object" ? entry : undefined;
}

/** Whether each value of the object is written once and in its own place, so that an edit of it touches no other. */
export function isPlainlyWritten({ node, listIndex, mayBeSecret }: ManifestObject): boolean {
  const isPlain = ({ style, repeatedKeys, children }: SourceNode): boolean =>
    style !== "alias" && style !== "merged" && !repeatedKeys && Array.from(children.values()).every(isPlain);
  // Another item of a List may use an anchor of this one, and the reader renames a Secret's malformed keys.
  return listIndex === undefined && !mayBeSecret && isPlain(node);
}
