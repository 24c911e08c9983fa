import { commands, TabInputTextDiff, Uri, window, workspace, type Disposable } from "vscode";
import type { Preview } from "../../server/src/lsp/messages";

const SCHEME = "fieldwise-preview";

/** Shows previews in the editor's diff view, from memory. */
export class DiffView implements Disposable {
  private readonly texts = new Map<string, string>();
  private shown = 0;
  private readonly registrations = [
    workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: (uri) => this.texts.get(uri.path),
    }),
    workspace.onDidCloseTextDocument(({ uri }) => uri.scheme === SCHEME && this.texts.delete(uri.path)),
  ];

  /** Resolves to a function that closes the diff again. */
  async show({ before, after, title }: Preview): Promise<() => Promise<void>> {
    const folder = ++this.shown;
    const side = (name: string, text: string): Uri => {
      const uri = Uri.from({ scheme: SCHEME, path: `/${folder}/${name}.yaml` });
      this.texts.set(uri.path, text);
      return uri;
    };
    const right = side("after", after);
    await commands.executeCommand("vscode.diff", side("live", before), right, title, { preview: false });
    return async () => {
      const tabs = window.tabGroups.all.flatMap((group) => group.tabs);
      await window.tabGroups.close(
        tabs.filter(({ input }) => input instanceof TabInputTextDiff && input.modified.toString() === right.toString()),
      );
    };
  }

  dispose(): void {
    for (const registration of this.registrations) registration.dispose();
  }
}
