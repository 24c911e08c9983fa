// What one write did to an object, field by field.
import { equal, type Json, type JsonObject } from "../base/json";
import { isEmptyCollection } from "../base/zero-values";
import { touchesAny } from "./differences";
import { below, isEmpty, NO_FIELDS, setOf, unionOf, withoutSubtrees, type FieldSet } from "./field-set";
import { LAST_APPLIED_PATH } from "./last-applied";
import { recordedOwners, SERVER_FIELDS, STATUS, type Owner } from "./managed-fields";
import type { MergeType } from "./merge-type";
import { fieldPath, namesItem, overlap, pathId, type Path } from "./path";
import { hiddenParts, isSecretKind } from "./secret";
import { foldIntoLeaves, leavesIn } from "./typed-value";

/** A field in one version of its object. */
export interface FieldState {
  /** Undefined if the field is not set. */
  readonly value: Json | undefined;
  readonly owners: readonly Owner[];
}

export interface FieldChange {
  readonly path: Path;
  readonly before: FieldState;
  readonly after: FieldState;
  readonly changesValue: boolean;
  /** Whether the values are a Secret's. Both are then left out. */
  readonly isHidden: boolean;
}

interface StoredField extends FieldState {
  readonly path: Path;
  readonly isHidden: boolean;
}

const NOT_SET: FieldState = { value: undefined, owners: [] };

/** The last-applied annotation only repeats the other fields. */
const UNTOLD: FieldSet = unionOf([STATUS, SERVER_FIELDS, setOf(LAST_APPLIED_PATH)]);

/** The leaves whose value or owners differ. Status and the server's own metadata are left out. */
export function changesBetween(before: JsonObject, after: JsonObject, type: MergeType): FieldChange[] {
  const [old, now] = [fieldsOf(before, type), fieldsOf(after, type)];
  const changes = Array.from(new Map([...old, ...now]), ([id, { path }]): FieldChange => {
    const [from, to] = [old.get(id), now.get(id)];
    const isHidden = from?.isHidden === true || to?.isHidden === true;
    const told = ({ value, owners }: FieldState = NOT_SET): FieldState => ({
      value: isHidden ? undefined : value,
      owners,
    });
    return { path, before: told(from), after: told(to), changesValue: !equal(from?.value, to?.value), isHidden };
  }).filter((change) => change.changesValue || !equal(writersOf(change.before.owners), writersOf(change.after.owners)));
  return withoutImplied(changes);
}

/** The change without its values, if they may have come from a Secret. */
export function withoutSecrets(change: FieldChange, secretFields: readonly Path[]): FieldChange {
  if (!secretFields.some((secret) => overlap(secret, change.path))) return change;
  const [before, after] = [change.before, change.after].map(({ owners }) => ({ owners, value: undefined })) as [
    FieldState,
    FieldState,
  ];
  return { ...change, before, after, isHidden: true };
}

/** Names the owners, and tells a write through a subresource from the same name's ordinary one. */
export function writersOf(owners: readonly Owner[]): string[] {
  return [...new Set(owners.map(({ manager, subresource }) => `${manager}\n${subresource}`))].sort();
}

function fieldsOf(object: JsonObject, type: MergeType): Map<string, StoredField> {
  const hidden = hiddenParts(object);
  const entries = recordedOwners(object).map((owner) => ({
    // A change may be kept for long, so it does not hold on to everything that its owners own.
    owner: { ...owner, fields: NO_FIELDS },
    fields: foldIntoLeaves(owner.fields, type),
  }));
  const leaves = leavesIn(object, type).filter(({ path }) => !isEmpty(withoutSubtrees(setOf(path), UNTOLD)));
  return new Map(
    leaves.map(({ path, pointer, value }) => {
      // An apply of `stringData` is recorded under that name, although its values are stored under `data`.
      const recordedAs =
        isSecretKind(object) && pointer[0] === "data" ? [path, [...fieldPath("stringData"), ...path.slice(1)]] : [path];
      const owners = entries
        .filter(({ fields }) => recordedAs.some((one) => !isEmpty(below(fields, one))))
        .map(({ owner }) => owner);
      const isHidden = touchesAny(hidden, pointer);
      return [pathId(path), { path, value, owners, isHidden }];
    }),
  );
}

/** The other changes already show an item's name, and that a map has stopped or started being empty. */
function withoutImplied(changes: readonly FieldChange[]): FieldChange[] {
  const telling = setOf(...changes.filter(({ path }) => !namesItem(path)).map(({ path }) => path));
  const hasChangesBelow = (path: Path): boolean => below(telling, path).children.size > 0;
  return changes.filter(({ path, before, after }) =>
    namesItem(path)
      ? !hasChangesBelow(path.slice(0, -1))
      : !(hasChangesBelow(path) && isEmptyCollection(before.value ?? after.value)),
  );
}
