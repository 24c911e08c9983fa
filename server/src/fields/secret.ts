import { distance } from "fastest-levenshtein";
import { dig, field, isObject, parseObject, stringAt, type Json, type JsonObject, type Pointer } from "../base/json";
import { withValue } from "../base/json-edits";
import { HIDDEN } from "../base/wording";
import { LAST_APPLIED } from "./last-applied";
import { SERVER_METADATA } from "./managed-fields";
import type { Path } from "./path";

export function isSecretKind({ apiVersion, kind }: { readonly apiVersion?: Json; readonly kind?: Json }): boolean {
  return kind === "Secret" && apiVersion === "v1";
}

/** Whether this is a Secret, or has the content of one under a mistyped kind or apiVersion. */
export function looksLikeSecret(object: JsonObject): boolean {
  if (isSecretKind(object) || field(object, "stringData") !== undefined) return true;
  return field(object, "data") !== undefined && distance(stringAt(object, "kind")?.toLowerCase() ?? "", "secret") <= 2;
}

/** Whether a text that is not parsed, such as a script or a broken document, may spell out a Secret. */
export function spellsOutSecret(text: string): boolean {
  if (/\bstringData["']?\s*:/.test(text)) return true;
  return /\bkind["']?\s*:\s*["']?secrets?\b/i.test(text) && /\bdata["']?\s*:/.test(text);
}

const SECTIONS = ["metadata", "data", "stringData"];
const OPEN_FIELDS = ["apiVersion", "kind", "type", "immutable"];
const OPEN_METADATA = [
  ...SERVER_METADATA,
  "name",
  "generateName",
  "namespace",
  "labels",
  "finalizers",
  "ownerReferences",
  "deletionTimestamp",
];

/** Whether this part of a Secret may be shown. A key that slipped out of `data` is still a secret, so it goes by a list. */
export function isOpenInSecret([first = "", second = ""]: Pointer): boolean {
  return first === "metadata" ? OPEN_METADATA.includes(String(second)) : OPEN_FIELDS.includes(String(first));
}

export const HIDDEN_KEY = "(hidden key)";

/** No Secret can have such a key. It is usually a key and its value read as one, as in `{password:value}`. */
export function isMalformedKey(key: string): boolean {
  return !/^[\w./-]+$/.test(key) && key !== "$patch" && !key.startsWith(HIDDEN_KEY);
}

export function withoutMalformedKeys(path: Path): Path {
  return path.map((step) =>
    step.kind === "field" && isMalformedKey(step.name) ? { ...step, name: HIDDEN_KEY } : step,
  );
}

/** The leaves of a value. A map with a malformed key counts as one leaf, so that hiding it hides the key too. */
function leavesOf(value: Json, pointer: Pointer): Pointer[] {
  if (!isObject(value) || Object.keys(value).some(isMalformedKey)) return [pointer];
  return Object.entries(value).flatMap(([key, child]) => leavesOf(child, [...pointer, key]));
}

function closedParts(value: Json, pointer: Pointer): Pointer[] {
  if (isOpenInSecret(pointer)) return nestedSecretParts(value, pointer);
  const hasOpenParts = pointer.length === 0 || (pointer.length === 1 && pointer[0] === "metadata");
  if (!isObject(value) || !hasOpenParts) return leavesOf(value, pointer);
  return Object.entries(value).flatMap(([key, child]) => closedParts(child, [...pointer, key]));
}

/** The values of the Secrets that stand inside another value, as maps or as text. */
function nestedSecretParts(value: Json, pointer: Pointer): Pointer[] {
  if (typeof value === "string") {
    if (!spellsOutSecret(value)) return [];
    // The record may only refer to a Secret, and parsing it tells the two cases apart.
    const recorded = pointer.at(-1) === LAST_APPLIED ? parseObject(value) : undefined;
    return recorded && hiddenParts(recorded).length === 0 ? [] : [pointer];
  }
  if (Array.isArray(value)) return value.flatMap((item, index) => nestedSecretParts(item, [...pointer, index]));
  if (!isObject(value)) return [];
  // A reference to a Secret also has its kind, but none of its sections.
  const isManifest = typeof value.kind === "string" && SECTIONS.some((section) => section in value);
  if (isManifest && looksLikeSecret(value)) return closedParts(value, []).map((inner) => [...pointer, ...inner]);
  // In a CRD, the keys of `properties` only declare fields.
  const declaresFields = pointer.at(-1) === "properties";
  return Object.entries(value).flatMap(([key, child]) =>
    key === "stringData" && !declaresFields
      ? leavesOf(child, [...pointer, key])
      : nestedSecretParts(child, [...pointer, key]),
  );
}

/** Where an object holds values that are never shown. `asSecret` is for one that only its text shows to be a Secret. */
export function hiddenParts(object: JsonObject, asSecret = false): Pointer[] {
  return asSecret ? closedParts(object, []) : nestedSecretParts(object, []);
}

export interface Masking {
  readonly asSecret?: boolean;
  /** Further places to hide. */
  readonly also?: readonly Pointer[];
  readonly mask?: (pointer: Pointer) => Json;
}

/** A copy in which each hidden value is replaced. An object without any comes back as it is. */
export function maskSecret(object: JsonObject, { asSecret, also = [], mask = () => HIDDEN }: Masking = {}): JsonObject {
  return [...hiddenParts(object, asSecret), ...also].reduce(
    (masked, pointer) => withValue(masked, pointer, mask(pointer)),
    object,
  );
}

export function textsIn(value: Json | undefined): string[] {
  if (value === undefined || value === null) return [];
  return typeof value === "object" ? Object.values(value).flatMap(textsIn) : [String(value)];
}

// Helm's annotations only repeat the names of the release and its namespace, which messages need.
const HELM_ANNOTATION = /^meta\.helm\.sh\/release-name(space)?$/;

/** Every hidden value of an object, with those that its last-applied annotation records. */
export function hiddenTexts(object: JsonObject | undefined, asSecret = false): string[] {
  return (object ? hiddenParts(object, asSecret) : []).flatMap((pointer) => {
    const [value, key] = [dig(object, ...pointer), String(pointer.at(-1))];
    if (HELM_ANNOTATION.test(key)) return [];
    const recorded = key === LAST_APPLIED ? parseObject(stringAt(value) ?? "") : undefined;
    const malformedKeys = isObject(value) ? Object.keys(value).filter(isMalformedKey) : [];
    return [...textsIn(value), ...malformedKeys, ...hiddenTexts(recorded, asSecret)];
  });
}

/** Cuts the hidden values of these objects out of a message. */
export function redact(message: string, ...objects: readonly (JsonObject | undefined)[]): string {
  const texts = objects.flatMap((object) => hiddenTexts(object));
  return withoutTexts(message, texts);
}

/** Cuts these texts out of a message, in every encoding in which the server may echo them. */
export function withoutTexts(message: string, texts: readonly string[]): string {
  const forms = texts
    .flatMap((text) => [text, Buffer.from(text).toString("base64"), Buffer.from(text, "base64").toString()])
    .flatMap((text) => [text, JSON.stringify(text).slice(1, -1), ...text.split("\n").map((line) => line.trim())])
    .filter((text) => text.trim() !== "")
    .sort((a, b) => b.length - a.length);
  // A very short value is cut only where it stands alone, or no word of the message would survive.
  const cut = (text: string, form: string): string =>
    form.length > 3
      ? text.replaceAll(form, "\0")
      : text.replace(new RegExp(`(?<!\\w)${form.replace(/[^\w]/g, "\\$&")}(?!\\w)`, "g"), "\0");
  return forms.reduce(cut, message).replaceAll("\0", HIDDEN);
}
