import { equal, objectAt, type JsonObject } from "../../base/json";
import { quoted } from "../../base/wording";
import { below, isEmpty, members, NO_FIELDS, topMembers, unionOf, type FieldSet } from "../../fields/field-set";
import { LAST_APPLIED, LAST_APPLIED_PATH } from "../../fields/last-applied";
import { isApplierEntry, recordedOwners } from "../../fields/managed-fields";
import { samePath, shortName, startsWith, topmost, type Path } from "../../fields/path";
import { valueAt } from "../../fields/typed-value";
import { describeOwners } from "../../managers/wording";
import { causeOfLoss, removalsInDryRun, type LossCause } from "../../predict/client-side/losses";
import { removedPaths } from "../../predict/compare";
import { withStringDataStored } from "../../predict/stored/rewrites";
import { releaseRemedy } from "../advice/remedy";
import { findingAt, liveAt, rivalsBelow, withLiveValue, writtenAt, type ApplyContext } from "../apply-context";
import type { Finding } from "../finding";
import { clientSideToolOf } from "../problem-text";
import { acceptedMerge, oldAndNew, type DryRunReview, type FindingRule, type PreviewedWrite } from "../rule";
import { isOpaque } from "../uncertainties";

export const REMOVAL: FindingRule = {
  severity: "warning",
  meaning: "The apply deletes this field or resets it to its default",
  verdict: undefined,
  standsOn: "object",
  countedAs: "removal",
  predict: (apply, prediction) => removalFindings(apply, acceptedMerge(apply, prediction)?.removals ?? []),
  afterDryRun: confirmedRemovals,
  remedies: ({ steps }, apply) =>
    steps && causeOf(apply, steps).kind === "dropped" ? [releaseRemedy(apply, steps)] : [],
  reasonsToAsk: (found, write) => found.map((one) => describeRemoval(one, write)),
};

function describeRemoval({ path, steps }: Finding, write: PreviewedWrite): string {
  const { apply, subject, after } = write;
  if (!steps) return `Deletes or resets ${path} in ${subject}.`;
  if (valueAt(after, apply.target.schema.type, steps) === undefined)
    return `Deletes ${withLiveValue(apply, steps)} from ${subject}.`;
  return `Resets ${shortName(steps)} in ${subject}: ${oldAndNew(write, steps)}.`;
}

function causeOf(apply: ApplyContext, path: Path): LossCause {
  const isClientSide = apply.applier.mode === "client-side" && writtenAt(apply, path) !== null;
  return isClientSide ? causeOfLoss(path, apply.manifest, apply.target) : { kind: "dropped" };
}

/** The first apply after a migration deletes the last-applied annotation. That is its purpose, and no loss. */
function removalFindings(apply: ApplyContext, paths: readonly Path[]): Finding[] {
  return paths
    .filter((path) => !isOnlyLastApplied(apply, path) && !isOpaque(apply, path))
    .map((path) => removalFinding(apply, path));
}

function removalFinding(apply: ApplyContext, path: Path): Finding {
  const rivals = rivalsBelow(apply, path);
  const { kind } = causeOf(apply, path);
  const isBlind = kind === "dropped" && apply.applier.mode === "client-side";
  const reason = isBlind ? ", since a client-side apply ignores owners" : "";
  const others = rivals.length > 0 ? ` What ${describeOwners(rivals)} set there is also deleted${reason}.` : "";
  const [fact, remedy] = explainRemoval(apply, path, rivals.length > 0);
  const lead = "To keep it, put it back in the file, or first run";
  const said =
    remedy === undefined
      ? { message: fact + others, advice: { lead, remedy: releaseRemedy(apply, path) } }
      : `${fact}${others} ${remedy}`;
  return findingAt(apply, "removal", path, said, rivals);
}

