import { commands, TreeItemCollapsibleState, window, workspace, type TreeView } from "vscode";
import type { PlanSummary, PlanTarget } from "../../../server/src/lsp/messages";
import type { ActiveFile } from "../active-file";
import { workspaceUris } from "../commands/targets";
import { showRefusal, tell } from "../notices";
import type { Server } from "../server";
import type { DiffView } from "./diff-view";
import { showLiveObject } from "./live-object";
import { OPEN_TARGET, planRows } from "./plan-rows";
import { row, RowView, timeNow, type Row } from "./row-view";
import { STATE_ICONS, themeIcon } from "./state-icons";

const VIEW = "fieldwise.plan";
export const PLAN_FILE = "fieldwise.planFile";

interface ShownPlan {
  readonly scope: "file" | "workspace" | "preview" | "written";
  readonly plan: PlanSummary;
  /** The file that it was made from, or empty. */
  readonly from: string;
  readonly time: string;
  isOutdated?: true;
}

const LEADS: Readonly<Record<ShownPlan["scope"], (place: string, time: string) => string>> = {
  file: (place) => `This file ${place}`,
  workspace: (place, time) => `The workspace ${place}, at ${time}`,
  preview: (place) => `Not yet written ${place}`,
  written: (place, time) => `Written ${place} at ${time}`,
};

/** What a deploy of the active file or of the workspace does, what a write is about to do, or what the last one did. */
export class PlanView extends RowView {
  private readonly view: TreeView<Row> = window.createTreeView(VIEW, { treeDataProvider: this });
  /** A list that was made once, and that stands in the place of the active file's plan. */
  private held: ShownPlan | undefined;
  private ofFile: ShownPlan | "checking" | undefined;
  private lastWrite: ShownPlan | undefined;
  private requests = 0;

  constructor(
    private readonly server: Server,
    private readonly active: ActiveFile,
    private readonly diffView: DiffView,
  ) {
    super();
    this.registrations.push(
      this.view,
      this.view.onDidChangeVisibility(() => this.followFile(true)),
      active.onDidChange((what) => what === "file" && this.followFile(true)),
      server.onDidChange(() => Promise.all([this.dropIfOfOtherContext(), this.followFile(false)])),
      server.onDidChangeFile(() => this.outdate()),
      workspace.onDidChangeTextDocument(
        ({ document }) => server.handles(document) && document.isDirty && this.outdate(),
      ),
      commands.registerCommand(PLAN_FILE, () => this.reveal(undefined)),
      commands.registerCommand("fieldwise.planWorkspace", () => this.planWorkspace()),
      commands.registerCommand("fieldwise.showLastWrite", () => this.showLastWrite()),
      commands.registerCommand(OPEN_TARGET, (target: PlanTarget, contextId: string, from: string) =>
        this.open(target, contextId, from),
      ),
    );
    void this.followFile(true);
  }

  /** Shows what a write will do for as long as the user is asked about it. */
  async during<T>(plan: PlanSummary | undefined, from: string, ask: () => Promise<T>): Promise<T> {
    if (!plan) return ask();
    const [before, preview] = [this.held, { scope: "preview" as const, plan, from, time: timeNow() }];
    await this.reveal(preview);
    return ask().finally(() => this.held === preview && this.hold(before));
  }

  written(plan: PlanSummary, from: string, canUndo: boolean): void {
    this.lastWrite = { scope: "written", plan, from, time: timeNow() };
    void commands.executeCommand("setContext", "fieldwise.canUndo", canUndo);
    if (this.held?.scope === "written") this.hold(this.lastWrite);
    this.outdate();
  }

  async showLastWrite(): Promise<void> {
    const { lastWrite } = this;
    if (lastWrite && (await this.isOfThisContext(lastWrite))) await this.reveal(lastWrite);
    else tell("Nothing has been written to this context from this window.");
  }

  protected topRows(): Row[] {
    const shown = this.held ?? this.ofFile;
    if (typeof shown !== "object") {
      this.view.message = undefined;
      return shown
        ? [row("Checking…", TreeItemCollapsibleState.None, { iconPath: themeIcon(STATE_ICONS.loading) })]
        : [];
    }
    const { scope, plan, from, time, isOutdated } = shown;
    const lead = LEADS[scope](`in "${plan.shortContext}"`, time);
    this.view.message = `${isOutdated ? "This plan is out of date. " : ""}${lead}: ${plan.summary}`;
    return planRows(plan, from);
  }

  /** After an edit the old rows stay until there are new ones. Those of another file would be taken for this one's. */
  private async followFile(startsAnew: boolean): Promise<void> {
    const [request, uri] = [++this.requests, this.active.subject?.uri];
    if (startsAnew) this.showOfFile(uri && this.server.isStarted ? "checking" : undefined);
    if (!uri || !this.server.isStarted || this.held || !this.view.visible) return;
    const plan = await this.server.ask("fieldwise/plan", { uri });
    if (request === this.requests)
      this.showOfFile(plan ? { scope: "file", plan, from: uri, time: timeNow() } : undefined);
  }

  private showOfFile(ofFile: PlanView["ofFile"]): void {
    this.ofFile = ofFile;
    if (!this.held) this.refresh();
  }

  private async planWorkspace(): Promise<void> {
    const answer = await this.server.askUnlessCancelled("Fieldwise", "fieldwise/planWorkspace", {
      uris: workspaceUris(),
    });
    if (answer?.kind === "refused") showRefusal(answer, this.server.log);
    if (answer?.kind === "plan") await this.reveal({ scope: "workspace", plan: answer, from: "", time: timeNow() });
  }

  private async reveal(held: ShownPlan | undefined): Promise<void> {
    this.hold(held);
    await commands.executeCommand(`${VIEW}.focus`, { preserveFocus: true });
  }

  private hold(held: ShownPlan | undefined): void {
    this.held = held;
    void commands.executeCommand("setContext", "fieldwise.planScope", held?.scope);
    this.refresh();
    void this.followFile(true);
  }

  private outdate(): void {
    if (this.held?.scope !== "workspace" || this.held.isOutdated) return;
    this.held.isOutdated = true;
    this.refresh();
  }

  private async isOfThisContext({ plan, from }: ShownPlan): Promise<boolean> {
    return (await this.server.ask("fieldwise/context", { uri: from })).id === plan.contextId;
  }

  private async dropIfOfOtherContext(): Promise<void> {
    const shown = this.held ?? this.ofFile;
    if (typeof shown !== "object" || (await this.isOfThisContext(shown))) return;
    if (shown === (this.held ?? this.ofFile)) this.hold(undefined);
  }

  private async open(target: PlanTarget, contextId: string, from: string): Promise<unknown> {
    if ("object" in target) return showLiveObject(target, from);
    if ("before" in target) return this.diffView.show({ ...target, contextId }, from, true);
    const start = { line: target.range.start.line - 1, character: target.range.start.column - 1 };
    return this.server.reveal({ uri: target.uri, range: { start, end: start } });
  }
}
