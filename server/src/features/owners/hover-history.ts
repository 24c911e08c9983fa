import { ago } from "../../base/wording";
import type { FieldHistory, PastChange } from "../../fields/history";
import { describeHandover } from "../../managers/wording";
import { code } from "../markdown";

/** The field's changes since its file was opened, newest first, as a Markdown paragraph. */
export function describeHistory({ changes }: FieldHistory, isSecret: boolean, now: number): string {
  const rows = changes.toReversed().map((change) => `- ${describeChange(change, isSecret, now)}`);
  return `Recent changes:\n${rows.join("\n")}`;
}

function describeChange({ time, from, to, values, afterGap }: PastChange, isSecret: boolean, now: number): string {
  const value = !values
    ? "the value stayed"
    : isSecret
      ? "the hidden value changed"
      : `${code(values.old)} → ${code(values.new)}`;
  const hands = describeHandover(from, to, code);
  return `${ago(time, now)}: ${value}, ${hands}${afterGap ? " (earlier changes may have been missed)" : ""}`;
}
