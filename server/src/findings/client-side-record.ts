import { isClientSideEntry, lastApplied } from "../fields/last-applied";
import { isApplierEntry } from "../fields/managed-fields";
import type { Path } from "../fields/path";
import { valueAt } from "../fields/typed-value";
import { isOtherTool } from "../managers/catalog";
import { releaseRemedy, type Advice } from "./advice/remedy";
import type { ApplyContext } from "./apply-context";

/** Releasing a field does not change Helm's release record, so it does not help here. */
export const HELM_DELETES_DROPPED_FIELD =
  "A client-side Helm upgrade deletes a field that is removed from the chart, whoever owns it. To keep the live value, wait until another manager owns the field, then remove it in an upgrade with --server-side=true (Helm 4).";

/**
 * Whether a server-side apply is predicted, but plain `kubectl apply` would delete the field once it leaves the file.
 * A client-side run that changes nothing leaves no trace, so the annotation alone has to count as a sign of one.
 */
export function isInClientSideRecord({ applier, target }: ApplyContext, path: Path): boolean {
  if (applier.mode === "client-side" || isOtherTool(applier.manager)) return false;
  return valueAt(lastApplied(target.live), target.schema.type, path) !== undefined;
}

/** The release that cuts the field from that annotation, if there is a manager in whose name it can be made. */
export function recordAdvice(apply: ApplyContext, path: Path): Advice | undefined {
  if (!isInClientSideRecord(apply, path)) return undefined;
  const { owners } = apply.target;
  const entry = owners.find(isClientSideEntry) ?? owners.find((owner) => isApplierEntry(owner, apply.applier.manager));
  const lead =
    "The object has also been applied client-side, which deletes fields that are removed from the file, so before removing it run";
  return entry && { lead, remedy: { ...releaseRemedy(apply, path), manager: entry.manager } };
}
