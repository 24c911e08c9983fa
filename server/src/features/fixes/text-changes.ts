import { stringifyJson } from "../../base/json";
import { withoutUnset } from "../../base/json-edits";
import type { Checked } from "../../check/check";
import { withFieldRemoved } from "../../check/fixes/fixes";
import type { ManifestObject } from "../../manifest/document";
import { editBetween } from "../../manifest/edits";
import type { FieldChange } from "../../manifest/field-changes";
import { Lines } from "../../manifest/lines";
import { changeObject, isPlainlyWritten } from "../../manifest/object-edits";
import { shifted } from "../../manifest/source-node";
import type { FileEdit } from "../../sources/trace/rendering";
import { sha256 } from "../../system/digest";
import { rangeOf, uriOf, type TextChange } from "../../workspace/places";
import { fileAt, type WorkspaceState } from "../../workspace/state";

/** The change of a quick fix. Working out its text takes several parses, so that may wait until the fix is chosen. */
export interface OfferedChange {
  /** Equal for equal changes to one version of a file. */
  readonly id: string;
  readonly isMade: boolean;
  /** Undefined if the text turns out not to allow the change. */
  make(): TextChange | undefined;
}

export function offerOfChange(change: TextChange): OfferedChange {
  return { id: sha256(JSON.stringify(change)), isMade: true, make: () => change };
}

/** Where anchors, merge keys or repeated keys may prevent the change, it is made at once, and undefined if they do. */
export function offerOfFieldChanges(
  uri: string,
  checked: Checked,
  changes: readonly FieldChange[],
): OfferedChange | undefined {
  const { entry, offset } = checked;
  if (entry.type !== "object") return undefined;
  let made: TextChange | undefined;
  const make = (): TextChange | undefined => {
    const fixed = made ? undefined : changeObject(entry, changes);
    return (made ??= fixed && changeOfDocument(uri, checked, fixed));
  };
  if (!isPlainlyWritten(entry)) {
    const change = make();
    return change && offerOfChange(change);
  }
  const described = changes.map(({ pointer, value }) => withoutUnset({ at: [...pointer], value }));
  return { id: sha256(stringifyJson([offset, described])), isMade: false, make };
}

/** The change that turns an object's document into that of `fixed`. */
function changeOfDocument(uri: string, { entry, input, offset }: Checked, fixed: ManifestObject): TextChange {
  const edit = editBetween(entry.document.text, fixed.document.text);
  return { uri, range: rangeOf({ lines: input.manifest.lines, span: shifted(edit, offset) }), text: edit.text };
}

/** Undefined if the file has been edited since the trial. */
export function changeOfSourceFile(state: WorkspaceState, { file, before, after }: FileEdit): TextChange | undefined {
  const open = fileAt(state, file);
  if (open && open.text !== before) return undefined;
  const edit = editBetween(before, after);
  return { uri: open?.uri ?? uriOf(file), range: rangeOf({ lines: new Lines(before), span: edit }), text: edit.text };
}

/** The change that takes a field with a finding out of the file, once the field has been released. */
export async function removalOfField(
  state: WorkspaceState,
  uri: string,
  item: Checked,
  field: string,
): Promise<TextChange | undefined> {
  const { analysis, input } = item;
  const found = analysis?.findings.find(({ path }) => path === field);
  if (!analysis || !found?.steps) return undefined;
  if (input.rendering) {
    const rendered = { object: analysis.request.object, pointer: found.pointer };
    const edit = await input.rendering.edit(rendered, undefined, "remove");
    return "whyNot" in edit ? undefined : changeOfSourceFile(state, edit);
  }
  const fixed = withFieldRemoved(analysis, found.steps);
  return fixed && changeOfDocument(uri, item, fixed);
}
