// Who owns a field, as a hover and as hints.
import type { Hover, InlayHint, Position, Range } from "vscode-languageserver";
import { hoverAt } from "../features/owners/hover";
import { hintsIn } from "../features/owners/owner-hints";
import type { OpenFile } from "../workspace/open-file";
import type { WorkspaceState } from "../workspace/state";
import { fromPosition, fromRange, toPosition, toRange } from "./positions";

export async function provideHover(
  { root }: WorkspaceState,
  file: OpenFile,
  position: Position,
  now: number,
): Promise<Hover | undefined> {
  const { paragraphs, range } = (await hoverAt(file, fromPosition(position), now, root)) ?? {};
  return (
    paragraphs && { contents: { kind: "markdown", value: paragraphs.join("\n\n") }, range: range && toRange(range) }
  );
}

export function provideInlayHints(state: WorkspaceState, file: OpenFile, range: Range, now: number): InlayHint[] {
  const hints = hintsIn(file, fromRange(range), state.settings.inlayHints, now);
  return hints.map((hint) => ({ ...hint, position: toPosition(hint.position), paddingLeft: true }));
}
