// What the codes `conflict` and `overwrite` share. A clash is a field to which an apply gives another value than its owner did.
import { distinctBy } from "../base/groups";
import { equal } from "../base/json";
import { listOf, quoted, showPair } from "../base/wording";
import { isWithin } from "../fields/differences";
import { labelsOf } from "../fields/field-labels";
import { has } from "../fields/field-set";
import { isApplierEntry, managersOf, type Owner } from "../fields/managed-fields";
import { overlap, shortName, type Path } from "../fields/path";
import { valueAt } from "../fields/typed-value";
import { profileOf } from "../managers/catalog";
import { appliesClientSide, KUBECTL_CLIENT_SIDE } from "../managers/client-side-entries";
import { isSecondName } from "../managers/deployer";
import type { Hint } from "../managers/hint";
import { writeBackNote } from "../managers/wording";
import { previousManifest } from "../predict/client-side/helm-patch";
import type { Clash, Prediction } from "../predict/prediction";
import { isNeededForInstall } from "./advice/fresh-install";
import { releaseRemedy, retireRemedy, type Message } from "./advice/remedy";
import { findingAt, isHidden, liveAt, writtenAt, type ApplyContext } from "./apply-context";
import { causeOfClash } from "./clash-cause";
import { HELM_DELETES_DROPPED_FIELD, recordAdvice } from "./client-side-record";
import { finding, type Finding } from "./finding";
import { acceptedMerge, oldAndNew, type DryRunReview, type PreviewedWrite, type ServerConflict } from "./rule";
import { locateConflict } from "./server-paths";
import { lastingDoubts, uncertaintiesOf } from "./uncertainties";

export interface ClashWording {
  readonly code: "conflict" | "overwrite";
  /** The sentences that say who wants which value. */
  opening(apply: ApplyContext, clash: Clash): Opening;
}

export type Opening = Required<Pick<Message, "message" | "headline">>;

/** The live value and the file's, short enough for a headline. */
export function briefPair(apply: ApplyContext, path: Path): [live: string, written: string] {
  return showPair(liveAt(apply, path), writtenAt(apply, path), isHidden(apply, path), HEADLINE_VALUE_WIDTH);
}

export const HEADLINE_VALUE_WIDTH = 18;

/** The line under a headline shows where the field is, so its own name is enough. */
export function briefName(path: Path): string {
  return labelsOf([path]).join();
}

export function predictedClashes(apply: ApplyContext, prediction: Prediction, wording: ClashWording): Finding[] {
  const clashes = acceptedMerge(apply, prediction)?.clashes ?? [];
  if (clashes.length === 0) return [];
  const doubts = uncertaintiesOf(apply, prediction).filter(({ pointer }) => pointer.length > 0);
  return clashes
    .map((clash) => clashFinding(apply, clash, wording))
    .filter((found) => !doubts.some(({ pointer }) => isWithin(pointer, found.pointer)));
}

/** The server's conflicts as findings. One that was predicted exactly keeps its wording. */
export function confirmedClashes(
  predicted: readonly Finding[],
  review: DryRunReview,
  answered: readonly ServerConflict[],
  wording: ClashWording,
): Finding[] {
  const conflicts = answered.filter(({ manager }) => !isSecondName(manager, review.apply.applier.manager));
  const doubts = lastingDoubts(review);
  const note =
    review.local.verdict === "unknown" ? "" : " The server's dry run found this; the local prediction did not.";
  const paths = new Set(
    conflicts.map(({ path }) => path).filter((path) => !doubts.some((doubt) => doubt.path === path)),
  );
  return Array.from(paths, (spelled) => {
    const managers = [...new Set(conflicts.filter(({ path }) => path === spelled).map(({ manager }) => manager))];
    const known = predicted.find(({ path }) => path === spelled);
    if (known && equal(known.managers.toSorted(), managers.toSorted())) return known;
    const found = unpredictedClash(review.apply, spelled, managers, wording);
    return { ...found, message: found.message + note };
  });
}

function unpredictedClash(
  apply: ApplyContext,
  spelled: string,
  managers: readonly string[],
  wording: ClashWording,
): Finding {
  const { path, pointer } = locateConflict(apply, spelled);
  const named = apply.target.owners.filter(({ manager }) => managers.includes(manager));
  if (typeof path !== "string") {
    const owners = named.filter((owner) => has(owner.fields, path) && !isApplierEntry(owner, apply.applier.manager));
    if (managersOf(owners).length === managers.length) return clashFinding(apply, { path, owners }, wording);
  }
  const inOtherVersion = named.find(({ apiVersion }) => apiVersion !== apply.identity.apiVersion);
  const where = inOtherVersion ? `, as it is named in ${inOtherVersion.apiVersion},` : "";
  const message = `${quoted(apply.applier.manager)} would change ${spelled}${where} which ${listOf(managers.map(quoted))} owns. Use the live value, remove the field, or take it over.`;
  return finding(wording.code, path, pointer, message, managers);
}

