// What one write makes of one object, as the API server works it out. There are no defaults and no admission.
import { dig, equal, isObject } from "../../server/src/base/json";
import { withValue } from "../../server/src/base/json-edits";
import type { WriteOptions } from "../../server/src/cluster/cluster";
import { difference, isEmpty, NO_FIELDS, union } from "../../server/src/fields/field-set";
import type { KindSchema } from "../../server/src/fields/kind-schema";
import {
  IDENTITY,
  isApplierEntry,
  ownerKey,
  ownersOf,
  recordedOwners,
  withoutServerMetadata,
  withOwners,
  type Owner,
} from "../../server/src/fields/managed-fields";
import { spell } from "../../server/src/fields/path";
import { changedPaths, removedPaths } from "../../server/src/predict/compare";
import type { Clash } from "../../server/src/predict/prediction";
import { predictServerSide } from "../../server/src/predict/server-side/server-side";
import { withStringDataStored } from "../../server/src/predict/stored/rewrites";
import { findProblems, type Problem } from "../../server/src/predict/validate";

/** The server's refusal of a request. */
export class StatusError extends Error {
  readonly status: any;

  constructor(code: number, reason: string | undefined, message: string, details?: object) {
    super(message);
    this.status = { kind: "Status", apiVersion: "v1", status: "Failure", message, reason, details, code };
  }
}

export interface Write extends WriteOptions {
  readonly body: any;
  readonly subresource?: string;
}

export interface WriteTarget {
  readonly live: any;
  readonly schema: KindSchema;
  readonly hasStatusSubresource: boolean;
  /** The time that goes into `managedFields`. */
  readonly time: string;
}

export function resultOf(write: Write, target: WriteTarget): any {
  const { type, body } = write;
  const { live } = target;
  if (type === "apply") return withStringDataStored(applied(write, target));
  if (type === "create") {
    if (live) throw new StatusError(409, "AlreadyExists", `"${live.metadata.name}" already exists`);
    return updated(body, write, target);
  }
  if (!live) throw new StatusError(404, "NotFound", "not found");
  if (type === "merge") return updated(mergePatched(live, body), write, target);
  if (type === "json") return updated(body.reduce(jsonPatched, live), write, target);
  throw new Error("The in-memory cluster does not know strategic merge patches.");
}

function applied({ body, manager, force }: Write, { live, schema, hasStatusSubresource, time }: WriteTarget): any {
  const owners = live ? ownersOf(live, schema) : [];
  const target = { schema, hasStatusSubresource, live, owners, otherVersions: new Map() };
  const prediction = predictServerSide(body, target, manager);
  if (prediction.kind === "unknown") throw new Error("The in-memory cluster does not convert between versions.");
  if (prediction.kind === "invalid") throw malformed(prediction.problems);
  if (prediction.clashes.length > 0 && !force) throw conflict(prediction.clashes);
  checkPreconditions(body, live);
  if (prediction.lateProblems.length > 0) throw malformed(prediction.lateProblems);
  if (!prediction.changesAnything) return live;
  return withOwners(
    prediction.result,
    prediction.owners.map((owner) => (isApplierEntry(owner, manager) ? { ...owner, time } : owner)),
  );
}

/** A plain write takes every field that it changes. It may also replace `managedFields`. */
function updated(sent: any, { manager, subresource = "" }: Write, { live, schema, time }: WriteTarget): any {
  const { early, late } = findProblems(withoutServerMetadata(sent), schema.type);
  if (early.length + late.length > 0) throw malformed([...early, ...late]);
  checkPreconditions(sent, live);
  const result = withStringDataStored(sent);
  const [before, after] = [withoutServerMetadata(live ?? {}), withoutServerMetadata(result)];
  const changed = difference(changedPaths(before, after, schema.type), IDENTITY);
  const lost = union(changed, removedPaths(before, after, schema.type));
  const owners = recordedOwners(result).map((owner) => ({ ...owner, fields: difference(owner.fields, lost) }));
  if (isEmpty(changed)) return withOwners(result, owners);
  const { apiVersion } = sent;
  const writer: Owner = { manager, operation: "Update", subresource, apiVersion, time, fields: changed };
  const earlier = owners.find((owner) => ownerKey(owner) === ownerKey(writer));
  return withOwners(result, [
    ...owners.filter((owner) => owner !== earlier),
    { ...writer, fields: union(earlier?.fields ?? NO_FIELDS, changed) },
  ]);
}

function checkPreconditions(sent: any, live: any): void {
  const { uid, resourceVersion } = sent.metadata;
  if (uid && !live) throw new StatusError(409, "Conflict", `uid mismatch: no object has the UID ${uid}`);
  if (live && resourceVersion && resourceVersion !== live.metadata.resourceVersion) {
    const message = "the object has been modified; please apply your changes to the latest version and try again";
    throw new StatusError(409, "Conflict", message);
  }
  if (uid && uid !== live.metadata.uid) {
    throw new StatusError(422, "Invalid", `metadata.uid: Invalid value: "${uid}": field is immutable`);
  }
}

function malformed(problems: readonly Problem[]): StatusError {
  const lines = problems.map(({ path, fault }) => `${spell(path)}: ${fault.kind}`);
  return new StatusError(500, undefined, `failed to create typed patch object: ${lines.join("; ")}`);
}

function conflict(clashes: readonly Clash[]): StatusError {
  const causes = clashes.flatMap(({ path, owners }) =>
    owners.map(({ manager, operation, subresource, apiVersion }) => {
      const through = subresource && ` with subresource "${subresource}"`;
      const using = operation === "Update" ? ` using ${apiVersion}` : "";
      const message = `conflict with ${JSON.stringify(manager)}${through}${using}`;
      return { reason: "FieldManagerConflict", message, field: spell(path) };
    }),
  );
  const count = causes.length === 1 ? "1 conflict" : `${causes.length} conflicts`;
  const list = causes.map(({ message, field }) => `${message}: ${field}`).join("\n");
  return new StatusError(409, "Conflict", `Apply failed with ${count}: ${list}`, { causes });
}

function mergePatched(value: any, patch: any): any {
  if (!isObject(patch)) return patch;
  const merged: any = isObject(value) ? { ...value } : {};
  for (const [key, child] of Object.entries(patch)) {
    if (child === null) delete merged[key];
    else merged[key] = mergePatched(merged[key], child);
  }
  return merged;
}

function jsonPatched(object: any, { op, path, value }: any): any {
  const pointer: (string | number)[] = [];
  for (const token of path.split("/").slice(1)) {
    const key = token.replaceAll("~1", "/").replaceAll("~0", "~");
    pointer.push(Array.isArray(dig(object, ...pointer)) ? Number(key) : key);
  }
  const present = dig(object, ...pointer);
  const fits = op === "test" ? equal(present, value) : op === "add" || present !== undefined;
  if (!fits) throw new StatusError(422, "Invalid", "the server rejected our request due to an error in our request");
  if (op === "test") return object;
  if (op === "remove") return withValue(object, pointer, undefined);
  if (op === "replace" || (op === "add" && typeof pointer.at(-1) === "string"))
    return withValue(object, pointer, value);
  throw new Error(`The in-memory cluster cannot ${op} ${path} in a JSON patch.`);
}
