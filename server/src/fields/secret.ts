import { dig, isObject, parseJson, stringAt, withValue, type Json, type JsonObject } from "./json";
import { LAST_APPLIED, LAST_APPLIED_POINTER, SERVER_METADATA } from "./managed-fields";

export const HIDDEN = "(hidden)";
const VALUE_SECTIONS = ["data", "stringData"];

export function isSecretKind({ apiVersion, kind }: { readonly apiVersion?: Json; readonly kind?: Json }): boolean {
  return kind === "Secret" && apiVersion === "v1";
}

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
export function isOpenInSecret([first = "", second = ""]: readonly string[]): boolean {
  return first === "metadata" ? OPEN_METADATA.includes(second) : OPEN_FIELDS.includes(first);
}

/** Like kubectl, other tools keep a copy of the applied manifest in an annotation, values included. */
function holdsManifest(annotation: string, value: Json | undefined): boolean {
  return (
    [LAST_APPLIED, "objectset.rio.cattle.io/applied"].includes(annotation) ||
    /"(string)?data"\s*:/i.test(stringAt(value) ?? "")
  );
}

/** A copy in which `mask` has replaced each of a Secret's values. Any other object comes back as it is. */
export function maskSecret(object: JsonObject, mask: (pointer: readonly string[]) => Json = () => HIDDEN): JsonObject {
  const closed = (value: Json, pointer: readonly string[]): (readonly string[])[] => {
    const [, section, annotation] = pointer;
    if (isOpenInSecret(pointer)) return [];
    if (pointer[0] === "metadata" && section === "annotations" && annotation !== undefined)
      return holdsManifest(annotation, value) ? [pointer] : [];
    return isObject(value)
      ? Object.entries(value).flatMap(([key, child]) => closed(child, [...pointer, key]))
      : [pointer];
  };
  const pointers = isSecretKind(object) ? closed(object, []) : [];
  return pointers.reduce((masked, pointer) => withValue(masked, pointer, mask(pointer)), object);
}

function textsIn(value: Json | undefined): string[] {
  if (value === undefined || value === null) return [];
  return typeof value === "object" ? Object.values(value).flatMap(textsIn) : [String(value)];
}

function secretTexts(secret: JsonObject): string[] {
  const annotation = stringAt(secret, ...LAST_APPLIED_POINTER);
  let recorded: string[] = [];
  try {
    if (annotation)
      recorded = [annotation, ...VALUE_SECTIONS.flatMap((section) => textsIn(dig(parseJson(annotation), section)))];
  } catch {
    recorded = [annotation ?? ""];
  }
  return [...VALUE_SECTIONS.flatMap((section) => textsIn(secret[section])), ...recorded];
}

/** Cuts the values of these Secrets out of a message, in every encoding in which the server may echo them. */
export function redact(message: string, ...objects: readonly (JsonObject | undefined)[]): string {
  const texts = objects.flatMap((object) => (object && isSecretKind(object) ? secretTexts(object) : []));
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
