import { workspace } from "vscode";
import type { CommandTarget, Committed, Operation, Preview, Refused } from "../../../server/src/lsp/messages";
import { showRefusal, tell, warn } from "../notices";
import type { Server } from "../server";
import type { DiffView } from "../views/diff-view";
import type { PlanView } from "../views/plan-view";
import type { Question } from "./question";

/** Preview, consent and commit: the one way in which the extension writes. */
export class WriteFlow {
  private running: { readonly request: string; readonly ended: Promise<unknown> } | undefined;
  private readonly awaitedDiffs = new Set<string>();

  constructor(
    private readonly server: Server,
    private readonly diffView: DiffView,
    private readonly planView: PlanView,
    private readonly question: Question,
  ) {}

  /** Undefined if the user cancelled. */
  async preview(targets: readonly CommandTarget[], operation: Operation): Promise<Preview | Refused | undefined> {
    if (targets.length === 0 && operation.verb !== "remedy" && operation.verb !== "undo") return undefined;
    return this.server.askUnlessCancelled("Fieldwise", "fieldwise/preview", { targets, operation });
  }

  async diff(targets: readonly CommandTarget[]): Promise<void> {
    const request = JSON.stringify(targets);
    if (this.awaitedDiffs.has(request)) return;
    this.awaitedDiffs.add(request);
    const preview = await this.preview(targets, { verb: "diff" }).finally(() => this.awaitedDiffs.delete(request));
    if (preview?.kind === "refused") showRefusal(preview, this.server.log);
    if (preview?.kind !== "preview") return;
    await this.diffView.show(preview, fileOf(targets));
    for (const detail of preview.details) warn(detail);
  }

  /** Resolves to whether a write was attempted. One runs at a time, and a new one ends the review of an earlier one. */
  async run(targets: readonly CommandTarget[], operation: Operation): Promise<boolean> {
    const request = JSON.stringify([targets, operation]);
    const earlier = this.running;
    if (earlier && !this.question.isUnderReview) {
      // The same request again is a double click.
      if (earlier.request !== request) tell("Another preview or write is in progress. Wait for it, or cancel it.");
      return false;
    }
    this.question.endReview(false);
    const attempted = Promise.resolve(earlier?.ended).then(() => this.previewAndWrite(targets, operation));
    const current = (this.running = { request, ended: Promise.allSettled([attempted]) });
    try {
      return await attempted;
    } finally {
      if (this.running === current) this.running = undefined;
    }
  }

  /** `meanwhile` says what happened to an object after the last preview, which makes this one necessary. */
  private async previewAndWrite(
    targets: readonly CommandTarget[],
    operation: Operation,
    meanwhile?: string,
  ): Promise<boolean> {
    const preview = await this.preview(targets, operation);
    const lead = meanwhile === undefined ? "" : `${meanwhile} `;
    if (preview?.kind === "refused") showRefusal({ ...preview, message: lead + preview.message }, this.server.log);
    if (preview?.kind === "preview" && preview.id === undefined) tell(lead + preview.title);
    if (preview?.kind !== "preview" || preview.id === undefined) return false;

    const details = meanwhile === undefined ? preview.details : [`${lead}This is a new preview.`, ...preview.details];
    const mustAsk = preview.mustAsk || meanwhile !== undefined;
    const consent = mustAsk ? await this.question.ask({ ...preview, details }, fileOf(targets)) : {};
    if (!consent) return false;
    const answer = await this.commit(preview.id, consent.typed);
    if (answer.written > 0) await this.diffView.closeAll();
    if (answer.plan) this.planView.written(answer.plan, fileOf(targets), answer.canUndo ?? false);
    await this.report(answer, operation);
    if (answer.outcome === "changed") await this.previewAndWrite(targets, operation, answer.meanwhile);
    return true;
  }

  private async commit(id: number, typed: string | undefined): Promise<Committed> {
    try {
      return await this.server.askWithProgress("Fieldwise: writing", "fieldwise/commit", { id, typed });
    } catch (error) {
      const cause = error instanceof Error ? error.message : String(error);
      const message = `The write ended without an answer (${cause}), so its objects may or may not be written. Use Diff with Live to check them.`;
      return { outcome: "stopped", message, account: [], written: 0 };
    }
  }

  private async report(answer: Committed, operation: Operation): Promise<void> {
    const { outcome, message, account, written, edit, plan, canUndo } = answer;
    const buttons = {
      ...(plan && operation.verb === "apply" && { "Show Changes": () => this.planView.showLastWrite() }),
      ...(canUndo && { "Undo…": () => this.run([], { verb: "undo" }) }),
    };
    for (const line of account) this.server.log.appendLine(line);
    // What was written before an object changed is said now, since the new preview may be cancelled or refused.
    if (outcome === "stopped" || (outcome === "changed" && written > 0)) {
      if (account.length > 1) this.server.log.show(true);
      warn(message, buttons);
    }
    if (outcome !== "done") return;
    const edited =
      edit && (await workspace.applyEdit(await this.server.client.protocol2CodeConverter.asWorkspaceEdit(edit)));
    const isStillInFile = operation.verb === "release" && operation.thenRemove && !edited;
    tell(isStillInFile ? `${message}. Now remove the field from the file.` : message, buttons);
  }
}

/** Empty for a folder, or for live objects. */
function fileOf(targets: readonly CommandTarget[]): string {
  return targets.length === 1 ? (targets[0]?.uri ?? "") : "";
}
