import { commands, workspace, type ExtensionContext, type TextDocument } from "vscode";
import { choiceCommands } from "./choices";
import { ClusterView } from "./cluster-view";
import { DiffView } from "./diff-view";
import { registerLiveObjects } from "./live-object";
import { OwnershipView } from "./ownership-view";
import { remedyCommands } from "./remedies";
import { LANGUAGES, Server } from "./server";
import { StatusBar } from "./status-bar";
import { WriteFlow } from "./write-flow";

let running: Server | undefined;

export function activate(context: ExtensionContext): void {
  const server = (running = new Server(context));
  const diffView = new DiffView();
  const flow = new WriteFlow(server, diffView);
  const handlers = { ...remedyCommands(server, flow), ...choiceCommands(server, context) };
  // Most JSON has nothing to do with Kubernetes, and is no reason to start a process.
  const startFor = (document: TextDocument): void => {
    if (server.isStarted || !LANGUAGES.includes(document.languageId)) return;
    if (document.languageId !== "json" || document.getText().includes('"apiVersion"')) void server.start();
  };
  context.subscriptions.push(
    server,
    diffView,
    new StatusBar(server),
    new OwnershipView(server),
    new ClusterView(server, flow),
    ...registerLiveObjects(server),
    ...Object.entries(handlers).map(([id, handler]) => commands.registerCommand(id, handler)),
    workspace.onDidOpenTextDocument(startFor),
    workspace.onDidChangeTextDocument(({ document }) => startFor(document)),
    workspace.onDidGrantWorkspaceTrust(() => server.sendSettings()),
    workspace.onDidChangeConfiguration(() => server.sendSettings()),
  );
  workspace.textDocuments.forEach(startFor);
}

export async function deactivate(): Promise<void> {
  if (running?.client.isRunning()) await running.client.stop();
}
