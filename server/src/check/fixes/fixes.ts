import { isSameList } from "../../base/groups";
import { objectAt, type Json, type Pointer } from "../../base/json";
import { fieldPath, samePath, type Path } from "../../fields/path";
import type { FixKind, TextRemedy } from "../../findings/advice/remedy";
import { isHidden, pointerFor, writtenAt, type ApplyContext } from "../../findings/apply-context";
import { isInClientSideRecord } from "../../findings/client-side-record";
import { isClash, type Finding } from "../../findings/finding";
import { RULES } from "../../findings/registry";
import type { ManifestObject } from "../../manifest/document";
import { withEmptiedParents, withFieldChanges, type FieldChange } from "../../manifest/field-changes";
import { changeObject } from "../../manifest/object-edits";
import { exactNode } from "../../manifest/source-node";
import type { FileEdit, Rendering } from "../../sources/trace/rendering";
import { applyOf, hasApply, liveValueOf, type Analysis } from "../analysis";
import { analyze } from "../analyze";

/** An edit that has been tried on the object's value: it clears its finding and causes no error. */
export interface TriedEdit extends TextRemedy {
  /** Whether the next apply then deletes the field's value. */
  readonly deletes: boolean;
}

/** Writing `changes` into the text takes far longer than trying them, so that is left to `changeObject`. */
export interface TextFix extends TriedEdit {
  readonly changes: readonly FieldChange[];
}

/** One edit for all of an object's clashes with one manager. */
export interface CombinedFix {
  readonly kind: FixKind;
  readonly manager: string;
  readonly total: number;
  readonly deletes: boolean;
  readonly changes: readonly FieldChange[];
}

export function textFixes(analysis: Analysis, found: Finding): TextFix[] {
  return editsFor(analysis, found).flatMap((edit) => {
    const changes = changesOf(edit, found);
    const tried = (edit.kind === "add" || areInText(analysis, changes.slice(0, 1))) && judge(analysis, found, edit);
    return tried ? [{ ...tried, changes }] : [];
  });
}

export interface SourceFixes {
  readonly fixes: readonly (TriedEdit & { readonly change: FileEdit })[];
  /** For a clash that no edit cures: the rest of a sentence that starts with "There is no fix, because". */
  readonly whyNone?: string;
}

/** The same fixes for rendered input, as edits of this environment's own file first, and then of the line that was traced. */
export async function sourceFixes(analysis: Analysis, found: Finding, rendering: Rendering): Promise<SourceFixes> {
  const attempts = editsFor(analysis, found).map(async (edit) => {
    const field = {
      object: analysis.request.object,
      pointer: edit.pointer ?? found.pointer,
      mayRepeat: found.rule !== undefined,
    };
    const tried = judge(analysis, found, edit);
    if (!tried) return [];
    const [own, change] = await Promise.all([
      // What the server refuses is a fault of the line itself.
      edit.value === undefined || found.rule ? undefined : rendering.override?.(field, edit.value, edit.kind),
      rendering.edit(field, edit.value ?? liveValueOf(analysis, found), edit.kind),
    ]);
    if (!own || "whyNot" in own) return [{ tried, change }];
    return [
      { tried, change: own },
      { tried: { ...tried, preferred: false }, change },
    ];
  });
  const results = (await Promise.all(attempts)).flat();
  const fixes = results.flatMap(({ tried, change }) => ("whyNot" in change ? [] : [{ ...tried, change }]));
  if (fixes.length > 0 || !(isClash(found) || found.rule?.restore)) return { fixes };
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
  const [clashes, apply] = [clashesIn(analysis), applyOf(analysis)];
  if (clashes.length < 2 || !apply) return undefined;
  const changes: FieldChange[] = [];
  for (const found of clashes) {
    const edit = editsFor(analysis, found).find((offer) => offer.kind === kind);
    if (!edit) return undefined;
    // Whether the replicas would be reset shows only when their edit is tried alone.
    if (isReplicas(apply, edit.path) && !textFixes(analysis, found).some((fix) => fix.kind === kind)) return undefined;
    changes.push({ pointer: found.pointer, value: edit.value });
  }
  if (!areInText(analysis, changes)) return undefined;
  const fixed = afterChanges(analysis, changes);
  if (clashesIn(fixed).length > 0 || addsError(analysis, fixed)) return undefined;
  return { kind, manager, total: clashes.length, deletes: addsRemoval(analysis, fixed), changes };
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
  return changeObject(analysis.request.object, [{ pointer: pointerFor(analysis.apply, path), value: undefined }]);
}

function editsFor(analysis: Analysis, found: Finding): TextRemedy[] {
  const remedies = hasApply(analysis) ? RULES[found.code].remedies(found, analysis.apply) : [];
  return remedies.filter((remedy) => remedy.verb === "edit");
}

function changesOf({ pointer, value, along = [] }: TextRemedy, found: Finding): FieldChange[] {
  return [{ pointer: pointer ?? found.pointer, value }, ...along];
}

/** Undefined if the edit does not help, causes a new error, or would reset the replicas. */
function judge(before: Analysis, found: Finding, edit: TextRemedy): TriedEdit | undefined {
  const after = edit.along?.length
    ? afterChanges(before, changesOf(edit, found))
    : withFieldSet(before, edit.pointer ?? found.pointer, edit.value);
  const remains = after.findings.some(({ code, path }) => code === found.code && path === found.path);
  if (remains || addsError(before, after)) return undefined;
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
  const keyOf = ({ code, path }: Finding): string => `${code} ${path}`;
  const known = new Set(before.findings.map(keyOf));
  return after.findings.filter((found) => !known.has(keyOf(found)));
}

function addsError(before: Analysis, after: Analysis): boolean {
  return newFindings(before, after).some((added) => added.code === "invalid" || isClash(added));
}

function addsRemoval(before: Analysis, after: Analysis): boolean {
  return newFindings(before, after).some(({ code }) => code === "removal");
}

function areInText({ request: { object } }: Analysis, changes: readonly FieldChange[]): boolean {
  const needed = withEmptiedParents(object.value, changes);
  return needed.length > 0 && needed.every(({ pointer }) => exactNode(object.node, pointer));
}

/** The analysis of the object with these changes to its value. Its text is left as it is. */
function afterChanges({ request }: Analysis, changes: readonly FieldChange[]): Analysis {
  const { object } = request;
  const value = objectAt(withFieldChanges(object.value, withEmptiedParents(object.value, changes)));
  return analyze({ ...request, object: { ...object, value }, isTrial: true });
}

/** A finding's edits and its release each try the field's removal, and a trial analyzes the whole object. */
let lastRemoval: { readonly before: Analysis; readonly pointer: Pointer; readonly after: Analysis } | undefined;

function withFieldSet(before: Analysis, pointer: Pointer, value: Json | undefined): Analysis {
  if (value !== undefined) return afterChanges(before, [{ pointer, value }]);
  if (lastRemoval?.before !== before || !isSameList(lastRemoval.pointer, pointer))
    lastRemoval = { before, pointer, after: afterChanges(before, [{ pointer, value }]) };
  return lastRemoval.after;
}
