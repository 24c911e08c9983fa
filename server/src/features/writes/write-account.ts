// What a commit did, worded for an editor.
import { count, plainText } from "../../base/wording";
import { sentencesOf } from "../../findings/advice/remedy";
import { isDone, wasWritten, type WriteResult } from "../../operations/commit";
import type { WriteDraft, Refusal } from "../../operations/write-draft";
import type { WriteAccount } from "../answers";
import { EDITOR_WORDS } from "../editor-wording";

export function notWritten(cause: string, remedy?: string): WriteAccount {
  const message = [cause, "Nothing was written.", ...(remedy === undefined ? [] : [remedy])].join(" ");
  return { outcome: "stopped", message, account: [], written: 0 };
}

export function accountOf(results: readonly WriteResult[]): WriteAccount {
  const lineOf = (result: WriteResult): string => `${plainText(result.subject)}: ${sentencesOf(result, EDITOR_WORDS)}`;
  const account = results.map(lineOf);
  const written = results.filter(wasWritten).length;
  const stop = results.find(({ state }) => !isDone(state));
  if (!stop) {
    const message = account.length === 1 ? account.join("") : `${count(written, "object")} written.`;
    return { outcome: "done", message, account, written };
  }
  const message = `${lineOf(stop).replace(/\.?$/, ".")} ${written} of ${count(results.length, "object")} written.`;
  if (stop.meanwhile === undefined) return { outcome: "stopped", message, account, written };
  const meanwhile = plainText(`${stop.subject} ${stop.meanwhile} on the cluster after the last preview.`);
  return { outcome: "changed", message, account, written, meanwhile };
}

/** The object that the server refused only when it was written, if there is one. */
export function refusalsAmong(results: readonly WriteResult[], drafts: readonly WriteDraft[]): Refusal[] {
  return results.flatMap(({ subject, state, ...reason }, index) =>
    state === "refused"
      ? [{ kind: "refused", subject, forFinding: true, reasons: [reason], item: drafts[index]?.checked }]
      : [],
  );
}
