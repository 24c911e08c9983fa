import { arrayAt, dig, equal, isObject, objectAt, stringAt, type Json, type Pointer } from "../../base/json";
import { mapValues, removalRoot } from "../../base/json-edits";
import { isEmptyCollection } from "../../base/zero-values";
import { mapTexts } from "../../fields/opaque";
import { changeFields } from "../../manifest/edits";
import { insertInText } from "../../manifest/insertion";
import { markOf, nearestNode, shifted, type SourceNode, type Span } from "../../manifest/source-node";
import type { Region, SourceFile } from "../source-file";
import type { Place } from "./rendering";

/** What a site is to its source. Each role is one constant, and code compares those, never the label. */
export interface SiteRole {
  readonly label: string;
}

/** A value in one of the user's files that may feed a rendered field. */
export interface Site {
  readonly file: SourceFile;
  readonly role: SiteRole;
  readonly span: Span;
  readonly value: Json;
  /** The name of the field that it would set. */
  readonly key: string;
  /** Set for a variable or parameter, whose name says nothing about the fields that it feeds. */
  readonly isVariable?: true;
  /** The name of the object that it is meant for, if it says. */
  readonly objectName?: string;
  /** Its place in a document, if it stands in one under the same keys as in the output. */
  readonly within?: { readonly region: Region; readonly pointer: Pointer };
  /** The file's text with another value here, or with none; undefined if that cannot be written. */
  rewrite(value: Json | undefined): string | undefined;
}

export function placeOfSite({ file, span, role }: Pick<Site, "file" | "span" | "role">): Place {
  return { file: file.path, lines: file.lines, span, role: role.label };
}

export function spanIn(region: Region, pointer: Pointer): Span {
  return shifted(markOf(nearestNode(region.root, pointer), region.text), region.offset);
}

export function wholeLine(file: SourceFile, line: number): Span {
  const { start = 0, text = "" } = file.lines.line(line) ?? {};
  return { start: start + text.length - text.trimStart().length, end: start + text.trimEnd().length };
}

export function rewriteIn(region: Region, pointer: Pointer, value: Json | undefined): string | undefined {
  const target = value === undefined ? removalRoot(region.root.value, pointer) : pointer;
  return withRegionText(region, changeFields(region.text, region.dialect, [{ pointer: target, value }]));
}

/** The file's text with a new field. `pointer` is its place in `model`, the object that the region turns into. */
export function insertIn(region: Region, model: Json, pointer: Pointer, value: Json): string | undefined {
  const { value: written } = region.root;
  const parent = counterpart(written, model, pointer.slice(0, -1));
  const [next = "", ...missing] = pointer.slice(parent.length);
  const at = typeof next === "number" ? arrayAt(written, ...parent).length : next;
  return withRegionText(region, insertInText(region.text, region.dialect, [...parent, at, ...missing], value));
}

/** A file with other text, which is undefined if that cannot be written. */
export type Rewrite = readonly [file: SourceFile, text: string | undefined];

/** The region's file, in which a field has the value that it has in `model`. The keys above it are made if needed. */
export function settingIn(region: Region, model: Json, pointer: Pointer): Rewrite {
  const { file, text, dialect, root } = region;
  const known = counterpart(root.value, model, pointer);
  const next = pointer[known.length];
  if (next === undefined) return [file, rewriteIn(region, known, dig(model, ...pointer))];
  const missing = fragmentOf(dig(model, ...pointer.slice(0, known.length)), pointer.slice(known.length));
  const [at, added] =
    typeof next === "number" ? [arrayAt(root.value, ...known).length, dig(missing, 0)] : [next, dig(missing, next)];
  return [file, withRegionText(region, insertInText(text, dialect, [...known, at], added ?? null))];
}

/** A patch tells list items apart by one of these. */
const ITEM_KEYS = ["name", "mountPath", "containerPort", "port", "topologyKey", "ip"];

/** The part of a value that leads to one field. Each list item on the way keeps what identifies it. */
export function fragmentOf(value: Json | undefined, [key, ...rest]: Pointer): Json {
  if (key === undefined) return value ?? null;
  const inner = fragmentOf(dig(value, key), rest);
  if (typeof key === "string") return { [key]: inner };
  const keys = mapValues(objectAt(value, key), (own, name) => (ITEM_KEYS.includes(name) ? own : undefined));
  return [isObject(inner) ? { ...keys, ...inner } : inner];
}

/** A value as it stands, and as it has to be written where Flux or Argo CD fills in variables. */
export function spellingsOf<Value extends Json | undefined>(value: Value): (Value | Json)[] {
  const escaped = mapTexts(value ?? null, (text) => text.replace(/\$+(?=\{)|\$\$+/g, (signs) => signs + signs));
  return equal(escaped, value ?? null) ? [value] : [value, escaped];
}

function withRegionText(
  { file: { text }, offset, text: old }: Region,
  changed: string | undefined,
): string | undefined {
  return changed === undefined ? undefined : text.slice(0, offset) + changed + text.slice(offset + old.length);
}

/** Whether its text has a `${variable}`, which Flux fills in. */
export function holdsVariable({ value }: Site): boolean {
  return typeof value === "string" && value.includes("${");
}

/** Whether the deployer has put something else in the place of a variable in its text. */
export function isFilledIn({ value }: Site, rendered: Json | undefined): boolean {
  const text = stringAt(value) ?? "";
  return text.replaceAll("$$", "").includes("${") && !stringAt(rendered)?.includes(text);
}

export function lastKey(pointer: Pointer): string {
  return pointer.findLast((key) => typeof key === "string") ?? "";
}

export function siteAt(region: Region, pointer: Pointer, role: SiteRole): Site {
  return {
    file: region.file,
    role,
    span: spanIn(region, pointer),
    value: dig(region.root.value, ...pointer) ?? null,
    key: lastKey(pointer),
    objectName: stringAt(region.root.value, "metadata", "name"),
    within: { region, pointer },
    rewrite: (value) => rewriteIn(region, pointer, value),
  };
}

export function leafPointers(node: SourceNode, pointer: Pointer = []): Pointer[] {
  if (node.children.size > 0)
    return Array.from(node.children).flatMap(([key, child]) => leafPointers(child, [...pointer, key]));
  return typeof node.value !== "object" || node.value === null || isEmptyCollection(node.value) ? [pointer] : [];
}

export function sitesIn(region: Region, role: SiteRole): Site[] {
  return leafPointers(region.root).map((pointer) => siteAt(region, pointer, role));
}

/** The place in `value` that corresponds to `pointer` in `model`, as far as there is one. List items match by name. */
export function counterpart(value: Json | undefined, model: Json | undefined, [key, ...rest]: Pointer): Pointer {
  if (key === undefined) return [];
  const name = typeof key === "number" ? stringAt(model, key, "name") : undefined;
  const at =
    name !== undefined && Array.isArray(value) ? value.findIndex((item) => stringAt(item, "name") === name) : key;
  const child = dig(value, at);
  return child === undefined ? [] : [at, ...counterpart(child, dig(model, key), rest)];
}

/** The `kind` lines of the documents of one kind. */
export function kindSitesAmong(sites: readonly Site[], kind: string): Site[] {
  return sites.filter(({ key, value, within }) => key === "kind" && value === kind && within?.pointer.length === 1);
}
