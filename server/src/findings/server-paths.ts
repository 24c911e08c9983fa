import { dig, keysOf, type Json, type JsonObject, type Pointer } from "../base/json";
import type { MergeType } from "../fields/merge-type";
import { spell, spellStep, type Path } from "../fields/path";
import { isSecretKind } from "../fields/secret";
import { partsOf, pathAlong, pathTo, reach } from "../fields/typed-value";
import type { ApplyContext } from "./apply-context";

export interface FieldLocation {
  readonly path: Path | string;
  readonly pointer: Pointer;
}

function continuesWith(text: string, prefix: string): boolean {
  return text.startsWith(prefix) && /^$|^[.[]/.test(text.slice(prefix.length));
}

/** The longest path in `value` whose spelling starts `text`. Keys hold dots, so the text cannot simply be split. */
export function matchSpelling(value: Json | undefined, type: MergeType, text: string): Path {
  let best: Path = [];
  for (const part of partsOf(value, type).values()) {
    const spelled = spellStep(part.step);
    if (!continuesWith(text, spelled)) continue;
    const path = [part.step, ...matchSpelling(part.value, part.type, text.slice(spelled.length))];
    if (spell(path).length > spell(best).length) best = path;
  }
  return best;
}

/** Where a conflict that the server reports stands in the manifest. */
export function locateConflict({ manifest, target }: ApplyContext, spelled: string): FieldLocation {
  const path = matchSpelling(manifest, target.schema.type, spelled);
  return { path: spell(path) === spelled ? path : spelled, pointer: reach(manifest, target.schema.type, path).pointer };
}

/** Follows a path as validation writes it, such as `spec.containers[0].env` or `data[a.b]`, as far as it exists. */
function follow(value: Json | undefined, text: string): { pointer: Pointer; rest: string } {
  for (const key of keysOf(value).sort((a, b) => String(b).length - String(a).length)) {
    const spelled = [`.${key}`, `[${key}]`].find((form) => continuesWith(text, form));
    if (spelled === undefined) continue;
    const inner = follow(dig(value, key), text.slice(spelled.length));
    return { pointer: [key, ...inner.pointer], rest: inner.rest };
  }
  return { pointer: [], rest: text };
}

/** Where a field that validation names stands in the manifest. Its indexes count in the merged object, not in the file. */
export function locateValidationError(
  { manifest, target }: ApplyContext,
  merged: JsonObject,
  name: string,
): FieldLocation {
  const { type } = target.schema;
  // The server has moved a Secret's `stringData` into `data` before it validates the keys.
  const asString = follow({ stringData: manifest.stringData ?? null }, `.${name.replace(/^data\[/, "stringData[")}`);
  if (isSecretKind(manifest) && asString.rest === "")
    return { path: pathTo(manifest, type, asString.pointer), pointer: asString.pointer };
  const { pointer, rest } = follow(merged, `.${name}`);
  const path = pathAlong(merged, type, pointer);
  return {
    path: pointer.length === 0 ? "" : rest === "" ? path : spell(path) + rest,
    pointer: reach(manifest, type, path).pointer,
  };
}
