import { ThemeColor, ThemeIcon, TreeItemCollapsibleState } from "vscode";
import type {
  ClusterOverview,
  FindingGroupSummary,
  GroupRemedy,
  LiveObjectSummary,
} from "../../../server/src/lsp/messages";
import type { ManagerColours } from "./manager-colours";
import { managerIcon, row, type Row } from "./row-view";

export const OPEN_OBJECT = "fieldwise.openScannedObject";

/** What the commands on a row act on. */
export interface RowTarget {
  readonly live?: LiveObjectSummary;
  /** The field of a finding. */
  readonly path?: string;
  readonly remedy?: GroupRemedy;
}

const { None, Collapsed, Expanded } = TreeItemCollapsibleState;
const TITLES: Readonly<Partial<Record<string, string>>> = {
  "hand-edit": "Hand edits",
  "stale-manager": "Stale managers",
  "client-side": "Applied client-side",
};
/** A longer list starts closed, so that the rows below it stay in sight. */
const MAX_OPEN_ROWS = 5;

export function clusterRows(overview: ClusterOverview, colours: ManagerColours): Row[] {
  const { groups, managers, unchecked, leftOut } = overview;
  const codes = [...new Set(groups.map(({ code }) => code))];
  const managersRow = row("Managers", Expanded, {
    id: "managers",
    description: String(managers.length),
    iconPath: new ThemeIcon("organization"),
    children: () => managers.map((manager) => managerRow(manager, colours)),
  });
  const uncheckedRow = row("Not checked", Collapsed, {
    id: "unchecked",
    description: String(unchecked.length),
    iconPath: new ThemeIcon("question"),
    children: () => unchecked.map(({ what, reason }) => row(what, None, { tooltip: `${what}\n${reason}` })),
  });
  return [
    ...codes.map((code) => codeRow(code, overview, colours)),
    ...(unchecked.length > 0 ? [uncheckedRow] : []),
    managersRow,
    row(leftOut.what, None, { id: "left-out", tooltip: leftOut.reason, iconPath: new ThemeIcon("lock") }),
  ];
}

function objectCount({ length }: readonly unknown[]): string {
  return length === 1 ? "1 object" : `${length} objects`;
}

function codeRow(code: string, { id, groups }: ClusterOverview, colours: ManagerColours): Row {
  const ofCode = groups.filter((group) => group.code === code);
  const objects = new Set(ofCode.flatMap((group) => group.objects.map(({ object }) => object)));
  const isWarning = ofCode.some(({ severity }) => severity !== "information");
  return row(TITLES[code] ?? code, Expanded, {
    id: code,
    description: objectCount([...objects]),
    iconPath: isWarning ? new ThemeIcon("warning", new ThemeColor("list.warningForeground")) : new ThemeIcon("info"),
    children: () => ofCode.map((group) => groupRow(group, { scan: id, group: groups.indexOf(group) }, colours)),
  });
}

function groupRow(group: FindingGroupSummary, place: Omit<GroupRemedy, "verb">, colours: ManagerColours): Row {
  const remedy: GroupRemedy = { verb: "remedy", ...place, into: group.suggestedManager };
  const { manager, deployer, summary, objects, whyReadOnly } = group;
  const isWritable = whyReadOnly === undefined;
  return row(manager, objects.length <= MAX_OPEN_ROWS ? Expanded : Collapsed, {
    description:
      objectCount(objects) + (deployer === undefined ? "" : ` of ${deployer}`) + (isWritable ? "" : ", read-only"),
    tooltip: `${summary}\n\nRemedy: ${group.remedy}. ${whyReadOnly ?? "No value changes."}`,
    iconPath: managerIcon(colours, manager),
    contextValue: isWritable ? "remedy" : undefined,
    remedy,
    children: () =>
      objects.map((object) => flaggedRow(object, isWritable ? { ...remedy, object: object.object } : undefined)),
  });
}

function flaggedRow(
  { findings, ...live }: FindingGroupSummary["objects"][number],
  remedy: GroupRemedy | undefined,
): Row {
  const fields = findings.filter(({ path }) => path !== "");
  const fieldRow = ({ path, field, message }: (typeof fields)[number]): Row =>
    row(field, None, {
      tooltip: `${path}\n${message}`,
      iconPath: new ThemeIcon("symbol-field"),
      command: opening({ live, path }),
    });
  return row(live.name, fields.length === 0 ? None : fields.length <= MAX_OPEN_ROWS ? Expanded : Collapsed, {
    ...objectParts(live, fields[0]?.path),
    tooltip: [describe(live), ...findings.slice(0, MAX_OPEN_ROWS).map(({ message }) => message)].join("\n"),
    contextValue: remedy ? "object remedy" : "object",
    remedy,
    children: () => fields.map(fieldRow),
  });
}

function managerRow(
  { name, who, lastWrite, objects }: ClusterOverview["managers"][number],
  colours: ManagerColours,
): Row {
  const kindRow = (kind: string): Row => {
    const ofKind = objects.filter((object) => object.kind === kind);
    return row(kind, ofKind.length <= MAX_OPEN_ROWS ? Expanded : Collapsed, {
      description: String(ofKind.length),
      iconPath: new ThemeIcon("list-flat"),
      children: () => ofKind.map((live) => row(live.name, None, objectParts(live))),
    });
  };
  return row(name, Collapsed, {
    id: `manager ${name}`,
    description: `${objectCount(objects)}, ${who}`,
    tooltip: `${name}: ${who}\n${objectCount(objects)}. Last write: ${lastWrite}.`,
    iconPath: managerIcon(colours, name),
    children: () => [...new Set(objects.map(({ kind }) => kind))].sort().map(kindRow),
  });
}

function objectParts(live: LiveObjectSummary, path?: string): Partial<Row> & RowTarget {
  return {
    description: live.namespace === undefined ? live.kind : `${live.kind} in ${live.namespace}`,
    tooltip: describe(live),
    iconPath: new ThemeIcon("symbol-class"),
    contextValue: "object",
    command: opening({ live, path }),
    live,
  };
}

function describe({ kind, name, namespace }: LiveObjectSummary): string {
  return `${kind}/${name}${namespace === undefined ? "" : ` in ${namespace}`}`;
}

function opening(target: RowTarget): Row["command"] {
  return { title: "Open", command: OPEN_OBJECT, arguments: [target] };
}
