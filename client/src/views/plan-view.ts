import { commands, window, workspace, type TreeView } from "vscode";
import type { PlanSummary, PlanTarget } from "../../../server/src/lsp/messages";
import type { ActiveFile } from "../active-file";
import { workspaceUris } from "../commands/targets";
import { showRefusal, tell } from "../notices";
import type { Server } from "../server";
import type { DiffView } from "./diff-view";
import { showLiveObject } from "./live-object";
import { OPEN_TARGET, planRows } from "./plan-rows";
import { RowView, timeNow, type Row } from "./row-view";

const VIEW = "fieldwise.plan";
export const PLAN_FILE = "fieldwise.planFile";

/** A list that was made once, and that stands in the place of the active file's plan. */
interface HeldPlan {
  readonly scope: "workspace" | "preview" | "written";
  readonly plan: PlanSummary;
  /** The file that it was made from, or empty. */
  readonly from: string;
  readonly time: string;
  isOutdated?: true;
}

const LEADS: Readonly<Record<HeldPlan["scope"], (place: string, time: string) => string>> = {
  workspace: (place, time) => `The workspace ${place}, at ${time}`,
  preview: (place) => `Not yet written ${place}`,
  written: (place, time) => `Written ${place} at ${time}`,
};

/** What a deploy of the active file or of the workspace does, what a write is about to do, or what the last one did. */
export class PlanView extends RowView {
  private readonly view: TreeView<Row> = window.createTreeView(VIEW, { treeDataProvider: this });
  private held: HeldPlan | undefined;
  private lastWrite: HeldPlan | undefined;

  constructor(
    private readonly server: Server,
    private readonly active: ActiveFile,
    private readonly diffView: DiffView,
  ) {
    super();
    this.registrations.push(
      this.view,
      server.onDidChange(() => (this.held ? this.dropIfOfOtherContext(this.held) : this.refresh())),
      active.onDidChange((what) => what === "file" && !this.held && this.refresh()),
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

  protected async topRows(): Promise<Row[]> {
    const { held } = this;
    if (held) {
      const { scope, plan, from, time, isOutdated } = held;
      const lead = LEADS[scope](`in "${plan.shortContext}"`, time);
      this.view.message = `${isOutdated ? "This plan is out of date. " : ""}${lead}: ${plan.summary}`;
      return planRows(plan, from);
    }
    const uri = this.active.subject?.uri ?? "";
    const plan = uri !== "" && this.server.isStarted ? await this.server.ask("fieldwise/plan", { uri }) : null;
    // Another refresh is on its way, with the message that belongs to its rows.
    if (this.held || uri !== (this.active.subject?.uri ?? "")) return [];
    this.view.message = plan ? `This file in "${plan.shortContext}": ${plan.summary}` : undefined;
    return plan ? planRows(plan, uri) : [];
  }

  private async planWorkspace(): Promise<void> {
    const answer = await this.server.askUnlessCancelled("Fieldwise", "fieldwise/planWorkspace", {
      uris: workspaceUris(),
    });
    if (answer?.kind === "refused") showRefusal(answer, this.server.log);
    if (answer?.kind === "plan") await this.reveal({ scope: "workspace", plan: answer, from: "", time: timeNow() });
  }

  private async reveal(held: HeldPlan | undefined): Promise<void> {
    this.hold(held);
    await commands.executeCommand(`${VIEW}.focus`, { preserveFocus: true });
  }

  private hold(held: HeldPlan | undefined): void {
    this.held = held;
    void commands.executeCommand("setContext", "fieldwise.planScope", held?.scope);
    this.refresh();
  }

  private outdate(): void {
    if (this.held?.scope !== "workspace" || this.held.isOutdated) return;
    this.held.isOutdated = true;
    this.refresh();
  }

  private async isOfThisContext({ plan, from }: HeldPlan): Promise<boolean> {
    return (await this.server.ask("fieldwise/context", { uri: from })).id === plan.contextId;
  }

  private async dropIfOfOtherContext(held: HeldPlan): Promise<void> {
    if (!(await this.isOfThisContext(held)) && this.held === held) this.hold(undefined);
  }

  private async open(target: PlanTarget, contextId: string, from: string): Promise<unknown> {
    if ("object" in target) return showLiveObject(target, from);
    if ("before" in target) return this.diffView.show({ ...target, contextId }, from, true);
    const start = { line: target.range.start.line - 1, character: target.range.start.column - 1 };
    return this.server.reveal({ uri: target.uri, range: { start, end: start } });
  }
}
