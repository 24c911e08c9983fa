// A rule of the server's validation that the object breaks, in words, on the line that breaks it.
import { dig, type JsonObject, type Pointer } from "../base/json";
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
  const { pointer, related, change, reason, detail, doubt, isUnreadable = false } = violation;
  const [path = [], ...others] = [pointer, ...related].map((one) => pathInFile(apply, stored, one));
  const value = dig(stored, ...pointer);
  const showsValue =
    /^(Invalid|Unsupported|Duplicate|Not found)/.test(reason) && typeof value !== "object" && value !== undefined;
  // A CRD's own message may repeat any value.
  const why = apply.target.schema.custom ? redactAnswer(apply, detail) : detail;
  const said = [reason, showsValue && !change ? show(apply, path, value) : "", why.replace(/\.$/, "")]
    .filter(Boolean)
    .join(": ");
  const refused = `${nameOf(apply, change?.of ?? pointer)}: ${said}.`;

  const leftover = leftoverAmong(apply, stored, [
    path,
    ...others.filter((other) => !apply.target.schema.custom && other.length > 0),
  ]);
  const remedy = (): Message => {
    if (change) return { message: describeChange(apply, path, violation, stored) };
    if (value === null) return { message: NULL_STAYS };
    if (leftover) return describeLeftover(apply, leftover);
    return {
      message: reason === "Required value" && value === undefined ? "Set it in the file." : "Correct it in the file.",
    };
  };
  const { message, advice } =
    doubt === undefined ? remedy() : { message: `This is not certain, because ${doubt}.`, advice: undefined };
  const at = orName(lineOfCause(apply, path, others));
  const found =
    doubt === undefined
      ? finding(
          "invalid",
          safePath(apply, path),
          at,
          { message: `The server will refuse ${refused} ${message}`, advice },
          change || !leftover ? [] : managersOf(leftover.owners),
        )
      : finding("unknown", safePath(apply, path), at, {
          message: `The server may refuse ${refused} ${message}`,
          hint: [{ action: "confirm" }, "."],
        });
  return {
    ...found,
    rule: { paths: [path, ...others], isUnreadable, restore: change && restoreRemedy(apply, path, change.live) },
  };
}

/** As the server names it, without a key that may hold a Secret's value. */
function nameOf(apply: ApplyContext, pointer: Pointer): string {
  const safe = safePath(apply, fieldPath(...pointer.map(String)));
  const keys = pointer.map((key, index) =>
    typeof key === "string" && safe[index]?.kind === "field" ? safe[index].name : key,
  );
  return spellPointer(keys).slice(1) || "this object";
}

function describeChange(apply: ApplyContext, path: Path, { pointer, change }: Violation, stored: JsonObject): string {
  const { identity } = apply;
  const [old, now] = showPair(change?.live, dig(stored, ...pointer), isHidden(apply, path));
  const fact = `${shortName(safePath(apply, path)) || "It"} is ${old} on the cluster, and would ${now === "not set" ? "be removed" : `become ${now}`}.`;
  const back = change?.live === undefined ? "Take it out again." : "Put the live value back.";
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
