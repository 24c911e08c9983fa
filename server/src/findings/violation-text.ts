// A rule of the server's validation that the object breaks, in words, on the line that breaks it.
import { dig, type Json, type JsonObject, type Pointer } from "../base/json";
import { showPair } from "../base/wording";
import { spellPointer } from "../fields/differences";
import { groupKindOf } from "../fields/identity";
import { managersOf } from "../fields/managed-fields";
import { fieldPath, shortName, type Path } from "../fields/path";
import { sameQuantity } from "../fields/quantity";
import { isSecretKind } from "../fields/secret";
import { pathAlong } from "../fields/typed-value";
import type { Violation } from "../predict/validation/violation";
import type { Message } from "./advice/remedy";
import { restoreRemedy } from "./advice/restore";
import {
  isHidden,
  liveAt,
  pointerFor,
  redactAnswer,
  safePath,
  show,
  writtenAt,
  type ApplyContext,
} from "./apply-context";
import { finding, orName, type Finding } from "./finding";
import { describeLeftover, leftoverAmong } from "./leftovers";

/** The path of a stored field as the file has it. A Secret's `data` may be written as `stringData`. */
export function pathInFile({ manifest, target }: ApplyContext, stored: JsonObject, pointer: Pointer): Path {
  const [section, key] = pointer;
  const isString =
    section === "data" && isSecretKind(manifest) && dig(manifest, "stringData", ...pointer.slice(1)) !== undefined;
  return isString
    ? fieldPath("stringData", ...(key === undefined ? [] : [String(key)]))
    : pathAlong(stored, target.schema.type, pointer);
}

/** What deleting an object costs, where that is more than the object. */
const DELETING: Readonly<Partial<Record<string, string>>> = {
  "/PersistentVolumeClaim": ", which may delete its data",
  "/PersistentVolume": ", which may delete its data",
  "apiextensions.k8s.io/CustomResourceDefinition": ", which deletes all objects of that kind",
  "apps/StatefulSet": "; kubectl delete --cascade=orphan keeps its pods running",
};

const NULL_STAYS =
  "A server-side apply leaves null where the file has it, and in a map or list from which it takes everything. Remove the field from the file altogether, or keep something in it.";

export function violationFinding(apply: ApplyContext, stored: JsonObject, violation: Violation): Finding {
  const { pointer, related, change, doubt, isUnreadable = false } = violation;
  const [path = [], ...others] = [pointer, ...related].map((one) => pathInFile(apply, stored, one));
  const [shown, at] = [safePath(apply, path), orName(lineOfCause(apply, path, others))];
  const rule = { paths: [path, ...others], isUnreadable, restore: change && restoreRemedy(apply, path, change.live) };
  const answer = describeAnswer(apply, path, violation, dig(stored, ...pointer));
  if (doubt !== undefined) {
    const message = `The server may refuse ${answer} This is not certain, because ${doubt}.`;
    return { ...finding("unknown", shown, at, { message, hint: [{ action: "confirm" }, "."] }), rule };
  }
  const { message, advice, managers } = remedyOf(apply, stored, violation, path, others);
  return {
    ...finding("invalid", shown, at, { message: `The server will refuse ${answer} ${message}`, advice }, managers),
    rule,
  };
}

/** The field and the reason, in the form of the server's own answer. */
function describeAnswer(apply: ApplyContext, path: Path, violation: Violation, value: Json | undefined): string {
  const { pointer, change, reason, detail } = violation;
  const isAboutValue = !change && /^(Invalid|Unsupported|Duplicate|Not found)/.test(reason);
  const shown = isAboutValue && value !== undefined && typeof value !== "object" ? show(apply, path, value) : "";
  // A CRD's own message may repeat any value.
  const why = apply.target.schema.custom ? redactAnswer(apply, detail) : detail;
  return `${[nameOf(apply, change?.of ?? pointer), reason, shown, why.replace(/\.$/, "")].filter(Boolean).join(": ")}.`;
}

function remedyOf(
  apply: ApplyContext,
  stored: JsonObject,
  violation: Violation,
  path: Path,
  others: readonly Path[],
): Message & { readonly managers?: readonly string[] } {
  const value = dig(stored, ...violation.pointer);
  if (violation.change) return { message: describeChange(apply, path, violation.change.live, value) };
  if (value === null) return { message: NULL_STAYS };
  // What is missing is missing from its own parent, whichever other field calls for it.
  const isMissing = violation.reason === "Required value" && (value ?? "") === "";
  const leftover = leftoverAmong(apply, stored, path, isMissing ? [] : others);
  if (leftover) return { ...describeLeftover(apply, leftover), managers: managersOf(leftover.owners) };
  return { message: isMissing ? "Set it in the file." : "Correct it in the file." };
}

/** As the server names it, without a key that may hold a Secret's value. */
function nameOf(apply: ApplyContext, pointer: Pointer): string {
  const safe = safePath(apply, fieldPath(...pointer.map(String)));
  const keys = pointer.map((key, index) =>
    typeof key === "string" && safe[index]?.kind === "field" ? safe[index].name : key,
  );
  return spellPointer(keys).slice(1) || "this object";
}

function describeChange(apply: ApplyContext, path: Path, live: Json | undefined, value: Json | undefined): string {
  const { identity } = apply;
  const [old, now] = showPair(live, value, isHidden(apply, path));
  const fact = `${shortName(safePath(apply, path)) || "It"} is ${old} on the cluster, and would ${value === undefined ? "be removed" : `become ${now}`}.`;
  const back = live === undefined ? "Take it out again." : "Put the live value back.";
  return `${fact} ${back} The only other way is to delete the ${identity.kind} and create it again${DELETING[groupKindOf(identity)] ?? ""}.`;
}

/** A field that stays as it is may be refused for a change to another one, as a request is for a lower limit. */
function lineOfCause(apply: ApplyContext, path: Path, others: readonly Path[]): Pointer {
  const isEdited = (one: Path): boolean => {
    const [written, live] = [writtenAt(apply, one), liveAt(apply, one)];
    return written !== undefined && typeof written !== "object" && written !== live && !sameQuantity(written, live);
  };
  const isAsBefore = apply.target.live !== undefined && !isEdited(path) && typeof writtenAt(apply, path) !== "object";
  const edited = isAsBefore ? others.filter(isEdited) : [];
  return pointerFor(apply, edited.length === 1 ? (edited[0] ?? path) : path);
}
