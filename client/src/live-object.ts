import { commands, EventEmitter, Uri, ViewColumn, window, workspace } from "vscode";
import type { LiveObjectSummary, Requests } from "../../server/src/lsp/messages";
import type { Server } from "./server";
import { objectTarget, type Argument } from "./targets";

const SCHEME = "fieldwise-live";

function requestOf(uri: Uri): Requests["fieldwise/live"][0] {
  return JSON.parse(uri.query) as Requests["fieldwise/live"][0];
}

/** `from` is the file whose cluster is meant, or empty for the current context. */
export async function showLiveObject(
  { object, kind, name }: LiveObjectSummary,
  from: string,
  viewColumn: ViewColumn,
): Promise<void> {
  const uri = Uri.from({
    scheme: SCHEME,
    path: `/${kind} ${name}.fieldwise-live`,
    query: JSON.stringify({ object, from }),
  });
  // Clicking through a view reuses one tab.
  await window.showTextDocument(uri, { viewColumn, preview: viewColumn === ViewColumn.Active });
}

/** Show Live Object: a read-only document that follows the cluster. */
export function registerLiveObjects(server: Server): { dispose(): void }[] {
  const changed = new EventEmitter<Uri>();
  return [
    changed,
    workspace.registerTextDocumentContentProvider(SCHEME, {
      onDidChange: changed.event,
      provideTextDocumentContent: (uri) => server.ask("fieldwise/live", requestOf(uri)),
    }),
    server.onDidChange(() => {
      for (const { uri } of workspace.textDocuments) if (uri.scheme === SCHEME) changed.fire(uri);
    }),
    workspace.onDidCloseTextDocument(({ uri }) => {
      if (uri.scheme === SCHEME) void server.ask("fieldwise/live", { ...requestOf(uri), close: true });
    }),
    commands.registerCommand("fieldwise.showLiveObject", async (argument: Argument) => {
      const target = await objectTarget(server, argument);
      if (target) await showLiveObject(target, target.uri, ViewColumn.Beside);
    }),
  ];
}
