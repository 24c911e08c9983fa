import { commands, window, type Disposable, type ExtensionContext } from "vscode";
import { currentHints, toggleHints } from "../configuration";
import type { Server } from "../server";
import type { OwnerBars } from "../views/owner-bars";

/** Toggle All Owners: every owner is named at the end of its line, and gets a bar. It changes no setting. */
export function registerAllOwners(server: Server, context: ExtensionContext, bars: OwnerBars): Disposable[] {
  async function drawBars(): Promise<void> {
    if (!server.isStarted) return;
    for (const editor of window.visibleTextEditors) {
      const { uri, version } = editor.document;
      if (!server.handles(editor.document)) continue;
      const isOn = currentHints(context) === "all";
      const owned = isOn ? await server.ask("fieldwise/ownedLines", { uri: uri.toString() }) : [];
      // After an edit, another announcement is on its way.
      if (version === editor.document.version) bars.draw(editor, owned);
    }
  }

  return [
    server.onDidChange(() => void drawBars()),
    window.onDidChangeVisibleTextEditors(() => void drawBars()),
    // The walkthrough passes true, so that its button does the same on a second run.
    commands.registerCommand("fieldwise.toggleOwners", async (wanted: unknown) => {
      await toggleHints(context, wanted === true || currentHints(context) !== "all");
      await server.sendSettings();
    }),
  ];
}
