// A marker is a unique value that is written at a site, to see in which rendered fields it arrives.
import { isObject, stringifyJson, type Json, type Pointer } from "../../base/json";
import { differences, type Difference } from "../../fields/differences";
import { applyEdit, editBetween, type TextEdit } from "../../manifest/edits";
import type { Span } from "../../manifest/source-node";
import { PathMap } from "../../system/paths";
import type { Changes } from "../source-file";
import { holdsVariable, lastKey, type Site } from "./site";

/** With more, a number would no longer pass for a port. */
export const MAX_MARKERS = 1000;
const FIRST_NUMBER = 10_007;
/** A template that adds one to a marker must not arrive at the next. */
const NUMBER_STEP = 37;

export interface Marker {
  readonly site: Site;
  /** The marker as the output spells it. */
  readonly text: string;
  /** What writes it into the site's file. Undefined if that cannot be done. */
  readonly edit: TextEdit | undefined;
}

/** The text before and after the part of a string that a site supplies, such as the repository before a tag. */
export type Frame = readonly [before: string, after: string];

/** A field in which a marker has arrived. */
export interface Arrival {
  readonly site: Site;
  readonly pointer: Pointer;
  readonly frame?: Frame;
}

/** The marker with this index. None is a part of another. */
export function markerAt(site: Site, index: number): Marker {
  const { value, file } = site;
  const letters = String(index)
    .padStart(3, "0")
    .replace(/\d/g, (digit) => "abcdefghij".charAt(Number(digit)));
  const token = typeof value === "number" ? FIRST_NUMBER + NUMBER_STEP * index : `fieldwisemk${letters}`;
  const text = site.rewrite(Array.isArray(value) ? [token] : isObject(value) ? { [token]: token } : token);
  return { site, text: String(token), edit: text === undefined ? undefined : editBetween(file.text, text) };
}

/** The files with as many of the markers as fit. Of two that would be written in one place, the first is. */
export function writeMarkers(markers: readonly Marker[]): { changed: Changes; written: Marker[] } {
  const byFile = new PathMap<{ readonly text: string; readonly edits: TextEdit[]; readonly taken: Span[] }>();
  const written = markers.filter(({ site: { file, span }, edit }) => {
    const inFile = byFile.get(file.path) ?? { text: file.text, edits: [], taken: [] };
    if (!edit || inFile.text !== file.text) return false;
    if (inFile.taken.some((other) => touches(other, edit) || touches(other, span))) return false;
    inFile.edits.push(edit);
    inFile.taken.push(edit, span);
    byFile.set(file.path, inFile);
    return true;
  });
  const changed = Array.from(
    byFile,
    ([path, { text, edits }]) => [path, edits.sort((a, b) => b.start - a.start).reduce(applyEdit, text)] as const,
  );
  return { changed: new Map(changed), written };
}

function touches(a: Span, b: Span): boolean {
  return a.start <= b.end && b.start <= a.end;
}

export function isEmptySite({ value }: Site): boolean {
  return !value || typeof value === "object";
}

/** Whether the output shows something else than the site's own text, such as a fallback or the value of a variable. */
export function isPlaceholder(site: Site): boolean {
  return isEmptySite(site) || holdsVariable(site);
}

/**
 * Where the markers have arrived in one object. `isPlain` says that they did nothing to it but take the place of their
 * sites' values. Otherwise one of them may have led another to a field that its site does not feed.
 */
export function arrivalsIn(
  original: Json,
  marked: Json,
  markers: readonly Marker[],
  isUnstable: (pointer: Pointer) => boolean,
): { arrivals: Arrival[]; isPlain: boolean } {
  const changes = differences(original, marked).map((difference) => {
    const texts = readings(difference.right);
    return { ...difference, found: markers.filter(({ text }) => texts.some((reading) => reading.includes(text))) };
  });
  return {
    arrivals: changes.flatMap(({ pointer, left, right, found }) =>
      found.map((marker) => ({
        site: marker.site,
        pointer: left === undefined ? pointer.slice(0, -1) : pointer,
        frame: frameOf(marker, right, found),
      })),
    ),
    isPlain: changes.every((change) =>
      change.found.length > 0
        ? isSubstitution(change, change.found)
        : isUnstable(change.pointer) || isChecksum(change) || isGeneratedName(change),
    ),
  };
}

function withoutMarkers(text: string, markers: readonly Marker[]): string {
  const plain = ({ value }: Site): string => (typeof value === "string" ? value : stringifyJson(value));
  return markers.reduce((rest, marker) => rest.replaceAll(marker.text, () => plain(marker.site)), text);
}

function isSubstitution({ left, right }: Difference, found: readonly Marker[]): boolean {
  if (found.every(({ site }) => isPlaceholder(site)) && found.length === 1) return true;
  const before = readings(left);
  return readings(right).some(
    (text, index) =>
      found.some((marker) => text.includes(marker.text)) && withoutMarkers(text, found) === before[index],
  );
}

function frameOf(marker: Marker, value: Json | undefined, found: readonly Marker[]): Frame | undefined {
  const [before, after, ...more] = typeof value === "string" ? value.split(marker.text) : [];
  if (before === undefined || after === undefined || more.length > 0) return undefined;
  return [withoutMarkers(before, found), withoutMarkers(after, found)];
}

/** Charts put a hash of their configuration into the pods, so that these restart when it changes. */
export function isChecksum({ pointer, left, right }: Difference): boolean {
  if (typeof left !== "string" || typeof right !== "string") return false;
  const section = pointer.findLast((key) => key === "annotations" || key === "labels" || key === "env");
  const looksHashed = left.length === right.length && [left, right].every((text) => /^[0-9a-f]{8,}$/.test(text));
  return section !== undefined && (/checksum|hash/i.test(lastKey(pointer)) || (looksHashed && section !== "labels"));
}

/** kustomize ends the name of a generated object with a hash of its content. */
function isGeneratedName({ left, right }: Difference): boolean {
  const [before, after] = [left, right].map((name) =>
    typeof name === "string" ? /^(.+)-[2456789bcdfghkmt]{10}$/.exec(name)?.[1] : undefined,
  );
  return before !== undefined && before === after;
}

/** The value itself, and what it says if it is base64, as in a Secret. */
export function readings(value: Json | undefined): string[] {
  if (typeof value === "string") return [value, Buffer.from(value, "base64").toString()];
  return value === undefined ? [] : [stringifyJson(value)];
}
