import { plainText } from "../base/wording";

/** Text from a file or the cluster goes in a code span, where Markdown cannot act on it. */
export function code(text: string): string {
  const safe = plainText(text);
  const fence = "`".repeat(Math.max(0, ...(safe.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  const padding = fence.length > 1 || safe === "" ? " " : "";
  return fence + padding + safe + padding + fence;
}

/** For sentences that quote such text. */
export function escaped(text: string): string {
  return plainText(text).replace(/[!-/:-@[-`{-~]/g, "\\$&");
}
