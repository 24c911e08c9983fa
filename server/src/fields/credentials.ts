// Values that are no Secret's, but are named like credentials. They are hidden in what Fieldwise keeps or publishes.

import { stringAt, stringifyJson, type JsonObject, type Pointer } from "../base/json";
import { withValue } from "../base/json-edits";
import { HIDDEN } from "../base/wording";
import { LAST_APPLIED, LAST_APPLIED_POINTER, lastApplied } from "./last-applied";
import type { MergeType } from "./merge-type";
import { mapTexts } from "./opaque";
import type { Path } from "./path";
import { pathTo } from "./typed-value";

const CREDENTIAL =
  /pass(word|wd|phrase)|credential|(secret|token)(_|$)|(api|access|private|encryption|signing|license)_?key|(^|_)(pass|pwd|dsn|auth)$/;
/** Such a name only says where a credential is, or how it is treated. */
const REFERENCE = /(name|names|ref|file|path|dir|url|type|enabled|seconds|ttl)$|^checksum_|^existing_/;
/** A setting inside a longer text, such as a line of a configuration file or a flag. */
const ASSIGNMENT = /(?<![\w.-])([\w.-]{1,80})(?:["']?[ \t]*=|["']:|:[ \t])[ \t]*[^\s,}]/g;
const PASSWORD_IN_ADDRESS = /:\/\/[^\s/:@]*:[^\s/@]+@/;

export function isCredentialName(name: string): boolean {
  // The domain before a label's or an annotation's name says nothing about its value.
  const words = name
    .replace(/^[\w-]+\.[\w.-]+\//, "")
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .replace(/[^a-z\d]+/gi, "_")
    .toLowerCase();
  return CREDENTIAL.test(words) && !REFERENCE.test(words);
}

export function holdsCredential(text: string): boolean {
  return (
    PASSWORD_IN_ADDRESS.test(text) || [...text.matchAll(ASSIGNMENT)].some(([, name = ""]) => isCredentialName(name))
  );
}

/** Where the object has such texts. Its record of owners and its last-applied annotation are not looked at. */
export function credentialParts(object: JsonObject): Pointer[] {
  const found: Pointer[] = [];
  mapTexts(withValue(object, ["metadata", "managedFields"], undefined), (text, pointer) => {
    const [key = "", holder] = [pointer.at(-1), pointer.slice(0, -1)];
    const before = typeof key === "number" ? stringAt(object, ...holder, key - 1) : undefined;
    const variable = key === "value" ? stringAt(object, ...holder, "name") : undefined;
    const name =
      variable ?? (before?.startsWith("-") && !/^-|=/.test(text) && !before.includes("=") ? before : String(key));
    // A description in a CRD, and an id that repeats an object's name, only speak of credentials.
    const isProse = key === "description" || key === LAST_APPLIED || /tracking-id$|^name$/.test(String(key));
    if (!isProse && text !== "" && (isCredentialName(name) || holdsCredential(text))) found.push(pointer);
    return text;
  });
  return found;
}

/** The fields that hold such a text in any form of one object. */
export function credentialFields(forms: readonly (JsonObject | undefined)[], type: MergeType): Path[] {
  return forms.flatMap((form) => {
    if (!form) return [];
    const isRecorded = credentialParts(lastApplied(form) ?? {}).length > 0;
    return [...credentialParts(form), ...(isRecorded ? [LAST_APPLIED_POINTER] : [])].map((at) =>
      pathTo(form, type, at),
    );
  });
}

/** A copy without them. The last-applied annotation stays readable, since it tells what a client-side apply deletes. */
export function maskCredentials(object: JsonObject): JsonObject {
  const masked = credentialParts(object).reduce((copy, pointer) => withValue(copy, pointer, HIDDEN), object);
  const record = lastApplied(object);
  const maskedRecord = record && maskCredentials(record);
  if (!maskedRecord || maskedRecord === record) return masked;
  return withValue(masked, LAST_APPLIED_POINTER, `${stringifyJson(maskedRecord)}\n`);
}
