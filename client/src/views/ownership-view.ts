import { commands, ThemeIcon, TreeItemCollapsibleState, window, type Command } from "vscode";
import type { CommandTarget, ManagerSummary, ObjectSummary, Requests } from "../../../server/src/lsp/messages";
import type { ActiveFile } from "../active-file";
import type { Server } from "../server";
import type { ManagerColours } from "./manager-colours";
import { managerIcon, row, RowView, type Row } from "./row-view";
import { STATE_ICONS, themeIcon } from "./state-icons";

const REVEAL = "fieldwise.revealField";
const { None, Collapsed, Expanded } = TreeItemCollapsibleState;
const MAX_OPEN_OBJECTS = 3;

/**
 * Object, manager, fields, for the active file. VS Code passes the selected row to the view's buttons, so every row
 * is also the target of its object.
 */
export class OwnershipView extends RowView {
  constructor(
    private readonly server: Server,
    private readonly active: ActiveFile,
    private readonly colours: ManagerColours,
  ) {
    super();
    this.registrations.push(
      window.registerTreeDataProvider("fieldwise.ownership", this),
      server.onDidChange(() => this.refresh()),
      active.onDidChange((what) => what === "file" && this.refresh()),
      commands.registerCommand(REVEAL, async (field: Requests["fieldwise/reveal"][0]) => {
        const location = await server.ask("fieldwise/reveal", field);
        if (location) await server.reveal(location);
      }),
    );
  }

  protected async topRows(): Promise<Row[]> {
    const uri = this.active.subject?.uri;
    if (!uri || !this.server.isStarted) return [];
    const objects = await this.server.ask("fieldwise/objects", { uri });
    return objects.map((summary, index) => {
      const target = { uri, object: summary.object };
      // An id keeps a row expanded from one refresh to the next.
      const id = `${uri} ${index}`;
      return row(summary.name, objects.length <= MAX_OPEN_OBJECTS ? Expanded : Collapsed, {
        ...target,
        id,
        description: ["problems", "warnings", "unknown"].includes(summary.state)
          ? `${summary.qualifier}, ${summary.summary}`
          : summary.qualifier,
        tooltip: `${summary.label}\n${summary.description}`,
        iconPath: iconOf(summary),
        contextValue: "object",
        command: goingTo(target, ["metadata", "name"]),
        children: () => this.managerRows(target, id, summary),
      });
    });
  }

  private async managerRows(target: CommandTarget, parentId: string, object: ObjectSummary): Promise<Row[]> {
    const managers = await this.server.ask("fieldwise/managers", target);
    if (managers.length === 0) return [row(whyNoManagers(object), None, target)];
    return managers.map(({ manager, label, description, lastWrite, fields }, index) =>
      row(label, Collapsed, {
        ...target,
        id: `${parentId} ${index}`,
        description: lastWrite,
        tooltip: `${label}\n${description}`,
        iconPath: managerIcon(this.colours, manager),
        children: () => fields.flatMap((field) => fieldRow(target, field)),
      }),
    );
  }
}

function fieldRow(
  target: CommandTarget,
  { label, path, pointer, inFile, value }: ManagerSummary["fields"][number],
): Row[] {
  if (label === undefined) return [];
  return [
    row(label, None, {
      ...target,
      description: inFile ? value : `${value}, not in the file`,
      tooltip: `${path}\n${inFile ? "Live" : "Only on the cluster"}: ${value}`,
      iconPath: inFile ? undefined : new ThemeIcon("cloud"),
      command: goingTo(target, pointer),
    }),
  ];
}

function iconOf({ state, verdict }: ObjectSummary): ThemeIcon {
  const { id, colour } = STATE_ICONS[state];
  const ofChange = verdict === "create" ? "diff-added" : verdict === "update" ? "diff-modified" : id;
  return themeIcon({ id: state === "clean" ? ofChange : id, colour });
}

function whyNoManagers({ verdict, state }: ObjectSummary): string {
  if (verdict === "create") return "Not on the cluster yet";
  return state === "loading" || verdict === "unknown" || verdict === "invalid"
    ? "No managers are known"
    : "No managers are recorded";
}

function goingTo(target: CommandTarget, pointer: readonly (string | number)[]): Command {
  return { title: "Go to the line", command: REVEAL, arguments: [{ ...target, pointer }] };
}
