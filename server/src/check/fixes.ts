import { withoutField, withValue, type Json, type Pointer } from "../fields/json";
import { fieldPath, samePath, type Path } from "../fields/path";
import { isHidden, pointerFor, writtenAt, type ApplyContext } from "../findings/apply-context";
import { isInClientSideRecord } from "../findings/client-side-record";
import { isClash, type Finding } from "../findings/finding";
import { RULES } from "../findings/registry";
import type { FixKind, TextRemedy } from "../findings/remedy";
import type { ManifestObject } from "../manifest/document";
import { changeObject } from "../manifest/edits";
import type { FileEdit, Rendering } from "../sources/trace/rendering";
import { applyOf, hasApply, liveValueOf, type Analysis } from "./analysis";
import { analyze } from "./analyze";

/** A change to the text that has been tried: it parses, clears its finding and changes no other field. */
export interface TriedEdit extends TextRemedy {
  /** Whether the next apply then deletes the field's value. */
  readonly deletes: boolean;
}

export interface TextFix extends TriedEdit {
  readonly fixed: Analysis;
}

/** One edit for all of an object's clashes with one manager. */
export interface CombinedFix {
  readonly kind: FixKind;
  readonly manager: string;
  readonly total: number;
  readonly deletes: boolean;
  readonly fixed: Analysis;
}

export function textFixes(analysis: Analysis, found: Finding): TextFix[] {
  return editsFor(analysis, found).flatMap((edit) => {
    const object = changeObject(analysis.request.object, { pointer: found.pointer, value: edit.value });
    const fixed = object && reanalyze(analysis, object);
    const tried = fixed && judge(analysis, fixed, found, edit);
    return fixed && tried ? [{ ...tried, fixed }] : [];
  });
}

export interface SourceFixes {
  readonly fixes: readonly (TriedEdit & { readonly change: FileEdit })[];
  /** For a clash that no edit cures: the rest of a sentence that starts with "There is no fix, because". */
  readonly whyNone?: string;
}

/** The same fixes for rendered input, as edits of the line that was traced. */
export async function sourceFixes(analysis: Analysis, found: Finding, rendering: Rendering): Promise<SourceFixes> {
  const attempts = editsFor(analysis, found).map(async (edit) => {
    const field = { object: analysis.request.object, pointer: edit.pointer ?? found.pointer };
    const tried = judge(analysis, withFieldSet(analysis, field.pointer, edit.value), found, edit);
    const change = tried && (await rendering.edit(field, edit.value ?? liveValueOf(analysis, found), edit.kind));
    return tried && change ? [{ tried, change }] : [];
  });
  const results = (await Promise.all(attempts)).flat();
  const fixes = results.flatMap(({ tried, change }) => ("whyNot" in change ? [] : [{ ...tried, change }]));
  if (fixes.length > 0 || !isClash(found)) return { fixes };
  // Using the live value is tried last, and its obstacle is the one that matters most.
  const obstacle = results.flatMap(({ change }) => ("whyNot" in change ? [change.whyNot] : [])).at(-1);
  return { fixes, whyNone: obstacle ?? whyNoEditHelps(analysis, found) };
}

function whyNoEditHelps(analysis: Analysis, { steps }: Finding): string {
  const apply = applyOf(analysis);
  return apply && steps && isHidden(apply, steps)
    ? "the live value is secret, and is never copied into a file."
    : "neither the live value nor removing the field gives a deploy that works.";
}

/** Undefined unless the object has several clashes with the manager, and each can be fixed in that way. */
export function fixAll(analysis: Analysis, manager: string, kind: FixKind): CombinedFix | undefined {
  const clashesIn = ({ findings }: Analysis): Finding[] =>
    findings.filter((found) => isClash(found) && found.managers.includes(manager));
  const total = clashesIn(analysis).length;
  if (total < 2) return undefined;
  let fixed = analysis;
  for (let [next] = clashesIn(fixed); next; [next] = clashesIn(fixed)) {
    const fix = textFixes(fixed, next).find((offer) => offer.kind === kind);
    if (!fix) return undefined;
    fixed = fix.fixed;
  }
  return { kind, manager, total, deletes: addsRemoval(analysis, fixed), fixed };
}

/** Whether dropping the field from the file would delete its value, unless the applier releases it first. */
export function needsRelease(analysis: Analysis, found: Finding): boolean {
  if (addsRemoval(analysis, withFieldSet(analysis, found.pointer, undefined))) return true;
  const apply = applyOf(analysis);
  if (!apply || !found.steps || !isReplicas(apply, found.steps)) return false;
  // Only the deployer's own release reaches the last-applied annotation.
  return apply.applier.inferred && isInClientSideRecord(apply, found.steps);
}

/** The object's text without the field at `path`. */
export function withFieldRemoved(analysis: Analysis, path: Path): ManifestObject | undefined {
  if (!hasApply(analysis) || writtenAt(analysis.apply, path) === undefined) return undefined;
  return changeObject(analysis.request.object, { pointer: pointerFor(analysis.apply, path), value: undefined });
}

function editsFor(analysis: Analysis, found: Finding): TextRemedy[] {
  const remedies = hasApply(analysis) ? RULES[found.code].remedies(found, analysis.apply) : [];
  return remedies.filter((remedy) => remedy.verb === "edit");
}

/** Undefined if the edit does not help, causes a new error, or would reset the replicas. */
function judge(before: Analysis, after: Analysis, found: Finding, edit: TextRemedy): TriedEdit | undefined {
  const remains = after.findings.some(({ code, path }) => code === found.code && path === found.path);
  if (remains || newFindings(before, after).some((added) => added.code === "invalid" || isClash(added)))
    return undefined;
  const deletes = addsRemoval(before, after);
  const apply = applyOf(before);
  const mayReset = deletes || (apply && edit.kind === "remove" && isInClientSideRecord(apply, edit.path));
  if (mayReset && apply && isReplicas(apply, edit.path)) return undefined;
  return { ...edit, deletes, preferred: edit.preferred && !after.findings.some(({ code }) => code === "removal") };
}

function isReplicas({ surroundings: { replicas } }: ApplyContext, path: Path): boolean {
  return replicas !== undefined && samePath(path, fieldPath(...replicas));
}

function newFindings(before: Analysis, after: Analysis): Finding[] {
  return after.findings.filter(
    ({ code, path }) => !before.findings.some((old) => old.code === code && old.path === path),
  );
}

function addsRemoval(before: Analysis, after: Analysis): boolean {
  return newFindings(before, after).some(({ code }) => code === "removal");
}

function reanalyze(analysis: Analysis, object: ManifestObject): Analysis {
  return analyze({ ...analysis.request, object });
}

/** The analysis of the object with another value at `pointer`, or with none. Its text is left as it is. */
function withFieldSet(analysis: Analysis, pointer: Pointer, value: Json | undefined): Analysis {
  const { object } = analysis.request;
  const changed = value === undefined ? withoutField(object.value, pointer) : withValue(object.value, pointer, value);
  return reanalyze(analysis, { ...object, value: changed });
}
