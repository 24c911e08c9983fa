import { distinctBy } from "../../base/groups";
import { objectAt, type JsonObject } from "../../base/json";
import { withoutField, withValue } from "../../base/json-edits";
import { quoted } from "../../base/wording";
import type { Cluster } from "../../cluster/cluster";
import {
  below,
  difference,
  innermostMembers,
  isEmpty,
  members,
  NO_FIELDS,
  setOf,
  union,
  withoutSubtrees,
  type FieldSet,
} from "../../fields/field-set";
import type { Identity } from "../../fields/identity";
import { isClientSideEntry, LAST_APPLIED_PATH, lastApplied } from "../../fields/last-applied";
import { fieldsOf, IDENTITY, isApplierEntry, ownersAt, recordedOwners, type Owner } from "../../fields/managed-fields";
import type { MergeType } from "../../fields/merge-type";
import { isItemKey, pathId, spell, startsWith, type Path } from "../../fields/path";
import { claimedBy, exactPointer, widen } from "../../fields/typed-value";
import { isOtherTool } from "../../managers/catalog";
import { KUBECTL, KUBECTL_CLIENT_SIDE } from "../../managers/client-side-entries";
import { inferDeployer } from "../../managers/deployer";
import { namesOf } from "../../managers/wording";
import { goJson } from "../../predict/go-json";
import { UsageError } from "../errors";
import { noSuchManager, readLive, type LiveObject } from "../named-object";
import type { WriteDraft } from "../write-draft";
import { draftReassignment, type Reassignment } from "./ownership-patch";

/** The manager lets go of the fields and their values stay. No placeholder takes its place. */
export function draftRelease(
  cluster: Cluster,
  identity: Identity,
  manager: string,
  fields: readonly string[],
): Promise<WriteDraft> {
  const read = (): Promise<LiveObject> => readLive(cluster, identity, manager);
  return draftReassignment(cluster, read, manager, (object, owners) => release(object, owners, manager, fields));
}

/** The innermost fields and list items that the manager can let go of. */
export function releasablePaths(object: LiveObject, manager: string): Path[] {
  const owners = recordedOwners(object.live);
  if (!owners.some((owner) => owner.manager === manager)) return [];
  const { mine, held } = claimsOf(object, owners, manager);
  const leaves = innermostMembers(held).filter((path) => !isItemKey(path) && !startsWith(path, LAST_APPLIED_PATH));
  const parents = new Set(leaves.flatMap((path) => path.map((_, length) => pathId(path.slice(0, length)))));
  const bareItems = members(held).filter((path) => path.at(-1)?.kind === "key" && !parents.has(pathId(path)));
  const paths = distinctBy([...leaves, ...bareItems], pathId);
  // An object cannot be left with no manager at all.
  const isLast = (path: Path): boolean =>
    owners.every((owner) => mine.includes(owner) && isEmpty(cut(owner.fields, path)));
  return paths.length === 1 ? paths.filter((path) => !isLast(path)) : paths;
}

interface Claims {
  /** The entries that count as the manager's. */
  readonly mine: readonly Owner[];
  readonly held: FieldSet;
  readonly original: JsonObject | undefined;
}

function claimsOf(object: LiveObject, owners: readonly Owner[], manager: string): Claims {
  const { type } = object.target.schema;
  const named = owners.filter((owner) => owner.manager === manager);
  if (named.length === 0) throw noSuchManager(object, owners, manager);
  const original = recordOf(object, owners, manager);
  // The deployer may have used kubectl's other kind of apply too, and that claim would reset the field just the same.
  const isOtherKind = (owner: Owner): boolean =>
    named.some(isClientSideEntry) ? isApplierEntry(owner, KUBECTL) : isClientSideEntry(owner);
  const mine = original ? owners.filter((owner) => named.includes(owner) || isOtherKind(owner)) : named;
  const claimed = union(fieldsOf(mine), original ? claimedBy(original, type) : NO_FIELDS);
  return { mine, held: difference(widen(claimed, type), IDENTITY), original };
}

function release(
  object: LiveObject,
  owners: readonly Owner[],
  manager: string,
  wanted: readonly string[],
): Reassignment {
  const { type } = object.target.schema;
  const { mine, held, original } = claimsOf(object, owners, manager);
  const paths = wanted.map((text) => findPath(held, text, manager, owners));

  const record = original && paths.reduce((rest, path) => withoutPath(rest, type, path), original);
  const after = owners.map((owner) =>
    mine.includes(owner) ? { ...owner, fields: paths.reduce(cut, owner.fields) } : owner,
  );
  const notes = paths.map((path) => {
    const others = namesOf(ownersAt(after, path));
    return `${quoted(manager)} gives up ${spell(path)}. Its value stays, ${others === "" ? "with no owner" : `owned by ${others}`}. Remove it from the file too, or the next apply claims it again.`;
  });
  if (!record || record === original) return { owners: after, notes };
  return {
    owners: after,
    lastApplied: `${goJson(record)}\n`,
    notes: [
      ...notes,
      "It is also removed from the last-applied annotation, so that the next client-side apply does not delete it.",
    ],
  };
}

/** The last-applied manifest, if it is this manager's. Client-side apply deletes by it, whoever owns the field. */
function recordOf({ live, target }: LiveObject, owners: readonly Owner[], manager: string): JsonObject | undefined {
  const record = lastApplied(live);
  const isRecorder = (owner: Owner): boolean =>
    owner.manager === manager && (isClientSideEntry(owner) || isApplierEntry(owner, KUBECTL));
  if (!record || owners.some(isRecorder)) return record;
  // A client-side run of an unchanged text does not come to own the annotation, so any pipeline's Update may be one.
  const mayBePipeline = manager === KUBECTL_CLIENT_SIDE || !(manager.startsWith("kubectl-") || isOtherTool(manager));
  const named = owners.filter((owner) => owner.manager === manager && owner.subresource === "");
  if (mayBePipeline && named.length > 0 && named.every(({ operation }) => operation === "Update")) return record;
  return inferDeployer(record, live, owners, target.schema.type)?.manager === manager ? record : undefined;
}

function findPath(held: FieldSet, text: string, manager: string, owners: readonly Owner[]): Path {
  const matching = (set: FieldSet): Path | undefined => members(set).find((path) => spell(path) === text);
  const path = matching(held);
  if (!path) {
    const others = owners.filter(({ fields }) => matching(fields));
    const message = `${quoted(manager)} does not own ${text}.`;
    if (others.length === 0) throw new UsageError(message, [{ action: "find-path" }, "."]);
    throw new UsageError(`${message} It belongs to ${namesOf(others)}; name the manager that should release it.`);
  }
  if (isItemKey(path))
    throw new UsageError(`${text} identifies its list item. Release the whole item: ${spell(path.slice(0, -1))}`);
  return path;
}

/** Cuts the field, and any parent that held nothing else: a claim on the parent would still delete it. */
function cut(fields: FieldSet, path: Path): FieldSet {
  if (isEmpty(below(fields, path))) return fields;
  const [rest, parent] = [withoutSubtrees(fields, setOf(path)), path.slice(0, -1)];
  return parent.length > 0 && below(fields, parent).children.size === 1 ? cut(fields, parent) : rest;
}

function withoutPath(record: JsonObject, type: MergeType, path: Path): JsonObject {
  const pointer = exactPointer(record, type, path);
  if (!pointer) return record;
  const rest = withoutField(record, pointer);
  // kubectl always records this map, even when it is empty.
  return withValue(rest, ["metadata", "annotations"], objectAt(rest, "metadata", "annotations"));
}
