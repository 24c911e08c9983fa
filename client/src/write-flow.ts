import { window, workspace } from "vscode";
import type { Committed, Operation, Preview, Refused, CommandTarget } from "../../server/src/lsp/messages";
import type { DiffView } from "./diff-view";
import { asText, tell, warn } from "./notices";
import type { Server } from "./server";

const REVIEW = "Review the Diff";

/** Preview, consent and commit: the one way in which the extension writes. */
export class WriteFlow {
  constructor(
    private readonly server: Server,
    private readonly diffView: DiffView,
  ) {}

  /** Undefined if the user cancelled. */
  async preview(targets: readonly CommandTarget[], operation: Operation): Promise<Preview | Refused | undefined> {
    if (targets.length === 0 && operation.verb !== "remedy") return undefined;
    const { answer, cancelled } = await this.server.askWithProgress("Fieldwise", "fieldwise/preview", {
      targets,
      operation,
    });
    return cancelled ? undefined : answer;
  }

  async diff(targets: readonly CommandTarget[]): Promise<void> {
    const preview = await this.preview(targets, { verb: "diff" });
    if (preview?.kind === "refused") warn(preview.message, preview.command);
    if (preview?.kind !== "preview") return;
    await this.diffView.show(preview);
    for (const detail of preview.details) warn(detail);
  }

  /** Resolves to whether a write was attempted. */
  async run(targets: readonly CommandTarget[], operation: Operation, changedMeanwhile = false): Promise<boolean> {
    const preview = await this.preview(targets, operation);
    if (preview?.kind === "refused") warn(preview.message, preview.command);
    if (preview?.kind === "preview" && preview.id === undefined) tell(preview.title);
    if (preview?.kind !== "preview" || preview.id === undefined) return false;

    const details = [
      ...(changedMeanwhile ? ["The object changed on the cluster after the last preview. This is the new one."] : []),
      ...preview.details,
    ];
    const consent = preview.mustAsk || changedMeanwhile ? await this.askFor({ ...preview, details }) : {};
    if (!consent) return false;
    const answer = await this.commit(preview.id, consent.typed);
    for (const line of answer.account) this.server.log.appendLine(line);
    // What was written before an object changed is said now, since the new preview may be cancelled or refused.
    if (answer.outcome === "stopped" || (answer.outcome === "changed" && answer.written > 0)) {
      if (answer.account.length > 1) this.server.log.show(true);
      warn(answer.message);
    }
    if (answer.outcome === "changed") await this.run(targets, operation, true);
    if (answer.outcome !== "done") return true;
    const edited =
      answer.edit &&
      (await workspace.applyEdit(await this.server.client.protocol2CodeConverter.asWorkspaceEdit(answer.edit)));
    tell(
      operation.verb === "release" && operation.thenRemove && !edited
        ? `${answer.message}. Now take the field out of the file.`
        : answer.message,
    );
    return true;
  }

  private async commit(id: number, typed: string | undefined): Promise<Committed> {
    try {
      return (await this.server.askWithProgress("Fieldwise: writing", "fieldwise/commit", { id, typed })).answer;
    } catch (error) {
      const cause = error instanceof Error ? error.message : String(error);
      const message = `The write ended without an answer (${cause}), so its objects may or may not be written. Use Diff with Live to see.`;
      return { outcome: "stopped", message, account: [], written: 0 };
    }
  }

  private async askFor(preview: Preview): Promise<{ typed?: string } | undefined> {
    const { question, details, button, mustType } = preview;
    const closeDiff = await this.diffView.show(preview);
    try {
      const modal = { modal: true, detail: details.join("\n\n") };
      let choice = await window.showWarningMessage(asText(question), modal, button, REVIEW);
      // A modal dialog covers the diff and keeps it from scrolling, so the question can move to a corner.
      if (choice === REVIEW) choice = await window.showWarningMessage(asText(question), button, "Cancel");
      if (choice !== button) return undefined;
      if (mustType === undefined) return {};
      const typed = await window.showInputBox({
        title: "This context is protected",
        prompt: asText(`Type ${mustType} to write to it.`),
        ignoreFocusOut: true,
        validateInput: (text) => (text === mustType ? undefined : asText(`Type ${mustType} exactly, or press Escape.`)),
      });
      return typed === undefined ? undefined : { typed };
    } finally {
      await closeDiff();
    }
  }
}
