import { Range, ViewColumn, window, workspace, WorkspaceEdit, type ExtensionContext } from "vscode";
import { exampleFiles } from "../configuration";
import { columnOf } from "../tabs";

/** The walkthrough edits a copy in the extension's own storage. Each run starts from the original text. */
export async function openExample(context: ExtensionContext): Promise<void> {
  const { original, copy } = exampleFiles(context);
  const content = await workspace.fs.readFile(original);
  const open = workspace.textDocuments.find(({ uri }) => uri.toString() === copy.toString());
  if (open) {
    // An editor with unsaved changes would not take the new text from the disk.
    const edit = new WorkspaceEdit();
    edit.replace(copy, new Range(0, 0, open.lineCount, 0), new TextDecoder().decode(content));
    await workspace.applyEdit(edit);
    await open.save();
  } else await workspace.fs.writeFile(copy, content);
  await window.showTextDocument(copy, { viewColumn: columnOf(copy) ?? ViewColumn.Beside });
}
