import { commands, StatusBarAlignment, ThemeColor, window, type Disposable } from "vscode";
import { COMMANDS, type Status } from "../../server/src/lsp/messages";
import { asText } from "./notices";
import type { Server } from "./server";

const ICONS: Readonly<Record<Status["state"], string>> = {
  clean: "check",
  problems: "error",
  warnings: "warning",
  unknown: "question",
  loading: "sync~spin",
  waiting: "plug",
};

/** Ages such as "read 2 minutes ago" move on without any news from the server. */
const AGE_TICK_MS = 15_000;

/** Context, manager and state of the active file, and beside them its overlay or release. */
export class StatusBar implements Disposable {
  private readonly main = window.createStatusBarItem("fieldwise.status", StatusBarAlignment.Left, 1);
  private readonly source = window.createStatusBarItem("fieldwise.source", StatusBarAlignment.Left, 0);
  private readonly ticker = setInterval(() => void this.update(), AGE_TICK_MS);
  private readonly listeners: Disposable[];
  private updates = 0;
  private cursorLine: number | undefined;

  constructor(private readonly server: Server) {
    this.main.name = "Fieldwise";
    this.source.name = "Fieldwise Overlay or Release";
    this.source.command = COMMANDS.chooseSource;
    this.listeners = [
      server.onDidChange(() => void this.update()),
      window.onDidChangeActiveTextEditor(() => void this.update()),
      window.onDidChangeTextEditorSelection(
        ({ selections }) => selections[0]?.active.line !== this.cursorLine && void this.update(),
      ),
    ];
  }

  private async update(): Promise<void> {
    const editor = window.activeTextEditor;
    const update = ++this.updates;
    this.cursorLine = editor?.selection.active.line;
    const target =
      editor && this.server.isStarted ? { uri: editor.document.uri.toString(), line: this.cursorLine } : undefined;
    const status = target ? await this.server.ask("fieldwise/status", target).catch(() => null) : null;
    if (update === this.updates) this.show(status);
  }

  private show(status: Status | null): void {
    void commands.executeCommand("setContext", "fieldwise.isManifest", status !== null);
    void commands.executeCommand("setContext", "fieldwise.canApply", status?.canApply ?? false);
    if (status?.source === undefined) this.source.hide();
    else {
      const choices = status.sourceChoices.length;
      this.source.text = `$(layers) ${asText(status.source)}${choices > 1 ? ` (1 of ${choices})` : ""}`;
      this.source.tooltip = "The source that Apply and Diff act on for this file. Click to change it.";
      this.source.show();
    }
    if (!status) return this.main.hide();
    const isWaiting = status.state === "waiting";
    this.main.text = `$(${ICONS[status.state]}) ${asText([status.context, status.applier, status.summary].join(" · "))}`;
    this.main.tooltip = [
      "Fieldwise",
      ...status.details,
      isWaiting ? "" : "Click to switch the context for Fieldwise alone.",
    ]
      .filter(Boolean)
      .join("\n");
    this.main.command = isWaiting ? COMMANDS.connect : "fieldwise.switchContext";
    this.main.backgroundColor =
      status.state === "problems" ? new ThemeColor("statusBarItem.errorBackground") : undefined;
    this.main.show();
  }

  dispose(): void {
    clearInterval(this.ticker);
    for (const disposable of [this.main, this.source, ...this.listeners]) disposable.dispose();
  }
}
