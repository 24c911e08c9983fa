import { languages, TextEditorSelectionChangeKind, window, type Disposable, type TextEditor } from "vscode";
import type { Server } from "./server";

/** A click in Problems selects the finding's text. If that is another overlay's finding, the file switches to that overlay. */
export function followFindings(server: Server): Disposable {
  function follow(editor: TextEditor): void {
    if (editor.selection.isEmpty) return;
    const { document, selection } = editor;
    const isOnFinding = languages
      .getDiagnostics(document.uri)
      .some(({ source, range }) => source === "Fieldwise" && range.isEqual(selection));
    const range = server.client.code2ProtocolConverter.asRange(selection);
    if (isOnFinding) void server.ask("fieldwise/followFinding", { uri: document.uri.toString(), range });
  }

  const { Keyboard, Mouse } = TextEditorSelectionChangeKind;
  return window.onDidChangeTextEditorSelection(
    ({ textEditor, kind }) => kind !== Keyboard && kind !== Mouse && follow(textEditor),
  );
}
