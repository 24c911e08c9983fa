import { FileType, RelativePattern, Uri, window, workspace } from "vscode";
import type { ObjectSummary, CommandTarget } from "../../server/src/lsp/messages";
import { asText, warn } from "./notices";
import type { Server } from "./server";

const MANIFEST_GLOB = "**/*.{yaml,yml,json}";
const LEFT_OUT_GLOB = "{**/node_modules/**,**/.*/**}";

/** The URI of every YAML and JSON file in the workspace. */
export async function workspaceManifests(): Promise<string[]> {
  return (await workspace.findFiles(MANIFEST_GLOB, LEFT_OUT_GLOB)).map((uri) => uri.toString());
}

/** A command gets a target from a lens or quick fix, a Uri from a menu, and nothing from the palette. */
export type Argument<Details = object> = (CommandTarget & Partial<Details>) | Uri | undefined;

export function detailsOf<Details>(argument: Argument<Details>): Partial<Details> {
  return argument === undefined || argument instanceof Uri ? {} : argument;
}

export function fileTarget(argument: Argument): CommandTarget | undefined {
  if (argument !== undefined)
    return argument instanceof Uri ? { uri: argument.toString() } : { uri: argument.uri, object: argument.object };
  const uri = window.activeTextEditor?.document.uri.toString();
  if (uri === undefined) warn("Open a Kubernetes manifest first.");
  return uri === undefined ? undefined : { uri };
}

/** A file, or every manifest in a folder and below it. */
export async function fileTargets(argument: Argument): Promise<CommandTarget[]> {
  if (argument instanceof Uri && argument.scheme === "file") {
    if ((await workspace.fs.stat(argument)).type & FileType.Directory) {
      const found = await workspace.findFiles(new RelativePattern(argument, MANIFEST_GLOB), LEFT_OUT_GLOB);
      if (found.length === 0) warn("This folder holds no YAML or JSON file.");
      return found.map((uri) => ({ uri: uri.toString() }));
    }
    await workspace.openTextDocument(argument);
  }
  const target = fileTarget(argument);
  return target ? [target] : [];
}

export type ObjectTarget = CommandTarget & ObjectSummary;

/** The object under the cursor. Where a file stands for several, the user picks one. */
export async function objectTarget(server: Server, argument: Argument): Promise<ObjectTarget | undefined> {
  const target = fileTarget(argument);
  if (!target) return undefined;
  const editor = window.activeTextEditor;
  const line = editor?.document.uri.toString() === target.uri ? editor.selection.active.line : undefined;
  const objects = await server.ask("fieldwise/objects", { ...target, line });
  if (objects.length === 0) warn("There is no Kubernetes object here. Put the cursor in one.");
  const items = objects.map((summary) => ({
    label: asText(summary.label),
    description: asText(summary.description),
    summary,
  }));
  const picked =
    items.length > 1 && target.object === undefined
      ? await window.showQuickPick(items, { title: "Which object?" })
      : items[0];
  return picked && { ...picked.summary, uri: target.uri };
}
