import { TreeItem, type TreeItemCollapsibleState } from "vscode";

/** A row of a view, which knows its own children. */
export class Row extends TreeItem {
  children: () => Promise<Row[]> | Row[] = () => [];
}

export function row<Extra extends object>(
  label: string,
  state: TreeItemCollapsibleState,
  rest: Partial<Row> & Extra,
): Row & Extra {
  return Object.assign(new Row(label, state), rest);
}
