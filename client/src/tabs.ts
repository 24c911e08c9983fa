import { TabInputText, window, type Uri, type ViewColumn } from "vscode";

/** The editor group that already has a tab for such a document, so that no second one is opened. */
export function columnWith(isWanted: (uri: Uri) => boolean): ViewColumn | undefined {
  const groups = [window.tabGroups.activeTabGroup, ...window.tabGroups.all];
  return groups.find(({ tabs }) => tabs.some(({ input }) => input instanceof TabInputText && isWanted(input.uri)))
    ?.viewColumn;
}

export function columnOf(document: Uri): ViewColumn | undefined {
  return columnWith((uri) => uri.toString() === document.toString());
}
