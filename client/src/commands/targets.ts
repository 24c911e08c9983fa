import { FileType, RelativePattern, Uri, window, workspace } from "vscode";
import type { CommandTarget, ObjectSummary } from "../../../server/src/lsp/messages";
import type { ActiveFile } from "../active-file";
import { warn } from "../notices";
import type { Server } from "../server";
import { itemOf } from "./pickers";

const MANIFEST_GLOB = "**/*.{yaml,yml,json}";
const LEFT_OUT_GLOB = "{**/node_modules/**,**/.*/**}";

export function workspaceUris(): string[] {
  return (workspace.workspaceFolders ?? []).map(({ uri }) => uri.toString());
}

/** A command gets a target from a lens, a quick fix or a view's row, a Uri from a menu, and nothing from the palette. */
export type Argument<Details = object> = (Partial<CommandTarget> & Partial<Details>) | Uri | undefined;

export function detailsOf<Details>(argument: Argument<Details>): Partial<Details> {
  return argument === undefined || argument instanceof Uri ? {} : argument;
}

export type ObjectTarget = CommandTarget & ObjectSummary;

/** Works out what a command is about. Where there is nothing, it tells the user. */
export class Targets {
  constructor(
    private readonly server: Server,
    private readonly active: ActiveFile,
  ) {}

  file(argument: Argument): CommandTarget | undefined {
    if (argument instanceof Uri) return { uri: argument.toString() };
    if (argument?.uri !== undefined) return { uri: argument.uri, object: argument.object };
    const uri = this.active.subject?.uri;
    if (!uri) warn("Open a Kubernetes manifest first.");
    return uri ? { uri } : undefined;
  }

  /** A file, or every manifest in a folder and below it. */
  async files(argument: Argument): Promise<CommandTarget[]> {
    if (argument instanceof Uri && argument.scheme === "file") {
      if ((await workspace.fs.stat(argument)).type & FileType.Directory) {
        const found = await workspace.findFiles(new RelativePattern(argument, MANIFEST_GLOB), LEFT_OUT_GLOB);
        if (found.length === 0) warn("This folder contains no YAML or JSON file.");
        return found.map((uri) => ({ uri: uri.toString() })).sort((a, b) => a.uri.localeCompare(b.uri));
      }
      await workspace.openTextDocument(argument);
    }
    const target = this.file(argument);
    return target ? [target] : [];
  }

  /** The object under the cursor. Where a file stands for several, the user picks one. */
  async object(argument: Argument): Promise<ObjectTarget | undefined> {
    const target = this.file(argument);
    if (!target) return undefined;
    const { subject } = this.active;
    const line = subject?.uri === target.uri ? subject.line : undefined;
    const objects = await this.server.ask("fieldwise/objects", { ...target, line });
    if (objects.length === 0) warn("There is no Kubernetes object here. Put the cursor in one.");
    const items = objects.map((summary) => itemOf({ label: summary.label, description: summary.description, summary }));
    const mustPick = items.length > 1 && target.object === undefined;
    const picked = mustPick ? await window.showQuickPick(items, { title: "Which object?" }) : items[0];
    return picked && { ...picked.summary, uri: target.uri };
  }
}
