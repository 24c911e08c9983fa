import { Range, ThemeColor, window, type Disposable, type TextEditor, type TextEditorDecorationType } from "vscode";
import type { OwnedLines } from "../../../server/src/lsp/messages";
import type { ManagerColours } from "./manager-colours";

/** Draws a bar beside each owned line, in its manager's colour. A shared field gets a dotted one. */
export class OwnerBars implements Disposable {
  private readonly types = new Map<string, TextEditorDecorationType>();

  constructor(private readonly colours: ManagerColours) {}

  draw(editor: TextEditor, owned: readonly OwnedLines[]): void {
    const ranges = new Map(Array.from(this.types.values(), (type) => [type, new Array<Range>()]));
    for (const { firstLine, lastLine, managers } of owned) {
      const type = this.typeFor(this.colours.of(managers[0] ?? ""), managers.length > 1 ? "dotted" : "solid");
      ranges.set(type, [...(ranges.get(type) ?? []), new Range(firstLine, 0, lastLine, 0)]);
    }
    for (const [type, lines] of ranges) editor.setDecorations(type, lines);
  }

  dispose(): void {
    for (const type of this.types.values()) type.dispose();
  }

  /** An icon in the gutter cannot take a colour from the theme, but a border can. */
  private typeFor(colour: string, borderStyle: string): TextEditorDecorationType {
    const type =
      this.types.get(colour + borderStyle) ??
      window.createTextEditorDecorationType({
        isWholeLine: true,
        borderColor: new ThemeColor(colour),
        borderStyle,
        borderWidth: "0 0 0 3px",
      });
    this.types.set(colour + borderStyle, type);
    return type;
  }
}
