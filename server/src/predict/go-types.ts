// Flux reads an object of a built-in kind into its Go type and writes it out again, so it sends more and less than the file has.
import { field, isObject, type Json, type JsonObject } from "../base/json";
import { setField, withValue } from "../base/json-edits";
import { isZero } from "../base/zero-values";
import { below, isEmpty, type FieldSet } from "../fields/field-set";
import { fieldsOf } from "../fields/managed-fields";
import { defaultOf, typeOfKey, type MergeType } from "../fields/merge-type";
import { fieldPath } from "../fields/path";
import { isGranular, itemStep, valueAt } from "../fields/typed-value";
import { withLiveSpelling } from "./live-spelling";
import type { ApplyTarget } from "./prediction";
import { withStringDataStored } from "./stored/rewrites";
import { countsAsUnset } from "./stored/zero-fields";

const SENT_AS_WRITTEN = ["Role", "ClusterRole", "CustomResourceDefinition", "APIService"];

interface Position {
  readonly type: MergeType;
  readonly live: Json | undefined;
  /** What any manager owns from here down. */
  readonly owned: FieldSet;
}

/** What Flux sends for this manifest, as far as that differs from what is live. */
export function throughGoTypes(manifest: JsonObject, target: ApplyTarget): JsonObject {
  const { schema, live, owners } = target;
  if (schema.custom || SENT_AS_WRITTEN.some((kind) => kind === manifest.kind))
    return withLiveSpelling(manifest, target);
  const position = { type: schema.type, live, owned: fieldsOf(owners) };
  const sent = convert(withStringDataStored(manifest), position) as JsonObject;
  return withLiveSpelling(withValue(sent, ["status"], undefined), target);
}

function convert(value: Json, position: Position): Json {
  const { type, live, owned } = position;
  if (!isGranular(value, type)) return value;
  if (isObject(value)) return convertMap(value, position);
  const { list } = type;
  if (!Array.isArray(value) || !list) return value;
  return value.map((item) => {
    const path = [itemStep(item, list)];
    return convert(item, { type: list.items, live: valueAt(live, type, path), owned: below(owned, path) });
  });
}

function convertMap(value: JsonObject, { type, live, owned }: Position): JsonObject {
  const sent: JsonObject = {};
  for (const name of new Set([...Object.keys(value), ...(type.map?.declaredNames ?? [])])) {
    const childType = typeOfKey(type, name);
    // A field that the type does not have is dropped without an error.
    if (!childType) continue;
    const child = { type: childType, live: field(live, name), owned: below(owned, fieldPath(name)) };
    const written = field(value, name);
    const isDeclared = type.map?.declared(name) !== undefined;
    const kept = isDeclared
      ? declaredValue(
          name,
          isOmitted(type, name, written, child.live) ? undefined : written,
          value,
          child,
          live === undefined,
        )
      : entryValue(written, childType);
    if (kept !== undefined) setField(sent, name, convert(kept, child));
  }
  return sent;
}

function entryValue(written: Json | undefined, type: MergeType): Json | undefined {
  return written === null && type.scalar === "string" ? "" : written;
}

function declaredValue(
  name: string,
  written: Json | undefined,
  parent: JsonObject,
  { type, owned }: Position,
  isNew: boolean,
): Json | undefined {
  const blank = blankOf(name, parent, type);
  if (written !== undefined && written !== null) return written;
  // A blank field that nobody owns changes no value, so claiming it would only make an unchanged object look changed.
  return (isNew && blank !== null) || !isEmpty(owned) ? blank : undefined;
}

/** What Go sends for a field that is not set, or what the server then makes of that. */
function blankOf(name: string, parent: JsonObject, type: MergeType): Json | undefined {
  if (name === "targetPort") return parent.port;
  if (name === "protocol" && ("port" in parent || "containerPort" in parent)) return defaultOf(type);
  if (name === "creationTimestamp") return null;
  const blank = defaultOf(type);
  return blank !== undefined && isZero(blank) ? blank : undefined;
}

function isOmitted(struct: MergeType, name: string, written: Json | undefined, live: Json | undefined): boolean {
  if (written === undefined || (live !== undefined && isZero(live))) return false;
  return countsAsUnset(struct, name, written) && !isZero(defaultOf(struct.map?.declared(name)) ?? 1);
}
