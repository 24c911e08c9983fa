import type { Checked } from "../check/check";
import type { Place } from "../sources/trace/rendering";
import { colors, terminalSafe } from "./terminal";

const MAX_WIDTH = 140;

/** Whether the text around a finding could hold a Secret's values. A broken document counts unless it is plainly another kind. */
export function mayHoldSecret({ entry, input }: Checked): boolean {
  const { text } = entry.document;
  if (/\bSecret(List)?\b/.test(text) && (entry.type !== "object" || entry.listIndex !== undefined)) return true;
  if (entry.type === "object") return entry.kind.toLowerCase() === "secret";
  return (
    input.rendering !== undefined ||
    !/\bkind"?:\s*"?[A-Z]\w+/.test(text) ||
    /\bstringData\b|\bkind"?:\s*"?Se?c/.test(text)
  );
}

/** The finding's line, underlined, between its neighbours from the same document. */
export function codeFrame(checked: Checked, { lines, span }: Place, paint: (text: string) => string): string[] {
  const { line, column } = lines.at(span.start);
  const own = lines.line(line);
  if (!own || mayHoldSecret(checked)) return [];
  const { offset, entry, input } = checked;
  const documentEnd = offset + entry.document.text.length;
  // A line may reach into the next document, and a values file may keep a password on the next line.
  const clip = (text: string, start: number): string =>
    input.rendering
      ? text
      : text
          .slice(0, Math.max(documentEnd - start, 0))
          .replace(/./gs, (character, at: number) => (start + at < offset ? " " : character));
  const from = column > MAX_WIDTH - 20 ? column - 20 : 0;
  const gutter = (label: string): string => colors.dim(`${label.padStart(String(line + 1).length + 3)} |`);
  const row = (number: number): string[] => {
    const source = lines.line(number);
    const text =
      source && (number === line || !input.rendering)
        ? clip(source.text, source.start).slice(from, from + MAX_WIDTH)
        : "";
    return text.trim() === "" ? [] : [`${gutter(String(number))} ${terminalSafe(text)}`];
  };
  const indent = terminalSafe(own.text.slice(from, column - 1)).length;
  const length = Math.min(span.end - span.start, own.text.length - column + 1, MAX_WIDTH - indent);
  return [
    ...row(line - 1),
    ...row(line),
    `${gutter("")} ${" ".repeat(indent)}${paint("^".repeat(Math.max(length, 1)))}`,
    ...row(line + 1),
  ];
}
