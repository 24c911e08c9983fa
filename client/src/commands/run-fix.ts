import { commands, workspace } from "vscode";
import { CodeActionRequest, CodeActionResolveRequest, Command } from "vscode-languageclient/node";
import type { NamedFix } from "../../../server/src/lsp/messages";
import { tell } from "../notices";
import type { Server } from "../server";

/** A link in a hover holds no edit of its own. It names a quick fix, which is asked for anew. */
export async function runFix({ client }: Server, { uri, range, title }: NamedFix): Promise<void> {
  const request = { textDocument: { uri }, range, context: { diagnostics: [] } };
  const offered = (await client.sendRequest(CodeActionRequest.type, request))?.find((action) => action.title === title);
  if (!offered || Command.is(offered)) return tell("That fix no longer applies. Hover over the line again.");
  const { edit, command } =
    offered.data === undefined ? offered : await client.sendRequest(CodeActionResolveRequest.type, offered);
  if (edit) await workspace.applyEdit(await client.protocol2CodeConverter.asWorkspaceEdit(edit));
  if (command) await commands.executeCommand(command.command, ...((command.arguments ?? []) as unknown[]));
}
