// Decides which source text may be printed. Only text that is known to hold no Secret value is listed, so whatever
// these rules do not foresee stays hidden.
import { stringifyJson, type JsonObject, type Pointer } from "../../base/json";
import { perObject } from "../../base/memo";
import { isWithin } from "../../fields/differences";
import { hiddenParts, hiddenTexts, maskSecret, spellsOutSecret, withoutTexts } from "../../fields/secret";
import type { ManifestObject, Unreadable } from "../../manifest/document";
import type { Lines } from "../../manifest/lines";
import { objectsOf, type ManifestFile } from "../../manifest/manifest-file";
import { exactNode, extentOf, isInsideString, shifted, type SourceNode, type Span } from "../../manifest/source-node";
import type { Place } from "../../sources/trace/rendering";
import { applyOf } from "../analysis";
import type { Checked } from "../check";

/** Whether the object is known not to be a Secret. For that the cluster must serve its kind, which may be a typo. */
function isOrdinary({ entry, analysis }: Checked): boolean {
  if (entry.type !== "object" || entry.mayBeSecret) return false;
  const apply = applyOf(analysis);
  return apply ? !apply.mayBeSecret : analysis?.request.facts?.ref !== undefined && !("data" in entry.value);
}

/** Whether all the fields of an object may be shown as they are written. */
export function isSafeAsWritten(checked: Checked): boolean {
  return checked.entry.type === "object" && isOrdinary(checked) && hiddenParts(checked.entry.value).length === 0;
}

/** The safe stretches of an item's own text, in order, as spans of its file. */
export const safeSpansOf = perObject((checked: Checked): readonly Span[] => {
  const { entry, offset } = checked;
  const spans = entry.type === "object" ? spansInObject(entry, isOrdinary(checked)) : spansInUnreadable(entry);
  return spans.map((span) => shifted(span, offset));
});

/** The safe stretches of the file in which a finding stands. */
export function safeSpansAt(checked: Checked, place: Place): readonly Span[] {
  const { entry, input } = checked;
  if (!input.rendering) return safeSpansOf(checked);
  return entry.type === "object" && isOrdinary(checked) ? spansInSource(entry, input.manifest, place) : [];
}

const IDENTITY_POINTERS = [["apiVersion"], ["kind"], ["metadata", "name"], ["metadata", "namespace"]];

function spansInObject({ node, value, document: { text } }: ManifestObject, ordinary: boolean): Span[] {
  const identity = (): Span[] =>
    IDENTITY_POINTERS.flatMap((pointer) => exactNode(node, pointer) ?? [])
      .filter((field) => typeof field.value === "string")
      .map(extentOf)
      .filter(({ start, end }) => !text.slice(start, end).includes("\n"));
  const spans = ordinary ? spansAround(node, [], hiddenParts(value)) : identity();
  const isComment = (offset: number): boolean => !isInsideString(node, text, offset);
  return spans.sort((a, b) => a.start - b.start).flatMap((span) => withoutComments(text, span, isComment));
}

/** The text of a node without the hidden parts below it. */
function spansAround(node: SourceNode, pointer: Pointer, hidden: readonly Pointer[]): Span[] {
  const below = hidden.filter((part) => isWithin(part, pointer));
  if (below.length === 0) return [extentOf(node)];
  if (below.some((part) => part.length === pointer.length)) return [];
  const children = Array.from(node.children).flatMap(([key, child]) => spansAround(child, [...pointer, key], below));
  return [node.head, ...children];
}