function clashFinding(apply: ApplyContext, clash: Clash, wording: ClashWording): Finding {
  const { path, owners } = clash;
  // An object may have thousands of clashes, and their wording costs more than their prediction.
  if (apply.isTrial) return findingAt(apply, wording.code, path, "", owners);
  const cause = causeOfClash(apply, path);
  // The advice about an injector also says what forcing would break, so it wins over that of the cause.
  const isInjected = owners.some((owner) => profileOf(owner).role === "injector");
  const { sentences, ...more } =
    cause?.remedy && !isInjected ? { sentences: [cause.remedy.advice] } : adviceByOwner(apply, clash);
  const remarks = apply.remarks.filter((remark) => overlap(remark.path, path)).map(({ text }) => text);
  const explanations = [...(cause ? [cause.explanation] : []), ...new Set(remarks)];
  const opening = wording.opening(apply, clash);
  const message = [opening.message, ...explanations, ...sentences].join(" ");
  return findingAt(apply, wording.code, path, { ...more, ...opening, message }, owners);
}

type Advised = Omit<Message, "message"> & { readonly sentences: readonly string[] };

function adviceByOwner(apply: ApplyContext, { path, owners }: Clash): Advised {
  const { manager, mode } = apply.applier;
  const namesake = owners.find((owner) => owner.manager === manager);
  if (namesake?.subresource === "" && appliesClientSide(manager, apply.target.owners)) {
    const predict = `${quoted(manager)} itself applies client-side, which never conflicts. To predict that, use the field manager "auto".`;
    const hint: Hint = ["To move it to server-side apply, ", { action: "migrate" }, "."];
    return { sentences: [predict], hint: manager === KUBECTL_CLIENT_SIDE ? undefined : hint };
  }
  if (namesake?.subresource === "") {
    const why =
      "The manager name is the same, but the server treats its earlier Update and this Apply as different owners.";
    return {
      sentences: [why],
      advice: { lead: "Merge the two entries once with", remedy: retireRemedy(apply, manager) },
    };
  }
  const profiles = owners.map(profileOf);
  const means = apply.deployer.meansIn(mode);
  const all = distinctBy(
    profiles.map(({ advice }) => (typeof advice === "string" ? advice : advice(means))),
    JSON.stringify,
  );
  const sentences = all.filter((one) => typeof one === "string");
  const hint = all.filter((one) => typeof one !== "string").flatMap((one, index) => (index > 0 ? [" ", ...one] : one));
  if (namesake) {
    const difference = `The manager name is the same, but a write through the ${namesake.subresource} subresource counts as a different owner.`;
    return { sentences: [difference, ...sentences], hint };
  }
  if (!profiles.some(({ advisesRemoval }) => advisesRemoval)) return { sentences, hint };
  const { sentences: cautions, advice } = beforeRemoving(
    apply,
    path,
    profiles.some(({ role }) => role === "autoscaler"),
  );
  return { sentences: [...sentences, ...cautions], hint, advice };
}

function beforeRemoving(apply: ApplyContext, path: Path, isAutoscaled: boolean): Advised {
  const { applier, target } = apply;
  if (isNeededForInstall(apply, path))
    return { sentences: ["A first install may need this field, so it is safer to use the live value."] };
  if (applier.mode !== "client-side" || valueAt(previousManifest(target), target.schema.type, path) === undefined)
    return { sentences: [], advice: isAutoscaled ? recordAdvice(apply, path) : undefined };
  if (target.helmPatch) return { sentences: [HELM_DELETES_DROPPED_FIELD] };
  const lead = "A client-side apply deletes fields that are removed from the file, so before removing it run";
  return { sentences: [], advice: { lead, remedy: releaseRemedy(apply, path) } };
}

export function ownersWhoLose({ target }: ApplyContext, { steps, managers }: Finding): Owner[] {
  return target.owners.filter((owner) => managers.includes(owner.manager) && (!steps || has(owner.fields, steps)));
}

export function describeTakeOvers(clashes: readonly Finding[], write: PreviewedWrite): string[] {
  return clashes.map((found) => {
    const { path, steps } = found;
    const change = steps
      ? `${shortName(steps)} in ${write.subject}: ${oldAndNew(write, steps)}`
      : `${path} in ${write.subject}`;
    return `Takes over ${change}. ${writeBackNote(ownersWhoLose(write.apply, found))}`;
  });
}
