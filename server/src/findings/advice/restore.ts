import { dig, isObject, type Json } from "../../base/json";
import { fieldPath, startsWith, type Path } from "../../fields/path";
import { reach } from "../../fields/typed-value";
import type { FieldChange } from "../../manifest/field-changes";
import { isHidden, pointerFor, writtenAt, type ApplyContext } from "../apply-context";
import { isMasked } from "../uncertainties";

import type { TextRemedy } from "./remedy";

/** The edit that gives a field its live value again. A secret value is never copied into a file. */
export function restoreRemedy(apply: ApplyContext, path: Path, live: Json | undefined): TextRemedy | undefined {
  if (live !== undefined && (isHidden(apply, path) || isMasked(live))) return undefined;
  const edit = { verb: "edit", path, value: live, preferred: true, along: labelAlong(apply, path, live) } as const;
  if (writtenAt(apply, path) !== undefined)
    return { ...edit, kind: live === undefined ? "remove" : "use-live", pointer: pointerFor(apply, path) };
  const addition = live === undefined ? undefined : additionOf(apply, path, live);
  return addition && { ...addition, along: edit.along };
}

/** A label is usually changed in the selector and the pods' template at once, and the two have to match. */
function labelAlong({ manifest }: ApplyContext, path: Path, live: Json | undefined): FieldChange[] {
  const label = path[3];
  if (live === undefined || label?.kind !== "field" || !startsWith(path, fieldPath("spec", "selector", "matchLabels")))
    return [];
  const pointer = ["spec", "template", "metadata", "labels", label.name];
  return dig(manifest, ...pointer) === live ? [] : [{ pointer, value: live }];
}

/** Copies the live value into the file, with the maps and list items above it that the file lacks. */
export function additionOf(apply: ApplyContext, path: Path, live: Json): TextRemedy | undefined {
  const { pointer, value: parent } = reach(apply.manifest, apply.target.schema.type, path);
  const [first, ...missing] = path.slice(pointer.length);
  if (!first) return undefined;
  const at = first.kind === "field" ? first.name : Array.isArray(parent) ? parent.length : 0;
  const value = withKeys(first, missing.reduceRight(wrapped, live));
  return { verb: "edit", kind: "add", path, pointer: [...pointer, at], value, preferred: true };
}

function wrapped(value: Json, step: Path[number]): Json {
  return step.kind === "field" ? { [step.name]: value } : [withKeys(step, value)];
}

function withKeys(step: Path[number], value: Json): Json {
  return step.kind === "key" && isObject(value) ? { ...step.fields, ...value } : value;
}