/** What happens, and the way to prevent it where that is not a release. */
function explainRemoval(apply: ApplyContext, path: Path, isShared: boolean): [fact: string, remedy?: string] {
  const [cause, tool, subject] = [causeOf(apply, path), clientSideToolOf(apply.target), withLiveValue(apply, path)];
  if (cause.kind === "repeated")
    return [
      `${shortName(path)} will be deleted altogether: the cluster has it more than once, and a client-side apply that drops one copy deletes all of them.`,
      `To get it back, run ${tool.command} a second time.`,
    ];
  if (cause.kind === "shared-key")
    return [
      `${subject} will be deleted or replaced: a client-side apply identifies the items of this list only by ${cause.mergeKey}, and mistakes this item for another with the same ${cause.mergeKey}.`,
      `To keep it, deploy with server-side apply (${tool.serverSide}).`,
    ];
  if (cause.kind === "side-effect")
    return [
      `${subject} will be deleted or reset to its default, although the file never had it: this is a side effect of a change to the field that contains it.`,
      "If it is still needed, add it to the file.",
    ];
  const dropped = `${quoted(apply.applier.manager)} applied ${isShared ? "this" : "it"} before and the file no longer has it`;
  const fact = `${subject} will be deleted or reset to its default: ${writtenAt(apply, path) === null ? "the file sets it to null" : dropped}.`;
  return apply.target.helmPatch ? [fact, "To keep it, put it back in the chart or its values."] : [fact];
}

/** Whether the path is the last-applied annotation, or a map of annotations that holds nothing else. */
function isOnlyLastApplied(apply: ApplyContext, path: Path): boolean {
  if (samePath(path, LAST_APPLIED_PATH)) return true;
  const annotations = Object.keys(objectAt(apply.target.live, "metadata", "annotations"));
  return samePath(path, LAST_APPLIED_PATH.slice(0, -1)) && equal(annotations, [LAST_APPLIED]);
}

/** The fields that were taken for defaults, but that the server's result lacks or has another value for. */
function notRefilled(apply: ApplyContext, refilled: FieldSet, result: JsonObject, known: readonly Finding[]): Path[] {
  const { type } = apply.target.schema;
  const stored = withStringDataStored(apply.manifest);
  const isReset = (path: Path): boolean => {
    const value = liveAt(apply, path);
    if (typeof value === "object" || valueAt(stored, type, path) !== undefined) return false;
    // A default that goes with its whole parent, as when the strategy changes, is no loss.
    return valueAt(result, type, path.slice(0, -1)) !== undefined && !equal(value, valueAt(result, type, path));
  };
  return members(refilled).filter((path) => isReset(path) && !known.some(({ steps = [] }) => startsWith(path, steps)));
}

/** The predicted removals that the server's result bears out, and any that it shows beyond them. */
function confirmedRemovals(
  predicted: readonly Finding[],
  { apply, answer: { result } }: DryRunReview,
): readonly Finding[] {
  const { live, owners, schema, absorbed, takeover, refilled = NO_FIELDS } = apply.target;
  if (!live || !result) return predicted;
  if (absorbed || takeover)
    return [...predicted, ...removalFindings(apply, notRefilled(apply, refilled, result, predicted))];
  if (apply.applier.mode === "client-side") {
    const paths = removalsInDryRun(apply.manifest, apply.target, result);
    return paths.filter((path) => !isOpaque(apply, path)).map((path) => removalFinding(apply, path));
  }
  const kept = unionOf(recordedOwners(result).map(({ fields }) => fields));
  const mine = owners.find((owner) => isApplierEntry(owner, apply.applier.manager));
  const held =
    mine?.apiVersion === apply.identity.apiVersion
      ? members(mine.fields)
      : topMembers(mine ? removedPaths(live, result, schema.type) : NO_FIELDS);
  const isLost = (path: Path): boolean =>
    isEmpty(below(kept, path)) &&
    liveAt(apply, path) !== undefined &&
    !equal(liveAt(apply, path), valueAt(result, schema.type, path));
  const confirmed = predicted.filter(({ steps = [] }) => isEmpty(below(kept, steps)));
  const beyond = held.filter((path) => isLost(path) && !confirmed.some(({ steps = [] }) => startsWith(path, steps)));
  return [...confirmed, ...removalFindings(apply, topmost(beyond))];
}
