import { difference, members, NO_FIELDS, setOf, union } from "../fields/field-set";
import type { JsonObject } from "../fields/json";
import { fieldsOf, isApplierEntry, type Owner } from "../fields/managed-fields";
import type { Path } from "../fields/path";
import { isGranular, reach, valueAt } from "../fields/typed-value";
import { isDefaultAt } from "./client-side-losses";
import type { ApplyTarget } from "./prediction";
import { storesAs, withStringDataStored } from "./stored-form";

/** The fields, labels and annotations of built-in kinds that the server fills in, although no schema says with what. */
export const FILLED_IN_BY_SERVER: ReadonlySet<string> = new Set(
  `completions defaultMode deprecated.daemonset.template.generation kubernetes.io/metadata.name listKind manualSelector
  metrics parallelism path podReplacementPolicy policies policyTypes progressDeadlineSeconds schedulerName selectPolicy
  singular stabilizationWindowSeconds strategy volumeMode`.split(/\s+/),
);

/**
 * The target once the manager has merged its own Update entries into its Apply entry, as Helm does when a release
 * moves to server-side apply. `earlier` holds the manifests that those entries came from, if they are known.
 */
export function withUpdatesAbsorbed(
  target: ApplyTarget,
  manager: string,
  manifest: JsonObject,
  earlier: readonly JsonObject[] | undefined,
): ApplyTarget {
  const entries = target.owners.filter(
    (owner) => owner.manager === manager && owner.operation === "Update" && owner.subresource === "",
  );
  const applied = target.owners.find((owner) => isApplierEntry(owner, manager));
  const heir = applied ?? entries[0];
  if (!heir || entries.length === 0) return target;
  const held = applied?.fields ?? NO_FIELDS;
  // An entry in another version is dropped, and its fields are left without an owner.
  const inherited = fieldsOf(entries.filter(({ apiVersion }) => apiVersion === heir.apiVersion));
  const merged: Owner = { ...heir, operation: "Apply", fields: union(held, inherited) };
  const [stored, storedEarlier] = [withStringDataStored(manifest), earlier?.map(withStringDataStored)];
  const refilled = members(difference(inherited, held)).filter(
    (path) => valueAt(stored, target.schema.type, path) !== undefined || isServerDefault(path, target, storedEarlier),
  );
  return {
    ...target,
    owners: [merged, ...target.owners.filter((owner) => owner !== applied && !entries.includes(owner))],
    absorbed: { entries, refilled: setOf(...refilled) },
  };
}

/** An Update entry also owns what the server filled in when the manager wrote. */
function isServerDefault(path: Path, target: ApplyTarget, earlier: readonly JsonObject[] | undefined): boolean {
  const { live = {}, schema } = target;
  const { value, type } = reach(live, schema.type, path);
  const last = path.at(-1);
  if (last?.kind !== "field") return false;
  // What a map or list holds is judged by itself.
  if (isGranular(value, type)) return true;
  if (schema.custom) return isDefaultAt(path, target);
  if (!earlier) return isDefaultAt(path, target) || FILLED_IN_BY_SERVER.has(last.name) || value === "Opaque";
  return !earlier.some((manifest) => {
    const written = valueAt(manifest, schema.type, path);
    return written !== undefined && storesAs(written, value, type, false);
  });
}
