import { TreeItemCollapsibleState } from "vscode";
import type { PlanRow, PlanSummary } from "../../../server/src/lsp/messages";
import { row, type Row } from "./row-view";
import { STATE_ICONS, themeIcon, type Icon } from "./state-icons";

export const OPEN_TARGET = "fieldwise.openPlanRow";

const { None, Collapsed, Expanded } = TreeItemCollapsibleState;
/** If more have changes, the objects start closed, so that all of them are in sight. */
const MAX_OPEN_OBJECTS = 8;

const ICONS: Readonly<Record<PlanRow["sign"], Icon>> = {
  "+": { id: "diff-added", colour: "gitDecoration.addedResourceForeground" },
  "-": { id: "diff-removed", colour: "gitDecoration.deletedResourceForeground" },
  "~": { id: "diff-modified", colour: "gitDecoration.modifiedResourceForeground" },
  "!": STATE_ICONS.problems,
  "?": STATE_ICONS.unknown,
  " ": { id: "circle-small" },
  error: STATE_ICONS.problems,
  warning: STATE_ICONS.warnings,
  information: { id: "info" },
  source: { id: "layers" },
  note: { id: "info" },
};

/** `from` is the file that the plan was made for, or empty. */
export function planRows({ rows, contextId, summary }: PlanSummary, from: string): Row[] {
  const isShort =
    rows.flatMap((top) => (top.sign === "source" ? (top.rows ?? []) : [])).filter((object) => object.rows?.length)
      .length <= MAX_OPEN_OBJECTS;
  const drawn = (siblings: readonly PlanRow[], parentId: string): Row[] =>
    siblings.map(({ sign, label, description, tooltip, target, rows: below = [] }, index) => {
      // An id keeps a row open or closed from one refresh to the next.
      const id = `${parentId}/${index} ${label}`;
      return row(label, below.length === 0 ? None : isShort || sign === "source" ? Expanded : Collapsed, {
        ...{ id, description, tooltip, iconPath: themeIcon(ICONS[sign]) },
        command: target && { title: "Open", command: OPEN_TARGET, arguments: [target, contextId, from] },
        children: () => drawn(below, id),
      });
    });
  // With no row at all, the view would show its welcome text.
  const nothing = row("The deploy changes nothing", None, { tooltip: summary, iconPath: themeIcon(STATE_ICONS.clean) });
  return rows.length > 0 ? drawn(rows, from) : [nothing];
}
