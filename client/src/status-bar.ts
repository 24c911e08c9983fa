import { commands, StatusBarAlignment, ThemeColor, window, type ExtensionContext } from "vscode";
import { COMMANDS, type Status } from "../../server/src/lsp/messages";
import type { ActiveFile } from "./active-file";
import { asText } from "./notices";
import type { Server } from "./server";
import { PLAN_FILE } from "./views/plan-view";
import { STATE_ICONS } from "./views/state-icons";

/** The status bar drops an item that does not fit, so a long label keeps only this much of each end. */
const SOURCE_START = 40;
const SOURCE_END = 16;
const NEXT_FINDING = "fieldwise.nextFinding";

const TO_FINDING = { command: NEXT_FINDING, hint: "Click to go to the finding." };
const TO_PLAN = { command: PLAN_FILE, hint: "Click to see the plan." };
/** What a click on the verdict does. */
const CLICKS: Readonly<Record<Status["state"], { readonly command: string; readonly hint: string }>> = {
  problems: TO_FINDING,
  warnings: TO_FINDING,
  unknown: TO_FINDING,
  clean: TO_PLAN,
  loading: TO_PLAN,
  waiting: { command: COMMANDS.connect, hint: "Click to connect." },
};

/** The verdict on the active file, its context and manager, and its overlay or release. */
export class StatusBar {
  private readonly verdict = window.createStatusBarItem("fieldwise.status", StatusBarAlignment.Left, 0.2);
  private readonly context = window.createStatusBarItem("fieldwise.context", StatusBarAlignment.Left, 0.1);
  private readonly source = window.createStatusBarItem("fieldwise.source", StatusBarAlignment.Left, 0);
  readonly registrations: ExtensionContext["subscriptions"] = [this.verdict, this.context, this.source];
  private updates = 0;

  constructor(
    private readonly server: Server,
    private readonly active: ActiveFile,
  ) {
    this.verdict.name = "Fieldwise";
    this.context.name = "Fieldwise Context";
    this.context.command = "fieldwise.switchContext";
    this.source.name = "Fieldwise Overlay or Release";
    this.source.command = COMMANDS.chooseSource;
    for (const news of [server, active]) this.registrations.push(news.onDidChange(() => void this.update()));
    this.registrations.push(commands.registerCommand(NEXT_FINDING, () => this.goToFinding()));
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
    this.showVerdict(status);
    if (status) this.showContext(status.context, labelOfContext(status));
    // A live object or a diff may belong to no open file.
    else if (context) this.showContext(context.name, context.shortName);
    else this.context.hide();
  }

  private showVerdict(status: Status | null): void {
    if (!status) return this.verdict.hide();
    const { state, summary, details } = status;
    this.verdict.text = `$(${STATE_ICONS[state].id}) ${asText(summary)}`;
    this.verdict.tooltip = [`Fieldwise: ${summary}`, ...details, CLICKS[state].hint].join("\n");
    this.verdict.command = CLICKS[state].command;
    this.verdict.backgroundColor = state === "problems" ? new ThemeColor("statusBarItem.errorBackground") : undefined;
    this.verdict.show();
  }

  private showContext(name: string, label: string): void {
    this.context.text = `$(cloud) ${asText(label)}`;
    this.context.tooltip = `Context: ${name}\nClick to switch the context for Fieldwise only.`;
    this.context.show();
  }

  private async goToFinding(): Promise<void> {
    const { uri = "", line } = this.active.subject ?? {};
    const place = await this.server.ask("fieldwise/nextFinding", { uri, line });
    if (!place) return commands.executeCommand(PLAN_FILE);
    await this.server.reveal(place);
    await commands.executeCommand("editor.action.showHover");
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

function labelOfContext({ shortContext, isReadOnly, applier, isOverride }: Status): string {
  return `${shortContext}${isReadOnly ? " (read-only)" : ""} · ${applier}${isOverride ? " (override)" : ""}`;
}
