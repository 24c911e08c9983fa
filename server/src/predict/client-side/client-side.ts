import { stringAt, type JsonObject } from "../../base/json";
import { isEmptyCollection, isZero } from "../../base/zero-values";
import {
  below,
  difference,
  intersection,
  isEmpty,
  members,
  NO_FIELDS,
  setOf,
  topMembers,
  union,
} from "../../fields/field-set";
import { fieldsOf, IDENTITY, isUpdateEntry, updateEntry, type Owner } from "../../fields/managed-fields";
import { fieldPath, startsWith, topmost, type Path } from "../../fields/path";
import { valueAt } from "../../fields/typed-value";
import { changedPaths, removedPaths } from "../compare";
import { clashesAmong, doubtAboutVersions, type ApplyTarget, type Prediction } from "../prediction";
import { accountRefill, withAccountAliases } from "../service-account";
import { withStringDataStored } from "../stored/rewrites";
import { storedForm } from "../stored/stored-form";
import { previousManifest } from "./helm-patch";
import { causeOfLoss, clearedValues, clientSideRivals, isSetInFile, mixedUpValues } from "./losses";
import { patchedObject } from "./request";

/** Even in a custom resource, metadata passes through a Go type. */
function isMetadata(path: Path): boolean {
  return startsWith(path, fieldPath("metadata"));
}

/** What plain `kubectl apply` or client-side Helm does. It never conflicts, so each clash is silently replaced. */
export function predictClientSide(written: JsonObject, target: ApplyTarget, manager: string): Prediction {
  const { type, custom } = target.schema;
  const patch = patchedObject(written, target);
  if (patch.kind !== "object") return patch;
  const apiVersion = stringAt(written, "apiVersion") ?? "";
  const doubt = doubtAboutVersions(target, apiVersion);
  if (doubt) return { kind: "unknown", doubt };

  const live = target.live ?? {};
  const original = previousManifest(target);
  const patched = patch.object;
  const sent = withStringDataStored(patched);
  const result = storedForm(withAccountAliases(patch.withNulls, target.schema), target, "update");
  const changed = difference(changedPaths(live, result, type), IDENTITY);
  const removed = removedPaths(live, result, type);
  const rivals = clientSideRivals(target, manager);
  const isSet = (path: Path): boolean => isSetInFile(path, written, type);
  const cleared = clearedValues(live, result, type).filter(isSet);
  const overwritten = setOf(...members(changed).filter(isSet), ...cleared);

  const rivalFields = fieldsOf(rivals);
  // `retainKeys` also clears what no file ever held. Unless a rival owns that, it is a default and comes back.
  const isLost = (path: Path): boolean => {
    const value = valueAt(live, type, path);
    if ((!custom || isMetadata(path)) && (isEmptyCollection(value) || value === null)) return false;
    if (custom || Array.isArray(valueAt(result, type, path.slice(0, -1)))) return true;
    if (isSet(path)) return true;
    if (valueAt(original, type, path) !== undefined || valueAt(written, type, path) === null) return true;
    const isWanted = !isEmpty(below(rivalFields, path)) || causeOfLoss(path, written, target).kind === "shared-key";
    return isWanted && !isZero(value);
  };
  // A deleted field that the server fills in again with another value is not removed: it is reset.
  const reset = members(changed).filter(
    (path) => valueAt(sent, type, path) === undefined && valueAt(live, type, path) !== undefined,
  );
  // The server stores no zero value. To send one is a change and no removal, but an emptied list or map loses its content.
  const deleted = topMembers(removed).flatMap((path) => {
    const value = valueAt(sent, type, path);
    return isZero(value) ? topMembers({ ...below(removed, path), member: false }, path) : [path];
  });
  const lost = [...deleted.filter(isLost), ...reset, ...mixedUpValues(written, target, patched)];

  const isMine = (owner: Owner): boolean => isUpdateEntry(owner, manager) && owner.apiVersion === apiVersion;
  const held = difference(target.owners.find(isMine)?.fields ?? NO_FIELDS, removed);
  return {
    kind: "merged",
    clashes: clashesAmong(rivals, (rival) => intersection(overwritten, rival.fields)),
    removals: topmost(members(setOf(...lost))),
    survivors: [],
    keptAccount: accountRefill(live, patched, written, target.schema).kept,
    lateProblems: [],
    changesAnything: result !== live,
    result,
    stored: result,
    owners: [
      updateEntry(manager, apiVersion, union(held, changed)),
      ...target.owners
        .filter((owner) => !isMine(owner))
        .map((owner) => ({ ...owner, fields: difference(owner.fields, union(changed, removed)) })),
    ].filter((owner) => !isEmpty(owner.fields)),
  };
}