/** A comment may hold anything, such as an old password. */
function withoutComments(text: string, { start, end }: Span, isComment: (offset: number) => boolean): Span[] {
  const spans: Span[] = [];
  let from = start;
  for (const { index } of text.slice(start, end).matchAll(/(?<!\S)#/g)) {
    const offset = start + index;
    if (offset < from || !isComment(offset)) continue;
    spans.push({ start: from, end: offset });
    const lineEnd = text.indexOf("\n", offset);
    from = lineEnd < 0 ? end : Math.min(lineEnd, end);
  }
  return [...spans, { start: from, end }];
}

const COMMON_KEYS = ["apiVersion", "kind", "metadata"];
const KEYS_OF_OTHER_KINDS = ["spec", "status", "rules", "subjects", "roleRef", "webhooks"];
const CONFIG_MAP_KEYS = ["data", "binaryData"];

/** A document that cannot be read is safe only if its unindented lines are those of one object that is no Secret. */
function spansInUnreadable({ document: { text } }: Unreadable): Span[] {
  const keys = Array.from(text.matchAll(/^[^\s#-][^:\n]*/gm), ([key]) => key);
  const bodyKeys = /^kind: ConfigMap\s*$/m.test(text) ? CONFIG_MAP_KEYS : KEYS_OF_OTHER_KINDS;
  const isOneOrdinaryObject =
    new Set(keys).size === keys.length &&
    keys.includes("kind") &&
    keys.some((key) => bodyKeys.includes(key)) &&
    keys.every((key) => COMMON_KEYS.includes(key) || bodyKeys.includes(key));
  if (!isOneOrdinaryObject || spellsOutSecret(text) || /^\s+data\s*:/m.test(text)) return [];
  const isComment = (offset: number): boolean => !/^#\s*fieldwise:/.test(text.slice(offset, offset + 20));
  return withoutComments(text, { start: 0, end: text.length }, isComment);
}

const LEADING_KEY = /^\s*(- +)?["']?[\w./-]+["']?:(?=\s|$)/;
/** A template action that holds only names, and so no value of its own. */
const ACTION_WITHOUT_LITERALS = /\{\{(?:[\s|().$-]|[A-Za-z_]\w*\b)*\}\}/g;

function wordsIn(text: string): string[] {
  return text.match(/[^\s"'\\,:=[\]{}-]+/g) ?? [];
}

const secretsIn = perObject((rendered: ManifestFile) =>
  objectsOf(rendered).flatMap(({ value, mayBeSecret }) => hiddenTexts(value, mayBeSecret)),
);

const wordsShownBy = perObject(
  (object: JsonObject) => new Set(wordsIn(stringifyJson(maskSecret(object)).replaceAll("\\n", " "))),
);

/**
 * In a values file, template, patch or generator, anything on the line may feed a Secret. So only the traced stretch is
 * shown, and its value only if the ordinary object shows every word of it anyway and no Secret holds it too.
 */
function spansInSource(object: ManifestObject, rendered: ManifestFile, { lines, span }: Place): Span[] {
  const [written = ""] = lines.text.slice(span.start, span.end).split(/\s#|\n/);
  const [key = ""] = LEADING_KEY.exec(written) ?? [];
  const value = written.slice(key.length);
  const shown = wordsShownBy(object.value);
  const isSafe =
    wordsIn(value.replace(ACTION_WITHOUT_LITERALS, " ")).every((word) => shown.has(word)) &&
    withoutTexts(value, secretsIn(rendered)) === value;
  return [{ start: span.start, end: span.start + (isSafe ? written : key).length }];
}

const PUNCTUATION = /^[\s,:[\]{}-]*$/;

/** A line with only its safe text, each character in its column. An ellipsis marks what is left out, comments aside. */
export function safeLine(lines: Lines, number: number, spans: readonly Span[]): string {
  const { start = 0, text = "" } = lines.line(number) ?? {};
  const onLine = spans.filter((span) => Math.max(span.start, start) < Math.min(span.end, start + text.length));
  if (onLine.length === 0) return "";
  const conceal = (gap: string): string => {
    const [code = ""] = gap.split(/(?<!\S)#/);
    const kept = PUNCTUATION.test(code) ? code : code.replace(/\S.*/s, "…");
    return kept.padEnd(gap.length);
  };
  let shown = "";
  for (const span of onLine) {
    shown += conceal(text.slice(shown.length, Math.max(span.start - start, 0)));
    shown += text.slice(shown.length, span.end - start);
  }
  return (shown + conceal(text.slice(shown.length))).trimEnd();
}
