import type { InlayHint, Range } from "vscode-languageserver";
import { hintsIn } from "../features/owners/owner-hints";
import type { OpenFile, WorkspaceState } from "../workspace/state";
import { fromRange, toPosition } from "./positions";

export function provideInlayHints(
  { settings }: WorkspaceState,
  file: OpenFile,
  range: Range,
  now: number,
): InlayHint[] {
  const hints = hintsIn(file, fromRange(range), settings.inlayHints, now);
  return hints.map(({ position, label, tooltip }) => ({
    position: toPosition(position),
    label,
    tooltip,
    paddingLeft: true,
  }));
}
