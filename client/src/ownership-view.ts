import { commands, ThemeIcon, TreeItemCollapsibleState, window } from "vscode";
import type { ManagerSummary, Requests, CommandTarget } from "../../server/src/lsp/messages";
import { row, RowView, type Row } from "./row-view";
import type { Server } from "./server";

const REVEAL = "fieldwise.revealField";

/** Object, manager, fields, for the active file. */
export class OwnershipView extends RowView {
  constructor(private readonly server: Server) {
    super();
    this.registrations.push(
      window.registerTreeDataProvider("fieldwise.ownership", this),
      server.onDidChange(() => this.refresh()),
      window.onDidChangeActiveTextEditor(() => this.refresh()),
      commands.registerCommand(REVEAL, async (field: Requests["fieldwise/reveal"][0]) => {
        const location = await server.ask("fieldwise/reveal", field);
        if (location) await server.reveal(location);
      }),
    );
  }

  protected async topRows(): Promise<Row[]> {
    const uri = window.activeTextEditor?.document.uri.toString();
    if (uri === undefined || !this.server.isStarted) return [];
    const objects = await this.server.ask("fieldwise/objects", { uri });
    const state = objects.length <= 3 ? TreeItemCollapsibleState.Expanded : TreeItemCollapsibleState.Collapsed;
    return objects.map(({ object, label, description }, index) =>
      row(label, state, {
        // An id keeps a row expanded from one refresh to the next.
        id: `${uri} ${index}`,
        description,
        iconPath: new ThemeIcon("symbol-class"),
        children: async () =>
          (await this.server.ask("fieldwise/managers", { uri, object })).map((manager, at) =>
            Object.assign(managerRow({ uri, object }, manager), { id: `${uri} ${index} ${at}` }),
          ),
      }),
    );
  }
}

function managerRow(target: CommandTarget, { label, description, fields }: ManagerSummary): Row {
  const fieldRow = ({ path, pointer, inFile, value }: ManagerSummary["fields"][number]): Row =>
    row(path, TreeItemCollapsibleState.None, {
      description: inFile ? value : `not in the file: ${value}`,
      tooltip: `${path}\n${inFile ? "Live" : "Only on the cluster"}: ${value}`,
      iconPath: new ThemeIcon(inFile ? "symbol-field" : "cloud"),
      command: { title: "Go to the line", command: REVEAL, arguments: [{ ...target, pointer }] },
    });
  return row(label, TreeItemCollapsibleState.Collapsed, {
    description,
    tooltip: `${label}\n${description}`,
    iconPath: new ThemeIcon("account"),
    children: () => fields.map(fieldRow),
  });
}
