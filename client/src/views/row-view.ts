import {
  EventEmitter,
  ThemeColor,
  ThemeIcon,
  TreeItem,
  type ExtensionContext,
  type TreeDataProvider,
  type TreeItemCollapsibleState,
} from "vscode";
import type { ManagerColours } from "./manager-colours";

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

export function managerIcon(colours: ManagerColours, manager: string): ThemeIcon {
  return new ThemeIcon("circle-large-filled", new ThemeColor(colours.of(manager)));
}

export function timeNow(): string {
  return new Date().toLocaleTimeString([], { timeStyle: "short" });
}

/** A view that only has to give its top rows. */
export abstract class RowView implements TreeDataProvider<Row> {
  private readonly changed = new EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  readonly registrations: ExtensionContext["subscriptions"] = [this.changed];

  getTreeItem(item: Row): TreeItem {
    return item;
  }

  getChildren(parent?: Row): Promise<Row[]> | Row[] {
    return parent ? parent.children() : this.topRows();
  }

  protected refresh(): void {
    this.changed.fire(undefined);
  }

  protected abstract topRows(): Promise<Row[]> | Row[];
}
