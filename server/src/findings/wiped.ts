// A field that another manager added, and that the deployer deletes because it takes over that manager's entry.
import { isObject, type Json } from "../base/json";
import type { Path } from "../fields/path";
import { reach } from "../fields/typed-value";
import { describeOwners } from "../managers/wording";
import type { Prediction } from "../predict/prediction";
import type { Remedy } from "./advice/remedy";
import { findingAt, isHidden, liveAt, withLiveValue, writtenAt, type ApplyContext } from "./apply-context";
import type { Finding } from "./finding";
import { acceptedMerge } from "./rule";

export function wipedFindings(apply: ApplyContext, prediction: Prediction): Finding[] {
  const wiped = acceptedMerge(apply, prediction)?.wiped ?? [];
  return wiped.map(({ path, owners }) => {
    const message = `${withLiveValue(apply, path)} was added by ${describeOwners(owners)}. It will be deleted with no error, because ${apply.target.takeover?.because ?? ""}. To keep it, copy it into the file.`;
    return findingAt(apply, "overwrite", path, message, owners);
  });
}

export function isWiped(apply: ApplyContext, { code, steps }: Finding): boolean {
  if (code !== "overwrite" || !apply.target.takeover || !steps) return false;
  return writtenAt(apply, steps) === undefined;
}

/** Copies the live value into the file, with the maps and list items above it that the file lacks. */
export function wipedRemedies({ steps: path = [] }: Finding, apply: ApplyContext): Remedy[] {
  const live = isHidden(apply, path) ? undefined : liveAt(apply, path);
  const { pointer, value: parent } = reach(apply.manifest, apply.target.schema.type, path);
  const [first, ...missing] = path.slice(pointer.length);
  if (live === undefined || !first) return [];
  const at = first.kind === "field" ? first.name : Array.isArray(parent) ? parent.length : 0;
  const value = withKeys(first, missing.reduceRight(wrapped, live));
  return [{ verb: "edit", kind: "add", path, pointer: [...pointer, at], value, preferred: true }];
}

function wrapped(value: Json, step: Path[number]): Json {
  return step.kind === "field" ? { [step.name]: value } : [withKeys(step, value)];
}

function withKeys(step: Path[number], value: Json): Json {
  return step.kind === "key" && isObject(value) ? { ...step.fields, ...value } : value;
}
