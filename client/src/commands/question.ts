import { commands, window } from "vscode";
import type { Preview } from "../../../server/src/lsp/messages";
import { asText, tell } from "../notices";
import type { DiffView, ShownDiff } from "../views/diff-view";
import type { PlanView } from "../views/plan-view";

const REVIEW = "Review the Diff";

export interface Consent {
  /** What was typed as the name of a protected context. */
  readonly typed?: string;
}

/** Asks before a write: in a dialog, or with two buttons on the diff for as long as the user wants to read it. */
export class Question {
  private answerReview: ((isAccepted: boolean) => void) | undefined;
  readonly registrations = [
    commands.registerCommand("fieldwise.acceptPreview", () => this.endReview(true)),
    commands.registerCommand("fieldwise.cancelPreview", () => this.endReview(false)),
  ];

  constructor(
    private readonly diffView: DiffView,
    private readonly planView: PlanView,
  ) {}

  get isUnderReview(): boolean {
    return this.answerReview !== undefined;
  }

  /** Undefined if the user declined. */
  ask(preview: Preview, from: string): Promise<Consent | undefined> {
    return this.planView.during(preview.plan, from, () => this.askBesideDiff(preview, from));
  }

  private async askBesideDiff(preview: Preview, from: string): Promise<Consent | undefined> {
    const { question, details, button, mustType } = preview;
    const diff = await this.diffView.show(preview, from);
    try {
      const detail = details.map((line) => `• ${line}`).join("\n");
      const choice = await window.showWarningMessage(asText(question), { modal: true, detail }, button, REVIEW);
      if (choice === REVIEW ? !(await this.review(diff)) : choice !== button) return undefined;
      return mustType === undefined ? {} : await askForName(mustType);
    } finally {
      await diff.close();
    }
  }

  endReview(isAccepted: boolean): void {
    this.answerReview?.(isAccepted);
    this.answerReview = undefined;
  }

  /** A dialog covers the diff and keeps it from scrolling. Closing the diff counts as Cancel. */
  private async review(diff: ShownDiff): Promise<boolean> {
    const answered = new Promise<boolean>((resolve) => (this.answerReview = resolve));
    void commands.executeCommand("setContext", "fieldwise.isReviewing", true);
    const answer = await Promise.race([answered, diff.closed]);
    this.endReview(false);
    void commands.executeCommand("setContext", "fieldwise.isReviewing", false);
    if (answer === "outdated")
      tell("The context or the namespace changed, so the preview was closed. Nothing was written.");
    return answer === true;
  }
}

async function askForName(context: string): Promise<Consent | undefined> {
  const typed = await window.showInputBox({
    title: "This context is protected",
    prompt: asText(`Type ${context} to write to it.`),
    ignoreFocusOut: true,
    validateInput: (text) => (text === context ? undefined : asText(`Type ${context} exactly, or press Escape.`)),
  });
  return typed === undefined ? undefined : { typed };
}
