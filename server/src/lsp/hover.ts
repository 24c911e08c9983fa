import type { Hover, Position } from "vscode-languageserver";
import { hoverAt } from "../features/owners/hover";
import type { OpenFile, WorkspaceState } from "../workspace/state";
import { fromPosition, toRange } from "./positions";

export async function provideHover(
  { root }: WorkspaceState,
  file: OpenFile,
  position: Position,
  now: number,
): Promise<Hover | null> {
  const hover = await hoverAt(file, fromPosition(position), now, root);
  if (!hover) return null;
  return {
    contents: { kind: "markdown", value: hover.paragraphs.join("\n\n") },
    range: hover.range && toRange(hover.range),
  };
}
