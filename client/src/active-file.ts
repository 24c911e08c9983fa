import { EventEmitter, TabInputText, TabInputTextDiff, window, type TextEditor } from "vscode";
import { originOf } from "./views/own-documents";

export interface Subject {
  /** Empty for a live object that was opened from no file. */
  readonly uri: string;
  /** The line of the cursor, from 0. */
  readonly line?: number;
  /** Whether the focus is on a live object or a diff, and not on the file itself. */
  readonly isBehind: boolean;
}

/** The file that the status item and the Ownership view are about. It stays while its live object or diff has the focus. */
export class ActiveFile {
  private readonly changed = new EventEmitter<"file" | "line">();
  readonly onDidChange = this.changed.event;
  private current: Subject | undefined;
  readonly registrations = [
    this.changed,
    window.onDidChangeActiveTextEditor((editor) => this.follow(editor)),
    window.onDidChangeTextEditorSelection(() => this.follow(window.activeTextEditor)),
    window.tabGroups.onDidChangeTabs(() => this.follow(window.activeTextEditor)),
  ];

  constructor() {
    this.follow(window.activeTextEditor);
  }

  get subject(): Subject | undefined {
    return this.current;
  }

  private follow(editor: TextEditor | undefined): void {
    // The Output panel counts as an editor, and there is a moment with none while one tab replaces another.
    const isBetweenTabs = !editor && isTextTab();
    if (editor?.document.uri.scheme === "output" || isBetweenTabs) return;
    const before = this.current;
    this.current = editor && subjectOf(editor, before);
    if (before?.uri !== this.current?.uri) this.changed.fire("file");
    else if (before?.line !== this.current?.line || before?.isBehind !== this.current?.isBehind)
      this.changed.fire("line");
  }
}

function isTextTab(): boolean {
  const input = window.tabGroups.activeTabGroup.activeTab?.input;
  return input instanceof TabInputText || input instanceof TabInputTextDiff;
}

function subjectOf({ document, selection }: TextEditor, before: Subject | undefined): Subject {
  const from = originOf(document.uri)?.from;
  if (from === undefined) return { uri: document.uri.toString(), line: selection.active.line, isBehind: false };
  return { uri: from, line: before?.uri === from ? before.line : undefined, isBehind: true };
}
