import { commands, workspace, type ExtensionContext, type TextDocument } from "vscode";
import { ActiveFile } from "./active-file";
import { registerAllOwners } from "./commands/all-owners";
import { choiceCommands } from "./commands/choices";
import { registerFindingHelp } from "./commands/finding-help";
import { Question } from "./commands/question";
import { remedyCommands } from "./commands/remedies";
import { Targets } from "./commands/targets";
import { WriteFlow } from "./commands/write-flow";
import { followFindings } from "./follow-findings";
import { Server } from "./server";
import { StatusBar } from "./status-bar";
import { ClusterView } from "./views/cluster-view";
import { DiffView } from "./views/diff-view";
import { LiveObjects } from "./views/live-object";
import { ManagerColours } from "./views/manager-colours";
import { OwnerBars } from "./views/owner-bars";
import { OwnershipView } from "./views/ownership-view";
import { PlanView } from "./views/plan-view";

let running: Server | undefined;

export function activate(context: ExtensionContext): void {
  const server = (running = new Server(context));
  const active = new ActiveFile();
  const targets = new Targets(server, active);
  const colours = new ManagerColours(context.globalState);
  const bars = new OwnerBars(colours);
  const diffView = new DiffView(server);
  const planView = new PlanView(server, active, diffView);
  const question = new Question(diffView, planView);
  const flow = new WriteFlow(server, diffView, planView, question);
  const handlers = { ...remedyCommands(server, targets, flow), ...choiceCommands(server, active, targets, context) };
  // Most JSON has nothing to do with Kubernetes, and is no reason to start a process.
  const startFor = (document: TextDocument): void => {
    if (server.isStarted || !server.handles(document)) return;
    if (document.languageId !== "json" || document.getText().includes('"apiVersion"')) void server.start();
  };
  const views = [
    new StatusBar(server, active),
    new OwnershipView(server, active, colours),
    new ClusterView(server, flow, colours),
    new LiveObjects(server, bars),
  ];
  context.subscriptions.push(
    bars,
    ...[server, active, diffView, planView, question, ...views].flatMap(({ registrations }) => registrations),
    ...registerAllOwners(server, context, bars),
    followFindings(server),
    registerFindingHelp(context.extensionUri),
    commands.registerCommand("fieldwise.showLog", () => server.log.show()),
    ...Object.entries(handlers).map(([id, handler]) => commands.registerCommand(id, handler)),
    workspace.onDidOpenTextDocument(startFor),
    workspace.onDidChangeTextDocument(({ document }) => startFor(document)),
    workspace.onDidChangeWorkspaceFolders(() => server.sendSettings()),
    workspace.onDidGrantWorkspaceTrust(() => server.sendSettings()),
    workspace.onDidChangeConfiguration(() => server.sendSettings()),
  );
  workspace.textDocuments.forEach(startFor);
}

export async function deactivate(): Promise<void> {
  if (running?.client.isRunning()) await running.client.stop();
}
