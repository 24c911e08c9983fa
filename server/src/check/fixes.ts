import { has } from "../fields/field-set";
import { withoutField, withValue, type Json } from "../fields/json";
import { fieldPath, samePath, shortName, type Path } from "../fields/path";
import { count, plainText, quoted, showValue } from "../fields/wording";
import { isHidden, liveAt, pointerFor, writtenAt, type ApplyContext } from "../findings/apply-context";
import { causeOfClash } from "../findings/clash-cause";
import { isClash, type Finding } from "../findings/finding";
import { profileOf } from "../managers/catalog";
import type { ManifestObject } from "../manifest/document";
import { changeObject } from "../manifest/edits";
import type { FileEdit, Rendering } from "../sources/source";
import { analyze, liveValueOf, type Analysis } from "./analysis";

export type FixKind = "remove" | "use-live";

interface Offer {
  readonly kind: FixKind;
  readonly title: string;
  readonly preferred: boolean;
}

/** A change to the text that has been tried: it parses, clears its finding and changes no other field. */
export interface TextFix extends Offer {
  readonly fixed: Analysis;
}

/** What is preferred follows the cause if that dictates a way out, and otherwise the manager. */
function preferredKind(scene: ApplyContext, found: Finding, path: Path): FixKind | undefined {
  if (found.code === "autoscaled") return "remove";
  const byCause = causeOfClash(scene, path)?.remedy?.fix;
  const roles = scene.target.owners
    .filter(({ manager }) => found.managers.includes(manager))
    .filter((owner) => has(owner.fields, path))
    .map((owner) => profileOf(owner).role);
  if (roles.some((role) => role === "autoscaler" || role === "injector")) return "remove";
  return byCause ?? (roles.some((role) => role === "person" || role === "controller") ? "use-live" : undefined);
}

/** The values to try for a finding: undefined to remove the field, and the live one. */
function candidates({ scene }: Analysis, found: Finding): { kind: FixKind; value: Json | undefined }[] {
  const path = found.steps;
  if (!scene || !path || !(isClash(found) || found.code === "autoscaled") || writtenAt(scene, path) === undefined)
    return [];
  const live = liveAt(scene, path);
  const canUseLive = isClash(found) && live !== undefined && !isHidden(scene, path);
  return [{ kind: "remove", value: undefined }, ...(canUseLive ? [{ kind: "use-live" as const, value: live }] : [])];
}

function newFindings(before: Analysis, after: Analysis): Finding[] {
  return after.findings.filter(
    ({ code, path }) => !before.findings.some((old) => old.code === code && old.path === path),
  );
}

function isReplicas({ question: { facts } }: Analysis, path: Path): boolean {
  return facts?.kind === "known" && facts.replicas !== undefined && samePath(path, fieldPath(...facts.replicas));
}

/** Judges a tried change. Undefined if it does not help, or would reset the replicas. */
function offerFor(
  before: Analysis,
  after: Analysis,
  found: Finding,
  kind: FixKind,
  value: Json | undefined,
): Offer | undefined {
  const { scene } = before;
  const path = found.steps;
  const added = newFindings(before, after);
  const remains = after.findings.some(({ code, path: other }) => code === found.code && other === found.path);
  if (!scene || !path || remains || added.some((other) => other.code === "invalid" || isClash(other))) return undefined;
  const deletes = added.some(({ code }) => code === "removal");
  if (deletes && isReplicas(before, path)) return undefined;
  const title =
    kind === "remove"
      ? `Remove ${shortName(path)} from the file${deletes ? " (the next apply deletes it)" : ""}`
      : `Use the live value of ${shortName(path)}: ${showValue(value, false, 40)}`;
  const preferred =
    kind === preferredKind(scene, found, path) && !after.findings.some(({ code }) => code === "removal");
  return { kind, title: plainText(title), preferred };
}

function reanalyze(analysis: Analysis, object: ManifestObject): Analysis {
  return analyze({ ...analysis.question, object });
}

export function textFixes(analysis: Analysis, found: Finding): TextFix[] {
  return candidates(analysis, found).flatMap(({ kind, value }) => {
    const object = changeObject(analysis.question.object, { pointer: found.pointer, value });
    const fixed = object && reanalyze(analysis, object);
    const offer = fixed && offerFor(analysis, fixed, found, kind, value);
    return fixed && offer ? [{ ...offer, fixed }] : [];
  });
}

/** The same fixes for rendered input, as edits of the line that was traced. */
export async function sourceFixes(
  analysis: Analysis,
  found: Finding,
  rendering: Rendering,
): Promise<(Offer & { edit: FileEdit })[]> {
  const { object } = analysis.question;
  const fixes = candidates(analysis, found).map(async ({ kind, value }) => {
    const changed = {
      ...object,
      value:
        value === undefined ? withoutField(object.value, found.pointer) : withValue(object.value, found.pointer, value),
    };
    const offer = offerFor(analysis, reanalyze(analysis, changed), found, kind, value);
    const edit =
      offer && (await rendering.edit({ object, pointer: found.pointer }, liveValueOf(analysis, found), kind));
    return offer && edit ? [{ ...offer, edit }] : [];
  });
  return (await Promise.all(fixes)).flat();
}

/** Whether dropping the field from the file would delete its value, unless the applier releases it first. */
export function needsRelease(analysis: Analysis, found: Finding): boolean {
  const { object } = analysis.question;
  if (candidates(analysis, found).length === 0) return false;
  const without = reanalyze(analysis, { ...object, value: withoutField(object.value, found.pointer) });
  return newFindings(analysis, without).some(({ code }) => code === "removal");
}

/** The object's text without the field at `path`. */
export function withFieldRemoved({ scene, question }: Analysis, path: Path): ManifestObject | undefined {
  if (!scene || writtenAt(scene, path) === undefined) return undefined;
  return changeObject(question.object, { pointer: pointerFor(scene, path), value: undefined });
}

/** One edit for all of an object's conflicts with one manager, if there are several and each can be fixed that way. */
export function fixAll(analysis: Analysis, manager: string, kind: FixKind): TextFix | undefined {
  const withManager = ({ findings }: Analysis): Finding[] =>
    findings.filter((found) => isClash(found) && found.managers.includes(manager));
  const total = withManager(analysis).length;
  if (total < 2) return undefined;
  let fixed = analysis;
  for (let next; (next = withManager(fixed)[0]);) {
    const fix = textFixes(fixed, next).find((offer) => offer.kind === kind);
    if (!fix) return undefined;
    fixed = fix.fixed;
  }
  const deletes = newFindings(analysis, fixed).some(({ code }) => code === "removal");
  const how =
    kind === "remove" ? `remove the fields${deletes ? " (the next apply deletes them)" : ""}` : "use the live values";
  return {
    kind,
    title: plainText(`Fix all ${count(total, "conflict")} with ${quoted(manager)}: ${how}`),
    preferred: false,
    fixed,
  };
}
