// Runs inside the extension host, of desktop VS Code or of code-server.
import assert from "node:assert/strict";
import * as vscode from "vscode";
import { eventually } from "../../support/process";

export async function run(): Promise<void> {
  const uri = vscode.Uri.joinPath(vscode.workspace.workspaceFolders![0].uri, "web.yaml");
  const { document } = await vscode.window.showTextDocument(uri);
  const ours = () => vscode.languages.getDiagnostics(uri).filter(({ source }) => source === "Fieldwise");
  const { range } = await eventually(() => {
    assert.deepEqual(
      ours().map(({ code }) => typeof code === "object" && code.value),
      ["conflict"],
    );
    return ours()[0];
  }, 90_000);
  assert.equal(document.getText(range), "replicas: 2");

  const extension = vscode.extensions.getExtension("fieldwise.fieldwise")!;
  const registered = await vscode.commands.getCommands();
  for (const { command } of extension.packageJSON.contributes.commands)
    assert.ok(registered.includes(command), command);

  const hovers = await vscode.commands.executeCommand<vscode.Hover[]>("vscode.executeHoverProvider", uri, range.start);
  assert.match(
    (hovers[0].contents[0] as vscode.MarkdownString).value,
    /command:fieldwise.runFix[^]*kube-controller-manager/,
  );
  const lenses = await vscode.commands.executeCommand<vscode.CodeLens[]>("vscode.executeCodeLensProvider", uri);
  assert.equal(lenses[0].command?.command, "fieldwise.apply");

  // An action has no edit until it is resolved, which a click does.
  const actionsToResolve = 1;
  const [preferred] = await vscode.commands.executeCommand<vscode.CodeAction[]>(
    "vscode.executeCodeActionProvider",
    uri,
    range,
    vscode.CodeActionKind.QuickFix.value,
    actionsToResolve,
  );
  assert.ok(preferred.isPreferred && preferred.edit);
  await vscode.workspace.applyEdit(preferred.edit);
  await eventually(() => assert.deepEqual(ours(), []));
  assert.doesNotMatch(document.getText(), /replicas/);
  await document.save();
}
