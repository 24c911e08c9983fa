// The workspace counts lines and columns from 1, and the protocol from 0.
import type { Location, Position, Range, WorkspaceEdit } from "vscode-languageserver";
import type { LineColumn } from "../manifest/lines";
import type { FileRange, TextChange, TextRange } from "../workspace/places";

export function toPosition({ line, column }: LineColumn): Position {
  return { line: line - 1, character: column - 1 };
}

export function fromPosition({ line, character }: Position): LineColumn {
  return { line: line + 1, column: character + 1 };
}

export function toRange({ start, end }: TextRange): Range {
  return { start: toPosition(start), end: toPosition(end) };
}

export function fromRange({ start, end }: Range): TextRange {
  return { start: fromPosition(start), end: fromPosition(end) };
}

export function toLocation({ uri, range }: FileRange): Location {
  return { uri, range: toRange(range) };
}

export function toWorkspaceEdit({ uri, range, text }: TextChange): WorkspaceEdit {
  return { changes: { [uri]: [{ range: toRange(range), newText: text }] } };
}

export function toVersionedEdit({ uri, range, text }: TextChange, version: number): WorkspaceEdit {
  return { documentChanges: [{ textDocument: { uri, version }, edits: [{ range: toRange(range), newText: text }] }] };
}
