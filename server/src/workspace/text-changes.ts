import type { Checked } from "../check/check";
import { withFieldRemoved } from "../check/fixes";
import type { ManifestObject } from "../manifest/document";
import { editBetween } from "../manifest/edits";
import { Lines } from "../manifest/lines";
import { shifted } from "../manifest/source-node";
import type { FileEdit } from "../sources/trace/rendering";
import { fileAt, type WorkspaceState } from "./state";
import { rangeOf, type TextChange } from "./text-ranges";
import { uriOf } from "./uris";

/** The change that turns an object's document into that of `fixed`. */
export function changeOfDocument(uri: string, { entry, input, offset }: Checked, fixed: ManifestObject): TextChange {
  const edit = editBetween(entry.document.text, fixed.document.text);
  return { uri, range: rangeOf({ lines: input.manifest.lines, span: shifted(edit, offset) }), text: edit.text };
}

/** Undefined if the file has unsaved changes, since the edit was tried on its saved text. */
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
    const edit = await input.rendering.edit(
      { object: analysis.request.object, pointer: found.pointer },
      undefined,
      "remove",
    );
    return "whyNot" in edit ? undefined : changeOfSourceFile(state, edit);
  }
  const fixed = withFieldRemoved(analysis, found.steps);
  return fixed && changeOfDocument(uri, item, fixed);
}
