import { below, has, isEmpty } from "../fields/field-set";
import { dig, objectAt } from "../fields/json";
import { isApplierEntry, LAST_APPLIED_PATH, type Owner } from "../fields/managed-fields";
import { fieldPath, samePath, shortName, type Path } from "../fields/path";
import { isSecretKind } from "../fields/secret";
import { listOf, quoted } from "../fields/wording";
import { isOtherTool } from "../managers/catalog";
import { describeOwners } from "../managers/wording";
import { migrationLosses } from "../predict/migration";
import type { Outcome } from "../predict/prediction";
import { liveAt, pointerFor, show, writtenAt, type ApplyContext } from "./apply-context";
import { commandFor, releaseCommand } from "./clash";
import { finding, managersOf, type Finding } from "./finding";

function rivalsBelow({ target, applier }: ApplyContext, path: Path): Owner[] {
  const isApplier = (owner: Owner): boolean =>
    applier.mode === "client-side" ? owner.manager === applier.manager : isApplierEntry(owner, applier.manager);
  return target.owners.filter((owner) => !isApplier(owner) && !isEmpty(below(owner.fields, path)));
}

function withLiveValue(scene: ApplyContext, path: Path): string {
  return `${shortName(path)} (now ${show(scene, path, liveAt(scene, path))})`;
}

export function removalFinding(scene: ApplyContext, path: Path): Finding {
  const { manager, mode } = scene.applier;
  const rivals = rivalsBelow(scene, path);
  const onlyAnnotation = Object.keys(objectAt(scene.target.live, "metadata", "annotations")).length === 1;
  const isRecord =
    samePath(path, LAST_APPLIED_PATH) ||
    (onlyAnnotation &&
      samePath(path, LAST_APPLIED_PATH.slice(0, -1)) &&
      liveAt(scene, LAST_APPLIED_PATH) !== undefined);
  const why =
    writtenAt(scene, path) === null
      ? "the file sets it to null"
      : `${quoted(manager)} applied ${rivals.length > 0 ? "this" : "it"} before and the file no longer has it`;
  const sentences = isRecord
    ? [
        `The apply as ${quoted(manager)} deletes the last-applied annotation, which only client-side apply needs. After a migration this is expected.`,
      ]
    : [
        `${withLiveValue(scene, path)} will be deleted or reset to its default: ${why}.`,
        rivals.length > 0 &&
          `What ${describeOwners(rivals)} set there goes too${mode === "client-side" ? ", since a client-side apply ignores owners" : ""}.`,
        `To keep it, put it back in the file, or first run: ${releaseCommand(scene, path)}`,
      ];
  return finding("removal", path, pointerFor(scene, path), sentences.filter(Boolean).join(" "), managersOf(rivals));
}

export function survivorFindings(scene: ApplyContext, outcome: Outcome): Finding[] {
  const { manager } = scene.applier;
  const kept = outcome.survivors.flatMap((path) => {
    const rivals = rivalsBelow(scene, path);
    const [first] = rivals;
    if (!first) return [];
    const command = commandFor(scene, "retire", first.manager, "--into", manager);
    const message = `${withLiveValue(scene, path)} is no longer in the file, but stays on the cluster: besides ${quoted(manager)}, ${describeOwners(rivals)} owns it. If that manager is stale and the field should go, run this before the apply: ${command}`;
    return [finding("survives", path, pointerFor(scene, path), message, managersOf(rivals))];
  });
  return [...kept, ...droppedStringData(scene, outcome)];
}

/** The applier owned `stringData.key`, while the value lives under `data.key`, which it never owned. */
function droppedStringData(scene: ApplyContext, { result }: Outcome): Finding[] {
  const { manager, mode } = scene.applier;
  const mine = scene.target.owners.find((owner) => isApplierEntry(owner, manager));
  if (!isSecretKind(scene.identity) || !mine || mode === "client-side") return [];
  return Object.keys(objectAt(result, "data"))
    .filter((key) => has(mine.fields, fieldPath("stringData", key)))
    .filter((key) => ["stringData", "data"].every((section) => dig(scene.manifest, section, key) === undefined))
    .map((key) => {
      const message = `${key} is no longer in stringData, but stays on the cluster: ${quoted(manager)} owned it only under stringData, and the value is stored under data. To delete it, apply it once under data and then drop it, or remove it with kubectl edit.`;
      return finding("survives", fieldPath("data", key), pointerFor(scene, fieldPath("stringData")), message);
    });
}

export function migrationFindings(scene: ApplyContext, outcome: Outcome): Finding[] {
  const { manager, mode } = scene.applier;
  if (mode === "client-side" || isOtherTool(manager)) return [];
  return migrationLosses(scene.manifest, scene.target, outcome, manager).map((path) => {
    const rivals = rivalsBelow(scene, path);
    const message = `${withLiveValue(scene, path)} would be deleted by kubectl apply --server-side, although its dry run keeps it: kubectl hands the fields of ${listOf(managersOf(rivals).map(quoted))} to ${quoted(manager)} and applies again, and this file lacks it. Add it to the file to keep it. Fieldwise's own apply leaves it alone.`;
    return finding("migration", path, pointerFor(scene, path), message, managersOf(rivals));
  });
}

export function autoscaledFindings(
  scene: ApplyContext,
  outcome: Outcome,
  autoscalers: readonly string[],
  replicas: readonly string[] | undefined,
): Finding[] {
  const path = fieldPath(...(replicas ?? []));
  const written = replicas && autoscalers.length > 0 ? (writtenAt(scene, path) ?? undefined) : undefined;
  if (written === undefined || outcome.clashes.some((clash) => samePath(clash.path, path))) return [];
  const { manager, mode } = scene.applier;
  const live = liveAt(scene, path);
  const now =
    live === undefined || live === written
      ? ""
      : `This apply takes it from ${show(scene, path, live)} to ${show(scene, path, written)}. `;
  const later = mode === "server-side" ? "will conflict" : "will silently undo that";
  const wouldReset =
    live !== undefined &&
    (mode === "client-side" || rivalsBelow(scene, path).length === 0) &&
    scene.target.owners.some(
      (owner) => owner.manager === manager && (mode === "client-side" || has(owner.fields, path)),
    );
  const remedy = wouldReset
    ? `Removing the field alone would reset it, so first run: ${releaseCommand(scene, path)}`
    : "Remove the field from the file.";
  const message = `${quoted(manager)} sets ${shortName(path)} to ${show(scene, path, written)}, but ${listOf(autoscalers)} scales this workload. ${now}After the autoscaler next writes, an apply ${later}. ${remedy}`;
  return [finding("autoscaled", path, pointerFor(scene, path), message)];
}
