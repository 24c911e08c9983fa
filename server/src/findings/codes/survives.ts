import { dig, objectAt } from "../../base/json";
import { quoted } from "../../base/wording";
import { below, has, NO_FIELDS } from "../../fields/field-set";
import { LAST_APPLIED_PATH } from "../../fields/last-applied";
import { isApplierEntry, type Owner } from "../../fields/managed-fields";
import { fieldPath, samePath, type Path } from "../../fields/path";
import { isSecretKind } from "../../fields/secret";
import { valueAt } from "../../fields/typed-value";
import { profileOf } from "../../managers/catalog";
import { describeOwners } from "../../managers/wording";
import { previousManifest } from "../../predict/client-side/helm-patch";
import type { Outcome } from "../../predict/prediction";
import { retireRemedy } from "../advice/remedy";
import { findingAt, pointerFor, rivalsBelow, withLiveValue, type ApplyContext } from "../apply-context";
import { finding, type Finding } from "../finding";
import { acceptedMerge, type FindingRule } from "../rule";

export const SURVIVES: FindingRule = {
  severity: "information",
  meaning: "The field was removed from the file, but it stays on the cluster",
  verdict: undefined,
  standsOn: "object",
  countedAs: undefined,
  predict(apply, prediction): Finding[] {
    const outcome = acceptedMerge(apply, prediction);
    if (!outcome) return [];
    return [
      ...outcome.survivors.flatMap((path) => keptByRivals(apply, path)),
      ...droppedStringData(apply, outcome),
      ...keptAccount(apply, outcome),
    ];
  },
  // A dry run does not say why a field stays, so the prediction stands unless the field is gone.
  afterDryRun: (predicted, { apply, answer: { result } }) =>
    predicted.filter(({ steps = [] }) => !result || valueAt(result, apply.target.schema.type, steps) !== undefined),
  remedies: ({ managers, advice }, apply) => (advice ? managers.map((manager) => retireRemedy(apply, manager)) : []),
  reasonsToAsk: () => [],
};

function keptByRivals(apply: ApplyContext, path: Path): Finding[] {
  const rivals = rivalsBelow(apply, path);
  const [first] = rivals;
  if (!first || heldOnlyLastApplied(apply, path)) return [];
  const message = `${withLiveValue(apply, path)} is no longer in the file, but stays on the cluster: besides ${quoted(apply.applier.manager)}, ${describeOwners(rivals)} owns it.`;
  const lead = "If that manager is stale and the field should be deleted, first run";
  const advice = rivals.some(isController) ? undefined : { lead, remedy: retireRemedy(apply, first.manager) };
  return [findingAt(apply, "survives", path, { message, advice }, rivals)];
}

/** Retiring a running controller is of no use: it writes its fields again. */
function isController(owner: Owner): boolean {
  const { role } = profileOf(owner);
  return owner.subresource === "status" || role === "autoscaler" || role === "injector" || role === "controller";
}

/** After a migration the applier holds the map of annotations for the last-applied one, although no file had any. */
function heldOnlyLastApplied({ applier, target }: ApplyContext, path: Path): boolean {
  const mine = target.owners.find((owner) => isApplierEntry(owner, applier.manager));
  if (!mine || !samePath(path, LAST_APPLIED_PATH.slice(0, -1))) return false;
  return has(mine.fields, LAST_APPLIED_PATH) && below(mine.fields, path).children.size === 1;
}

/** The kinds whose pod spec cannot be changed once it exists. */
const FIXED_POD_SPEC = ["Pod", "Job"];

function keptAccount(apply: ApplyContext, { keptAccount: path }: Outcome): Finding[] {
  if (!path) return [];
  const { kind } = apply.identity;
  const remedy = FIXED_POD_SPEC.includes(kind)
    ? `A ${kind}'s service account cannot be changed, so delete the ${kind} and create it again.`
    : 'To stop using the account, write "serviceAccountName: default" in the file.';
  const message = `The file no longer sets ${withLiveValue(apply, path)}, but the pods keep that account: the server stores it as both serviceAccountName and serviceAccount, and fills in a missing one from the other. ${remedy}`;
  return [findingAt(apply, "survives", path, message)];
}

/** The applier sent `stringData.key`, while the value lives under `data.key`, which it never sent. */
function droppedStringData(apply: ApplyContext, { result }: Outcome): Finding[] {
  const { manager, mode } = apply.applier;
  if (!isSecretKind(apply.identity)) return [];
  const mine = apply.target.owners.find((owner) => isApplierEntry(owner, manager));
  const wasApplied = (key: string): boolean =>
    mode === "client-side"
      ? dig(previousManifest(apply.target), "stringData", key) !== undefined
      : has(mine?.fields ?? NO_FIELDS, fieldPath("stringData", key));
  return Object.keys(objectAt(result, "data"))
    .filter(wasApplied)
    .filter((key) => ["stringData", "data"].every((section) => dig(apply.manifest, section, key) === undefined))
    .map((key) => {
      const message = `${key} is no longer in stringData, but stays on the cluster: ${quoted(manager)} applied it only under stringData, and the value is stored under data. To delete it, apply it once under data and then drop it, or remove it with kubectl edit.`;
      return finding("survives", fieldPath("data", key), pointerFor(apply, fieldPath("stringData")), message);
    });
}
