import { Range, Uri, window, workspace, WorkspaceEdit } from "vscode";
import { asText, showRefusal, tell, warn } from "../notices";
import type { Server } from "../server";

const ADD = "Add";

/** Shows what `fieldwise init` would add to `.fieldwise.yaml`, and writes it after a yes. */
export async function declareSources(server: Server, from: string): Promise<void> {
  const title = "Fieldwise: comparing the repository with the cluster";
  const answer = await server.askUnlessCancelled(title, "fieldwise/proposeSources", { uri: from });
  if (!answer) return;
  if (answer.kind === "refused") return showRefusal(answer, server.log);
  const { context, before, after, added } = answer;
  if (added === "") return tell(`Everything that was found in context "${context}" is already declared.`);
  const question = asText(`Add this to .fieldwise.yaml? It is what context "${context}" runs.`);
  if ((await window.showInformationMessage(question, { modal: true, detail: added }, ADD)) !== ADD) return;

  const uri = Uri.parse(answer.uri);
  const creation = new WorkspaceEdit();
  creation.createFile(uri, { ignoreIfExists: true });
  await workspace.applyEdit(creation);
  const document = await workspace.openTextDocument(uri);
  const editor = await window.showTextDocument(document);
  if (document.getText() !== before)
    return warn(".fieldwise.yaml has changed, or is not saved. Nothing was added. Save it, and run the command again.");
  await editor.edit((edit) => edit.replace(new Range(0, 0, document.lineCount, 0), after));
  await document.save();
}
