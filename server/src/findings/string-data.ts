import { objectAt } from "../base/json";
import { has } from "../fields/field-set";
import type { Owner } from "../fields/managed-fields";
import { fieldPath } from "../fields/path";
import { isSecretKind } from "../fields/secret";
import type { ApplyContext } from "./apply-context";

/** The keys of a Secret's `stringData` whose stored form, under `data`, another manager owns. */
export function stringDataOverRivals({
  identity,
  manifest,
  applier,
  target,
}: ApplyContext): { key: string; owners: Owner[] }[] {
  if (!isSecretKind(identity)) return [];
  return Object.keys(objectAt(manifest, "stringData")).flatMap((key) => {
    const owners = target.owners.filter(
      ({ manager, fields }) => manager !== applier.manager && has(fields, fieldPath("data", key)),
    );
    return owners.length > 0 ? [{ key, owners }] : [];
  });
}
