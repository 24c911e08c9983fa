import { dig, equal, isObject, objectAt, type Json, type JsonObject } from "../../base/json";
import { withValue } from "../../base/json-edits";
import { isZero } from "../../base/zero-values";
import type { MergeType } from "../../fields/merge-type";
import type { Path } from "../../fields/path";
import { exactPointer, reach, valueAt } from "../../fields/typed-value";
import type { ApplyTarget } from "../prediction";
import { customForm } from "./custom-form";
import { goForm } from "./go-form";

function storedValue(value: Json, live: Json | undefined, type: MergeType, custom: boolean, isApply = false): Json {
  return custom ? customForm(value, live, type, isApply) : goForm(value, live, type);
}

/** What the server validates and stores once a write has been merged. It is `live` itself if no value changes. */
export function storedForm(merged: JsonObject, target: ApplyTarget, write: "apply" | "update"): JsonObject {
  const { live, schema, hasStatusSubresource } = target;
  const withLiveStatus = (object: JsonObject): JsonObject =>
    hasStatusSubresource && object.status !== live?.status ? withValue(object, ["status"], live?.status) : object;
  const sent = withLiveStatus(merged);
  if (live && equal(sent, live)) return live;
  const stored = withLiveStatus(objectAt(storedValue(sent, live, schema.type, schema.custom, write === "apply")));
  return live && equal(stored, live) ? live : stored;
}

/** Whether the server would turn `sent` into `stored`. A plain write is compared after that step; an apply before it. */
export function storesAs(sent: Json, stored: Json | undefined, type: MergeType, custom: boolean): boolean {
  if (stored === undefined) return !custom && isZero(sent) && !(isObject(sent) && type.map?.declaredNames.length);
  return equal(storedValue(sent, stored, type, custom), stored);
}

/**
 * Whether the live value is the one that the server fills in again if the field is cleared. Some defaults depend on
 * the neighbouring fields, so it also counts if the value comes back among the neighbours that `written` has.
 */
export function isDefaultAt(
  path: Path,
  { live = {}, schema }: Pick<ApplyTarget, "live" | "schema">,
  written?: JsonObject,
): boolean {
  // No default looks beyond the list item that it stands in.
  const start = path.findLastIndex((step) => step.kind !== "field") + 1;
  const [{ value: item, type }, inside] = [reach(live, schema.type, path.slice(0, start)), path.slice(start)];
  const pointer = exactPointer(item, type, inside);
  if (!pointer?.length || !isObject(item)) return false;
  const comesBackIn = (cleared: JsonObject): boolean =>
    equal(valueAt(storedValue(cleared, item, type, schema.custom), type, inside), dig(item, ...pointer));
  if (comesBackIn(withValue(item, pointer, undefined))) return true;
  const parent = written && valueAt(written, schema.type, path.slice(0, -1));
  return (
    isObject(parent) &&
    comesBackIn(withValue(item, pointer.slice(0, -1), withValue(parent, pointer.slice(-1), undefined)))
  );
}
