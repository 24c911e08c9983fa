import { dig, isObject, objectAt, parseJson, stringAt, withValue, type Json, type JsonObject } from "./json";
import { LAST_APPLIED_POINTER } from "./managed-fields";

export const HIDDEN = "(hidden)";
const VALUE_SECTIONS = ["data", "stringData"];

export function isSecretKind({ apiVersion, kind }: { readonly apiVersion?: Json; readonly kind?: Json }): boolean {
  return kind === "Secret" && apiVersion === "v1";
}

/** A copy in which `mask` has replaced each of a Secret's values. Any other object comes back as it is. */
export function maskSecret(object: JsonObject, mask: (pointer: readonly string[]) => Json = () => HIDDEN): JsonObject {
  if (!isSecretKind(object)) return object;
  const pointers: (readonly string[])[] = VALUE_SECTIONS.flatMap((section) =>
    isObject(object[section]) ? Object.keys(object[section]).map((key) => [section, key]) : [[section]],
  );
  // Other tools keep their own copy of the applied manifest in an annotation, values included.
  for (const [key, value] of Object.entries(objectAt(object, "metadata", "annotations"))) {
    const holdsManifest =
      key === LAST_APPLIED_POINTER[2] ||
      key === "objectset.rio.cattle.io/applied" ||
      /"(string)?data"\s*:/i.test(stringAt(value) ?? "");
    if (holdsManifest) pointers.push(["metadata", "annotations", key]);
  }
  return pointers
    .filter((pointer) => dig(object, ...pointer) !== undefined)
    .reduce((masked, pointer) => withValue(masked, pointer, mask(pointer)), object);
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
