import { dig, equal, objectAt, type Json, type JsonObject } from "../../base/json";
import { withValue } from "../../base/json-edits";
import { isEmptyCollection, isZero } from "../../base/zero-values";
import { hasStatus, type ObjectRef } from "../../cluster/reader";
import {
  below,
  difference,
  isEmpty,
  members,
  NO_FIELDS,
  node,
  setOf,
  topMembers,
  unionOf,
  type FieldSet,
} from "../../fields/field-set";
import { LAST_APPLIED_POINTER } from "../../fields/last-applied";
import {
  contentOf,
  fieldsOf,
  isApplierEntry,
  ownerKey,
  recordedOwners,
  updateEntry,
  type Owner,
} from "../../fields/managed-fields";
import type { MergeType } from "../../fields/merge-type";
import { fieldPath, startsWith, type Path } from "../../fields/path";
import { allPaths, partsOf, valueAt, without } from "../../fields/typed-value";
import type { ApplyContext } from "../../findings/apply-context";
import {
  isTemporaryEntry,
  KUBECTL,
  KUBECTL_CLIENT_SIDE,
  withoutTemporaryEntries,
} from "../../managers/client-side-entries";
import { changedPaths, hasSameDuplicates, removedPaths } from "../../predict/compare";
import { withStringDataStored } from "../../predict/stored/rewrites";
import { addressedTo } from "../bound-write";
import { applyBody } from "./apply-body";

/** What `kubectl apply` would do to one object, restated as a server-side apply. */
export interface ClientSideChange {
  readonly ref: ObjectRef;
  readonly type: MergeType;
  /** The client-side deployer. */
  readonly manager: string;
  /** The name under which the server-side apply is sent. */
  readonly applyAs: string;
  /** The values of the live object, and those of the dry run of kubectl's own request. */
  readonly before: JsonObject;
  readonly after: JsonObject;
  /** The owners as kubectl would leave them. */
  readonly owners: readonly Owner[];
  readonly body: JsonObject;
  readonly removed: FieldSet;
  /** The paths whose values come from the deployer, rather than from the server's allocation or admission. */
  readonly writable: FieldSet;
}

/** Why no server-side apply can leave the object as kubectl would, with nothing for kubectl's next run to do. */
export interface Obstacle {
  readonly kind: "duplicate-key" | "lost-item" | "emptied";
  readonly path: Path;
}

/** `result` is the dry run of the request that kubectl would send. */
export function clientSideChange(apply: ApplyContext, result: JsonObject): ClientSideChange {
  const { ref } = apply;
  const { live, schema } = apply.target;
  const { manager } = apply.applier;
  const before = live ? contentOf(live, hasStatus(ref)) : {};
  const after = contentOf(result, hasStatus(ref));
  const owners = withoutTemporaryEntries(recordedOwners(result), manager);
  const writable = writablePaths(apply, result);
  const changes = objectAt(applyBody(before, after, schema.type, writable));
  const addressed = addressedTo(ref, changes);
  return {
    ref,
    type: schema.type,
    manager,
    applyAs: applyName(manager, apply.target.owners),
    before,
    after,
    owners,
    // The annotation is sent even if it is unchanged: holding it is what marks the Apply entry as temporary.
    body: withValue(addressed, LAST_APPLIED_POINTER, dig(after, ...LAST_APPLIED_POINTER)),
    // A field that is gone but still owned was dropped by the server, as when a Service changes its type.
    removed: difference(removedPaths(before, after, schema.type), fieldsOf(owners)),
    writable,
  };
}

/**
 * The deployer's own name, unless an apply under that name would do more: the server rewrites the annotation for
 * `kubectl`, and deletes what an earlier server-side apply of the same name had set.
 */
function applyName(manager: string, owners: readonly Owner[]): string {
  const hasApplied = owners.some((owner) => isApplierEntry(owner, manager) && !isTemporaryEntry(owner, manager));
  return manager === KUBECTL || hasApplied ? KUBECTL_CLIENT_SIDE : manager;
}

function writablePaths({ manifest, target, applier, identity }: ApplyContext, result: JsonObject): FieldSet {
  const { type } = target.schema;
  const owners = recordedOwners(result);
  const key = ownerKey(updateEntry(applier.manager, identity.apiVersion));
  const owned = owners.find((owner) => ownerKey(owner) === key)?.fields ?? NO_FIELDS;
  // An object with no recorded owners does not show which of its values the deployer resets.
  const existing = owners.length === 0 && target.live ? allPaths(target.live, type) : NO_FIELDS;
  return unionOf([owned, existing, nonZeroPaths(withStringDataStored(manifest), type)]);
}

/** A zero value, such as an empty `clusterIP`, asks the server to choose. */
function nonZeroPaths(value: Json, type: MergeType): FieldSet {
  const children = Array.from(partsOf(value, type), ([id, part]) => [id, nonZeroPaths(part.value, part.type)] as const);
  return node(!isZero(value), children);
}

export function obstacleTo(
  { before, after, type, removed }: ClientSideChange,
  { manifest, target }: ApplyContext,
): Obstacle | undefined {
  const duplicate = changedDuplicate(before, after, type);
  if (duplicate) return { kind: "duplicate-key", path: duplicate };
  // kubectl can delete an item that the file still has, along with a namesake. Its next run would then put it back.
  const lost = members(removed).find(
    (path) => path.at(-1)?.kind === "key" && valueAt(manifest, type, path) !== undefined,
  );
  if (lost) return { kind: "lost-item", path: lost };
  // A server-side apply leaves null where it empties a map or list, and only Go types read that as empty.
  const emptied = topMembers(target.schema.custom ? removed : NO_FIELDS)
    .map((path) => path.slice(0, -1))
    .find((path) => !startsWith(path, fieldPath("metadata")) && isEmptyCollection(valueAt(after, type, path)));
  return emptied && { kind: "emptied", path: emptied };
}

function changedDuplicate(before: Json | undefined, after: Json, type: MergeType): Path | undefined {
  const earlier = partsOf(before, type);
  for (const [id, part] of partsOf(after, type)) {
    const old = earlier.get(id);
    if (part.duplicates) {
      if (!hasSameDuplicates(old, part)) return [part.step];
    } else {
      const inner = changedDuplicate(old?.value, part.value, part.type);
      if (inner) return [part.step, ...inner];
    }
  }
  return undefined;
}

/** Whether `object` has the values that kubectl would leave. What the server itself adds can differ each time. */
export function hasIntendedValues(
  { ref, before, after, type, writable }: ClientSideChange,
  object: JsonObject,
): boolean {
  const withoutServersOwn = (values: JsonObject): Json => {
    const changed = members(changedPaths(before, values, type));
    return without(values, type, setOf(...changed.filter((path) => isEmpty(below(writable, path)))));
  };
  return equal(withoutServersOwn(after), withoutServersOwn(contentOf(object, hasStatus(ref))));
}
