import { commands, StatusBarAlignment, ThemeColor, window, type ExtensionContext } from "vscode";
import { COMMANDS, type ContextSummary, type Status } from "../../server/src/lsp/messages";
import type { ActiveFile } from "./active-file";
import { asText } from "./notices";
import type { Server } from "./server";
import { STATE_ICONS } from "./views/state-icons";

/** The status bar drops an item that does not fit, so a long label keeps only this much of each end. */
const SOURCE_START = 40;
const SOURCE_END = 16;
const HOW_TO_SWITCH = "Click to switch the context for Fieldwise only.";

/** Verdict, context and manager of the active file, and beside them its overlay or release. */
export class StatusBar {
  private readonly main = window.createStatusBarItem("fieldwise.status", StatusBarAlignment.Left, 1);
  private readonly source = window.createStatusBarItem("fieldwise.source", StatusBarAlignment.Left, 0);
  readonly registrations: ExtensionContext["subscriptions"] = [this.main, this.source];
  private updates = 0;

  constructor(
    private readonly server: Server,
    private readonly active: ActiveFile,
  ) {
    this.main.name = "Fieldwise";
    this.source.name = "Fieldwise Overlay or Release";
    this.source.command = COMMANDS.chooseSource;
    for (const news of [server, active]) this.registrations.push(news.onDidChange(() => void this.update()));
  }

  private async update(): Promise<void> {
    const update = ++this.updates;
    const { uri, line, isBehind = false } = (this.server.isStarted ? this.active.subject : undefined) ?? {};
    const status = uri ? await this.server.ask("fieldwise/status", { uri, line }).catch(() => null) : null;
    const context =
      !status && isBehind ? await this.server.ask("fieldwise/context", { uri: uri ?? "" }).catch(() => null) : null;
    if (update !== this.updates) return;
    const keys = {
      hasManifest: status !== null,
      isManifest: status !== null && !isBehind,
      canApply: status?.canApply ?? false,
    };
    for (const [key, value] of Object.entries(keys))
      void commands.executeCommand("setContext", `fieldwise.${key}`, value);
    this.showSource(status);
    if (status) this.showStatus(status);
    else if (context) this.showContext(context);
    else this.main.hide();
  }

  private showStatus(status: Status): void {
    const { state, summary, context, shortContext, applier, isOverride, isReadOnly, details } = status;
    const isWaiting = state === "waiting";
    const parts = [
      summary,
      isReadOnly ? `${shortContext} (read-only)` : shortContext,
      isOverride ? `${applier} (override)` : applier,
    ];
    this.main.text = `$(${STATE_ICONS[state].id}) ${asText(parts.join(" · "))}`;
    this.main.tooltip = [
      `Fieldwise: ${summary}`,
      `Context: ${context}`,
      ...details,
      ...(isWaiting ? [] : [HOW_TO_SWITCH]),
    ].join("\n");
    this.main.command = isWaiting ? COMMANDS.connect : "fieldwise.switchContext";
    this.main.backgroundColor = state === "problems" ? new ThemeColor("statusBarItem.errorBackground") : undefined;
    this.main.show();
  }

  /** For a live object or a diff that belongs to no open file. */
  private showContext({ name, shortName }: ContextSummary): void {
    this.main.text = `$(cloud) ${asText(shortName)}`;
    this.main.tooltip = ["Fieldwise", `Context: ${name}`, HOW_TO_SWITCH].join("\n");
    this.main.command = "fieldwise.switchContext";
    this.main.backgroundColor = undefined;
    this.main.show();
  }

  private showSource(status: Status | null): void {
    if (status?.source === undefined) return this.source.hide();
    const { source, sourceChoices } = status;
    const isLong = source.length > SOURCE_START + SOURCE_END + 1;
    const label = isLong ? `${source.slice(0, SOURCE_START)}…${source.slice(-SOURCE_END)}` : source;
    this.source.text = `$(layers) ${asText(label)}${sourceChoices.length > 1 ? ` (1 of ${sourceChoices.length})` : ""}`;
    this.source.tooltip = `${source}\nThis is the source that Apply and Diff act on for this file. Click to change it.`;
    this.source.show();
  }
}
