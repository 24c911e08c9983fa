import type { JsonObject, Pointer } from "../../base/json";
import { withValue } from "../../base/json-edits";
import type { Identity, KindName } from "../../fields/identity";
import { managersOf, ownersAt } from "../../fields/managed-fields";
import { spell, type Path } from "../../fields/path";
import { leavesIn } from "../../fields/typed-value";
import { profileOf } from "../../managers/catalog";
import type { ApplyTarget } from "../../predict/prediction";
import { comparableOwners, incomparableOwners } from "./ownership";

/** One object of `blame -o json`. It holds no values. Keys may be added, but none is ever renamed or removed. */
export interface BlamedObject extends KindName {
  readonly namespace: string | null;
  readonly name: string;
  readonly exists: boolean;
  readonly file?: string;
  readonly managers: readonly BlamedEntry[];
  readonly fields: readonly { readonly path: string; readonly managers: readonly string[]; readonly line?: number }[];
}

interface BlamedEntry {
  readonly name: string;
  readonly who: string;
  readonly operation: string;
  readonly subresource: string | null;
  readonly apiVersion: string;
  readonly lastWrite: string | null;
  /** Present where the entry is in a version whose paths may differ. No field names it then. */
  readonly fieldsUnknown?: true;
}

/** Where the object was read from, if not from the cluster. */
export interface BlamedFile {
  readonly file: string;
  /** Undefined for rendered text, which has no lines of the user's. */
  lineOf(pointer: Pointer): number | undefined;
  safePath(path: Path): Path;
}

export function blameObject(
  identity: Identity,
  value: JsonObject,
  target: ApplyTarget,
  from?: BlamedFile,
): BlamedObject {
  const [comparable, incomparable] = [comparableOwners(target), incomparableOwners(target)];
  const leaves = leavesIn(withValue(value, ["metadata", "managedFields"], undefined), target.schema.type);
  return {
    ...identity,
    namespace: identity.namespace ?? null,
    exists: target.live !== undefined,
    file: from?.file,
    managers: target.owners.map((owner) => ({
      name: owner.manager,
      who: profileOf(owner).who,
      operation: owner.operation,
      subresource: owner.subresource === "" ? null : owner.subresource,
      apiVersion: owner.apiVersion,
      lastWrite: owner.time ?? null,
      ...(incomparable.includes(owner) ? { fieldsUnknown: true } : {}),
    })),
    fields: leaves.map(({ path, pointer }) => ({
      path: spell(from ? from.safePath(path) : path),
      managers: managersOf(ownersAt(comparable, path)),
      line: from?.lineOf(pointer),
    })),
  };
}
