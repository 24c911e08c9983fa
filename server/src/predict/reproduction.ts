import type { Json, JsonObject } from "../base/json";
import { isZero } from "../base/zero-values";
import { differences } from "../fields/differences";
import { members } from "../fields/field-set";
import type { Path } from "../fields/path";
import { sameQuantity } from "../fields/quantity";
import { isDeclaredField, isGranular, reach, valueAt } from "../fields/typed-value";
import type { ApplyTarget } from "./prediction";
import { withStringDataStored } from "./stored/rewrites";
import { isDefaultAt } from "./stored/stored-form";

/** The fields that the manager has set on the live object, and that the manifest lacks or gives another value. */
export function unreproducedFields(
  manifest: JsonObject,
  { live, owners, schema, refilled }: Pick<ApplyTarget, "live" | "owners" | "schema" | "refilled">,
  manager: string,
): Path[] {
  const stored = withStringDataStored(manifest);
  const isUnreproduced = (path: Path, mayBeDefault: boolean): boolean => {
    const { value, type, pointer } = reach(live ?? {}, schema.type, path);
    if (pointer.length < path.length) return false;
    const written = valueAt(stored, schema.type, path);
    if (written !== undefined) return !isGranular(value, type) && !isReproduced(written, value);
    const last = path.at(-1);
    if (!mayBeDefault || last?.kind !== "field") return true;
    return !isDeclaredField(live ?? {}, schema.type, path) && !isDefaultAt(path, { live, schema });
  };
  // An Update entry also owns the defaults that the server filled in.
  return owners
    .filter((owner) => owner.manager === manager && owner.subresource === "")
    .flatMap(({ fields, operation }) =>
      members(fields).filter((path) => isUnreproduced(path, operation === "Update" || refilled !== undefined)),
    );
}

/** Inside a value that is owned as a whole, the server adds defaults, drops zero values and respells quantities. */
function isReproduced(written: Json, live: Json): boolean {
  return differences(written, live).every(({ pointer, left, right }) => {
    if (left === undefined) return typeof pointer.at(-1) === "string";
    return left === null || (right === undefined && isZero(left)) || sameQuantity(left, right);
  });
}
