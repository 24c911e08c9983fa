import { count, quoted, shortListOf } from "../../base/wording";
import type { Origin } from "../../cluster/reader";
import { describeIdentity } from "../../fields/identity";
import { shortName } from "../../fields/path";
import { commandLine } from "../../findings/advice/command-line";
import { severityOf } from "../../findings/registry";
import { groupFindings, portionsOf, type FindingGroup, type Member } from "../../inventory/groups";
import { describeLastWrite, managerTable, type ManagerRow } from "../../inventory/manager-table";
import type { Scan } from "../../inventory/scan";
import { summarizeFindings } from "../../inventory/scan-report";
import type { CommandScope } from "../../sources/source";
import { colors, headline, terminalSafe, wrap } from "../terminal";
import { originText, SEVERITY_PAINTS, uncheckedText } from "./text-report";

// With these limits, a cluster of any size fits a screen or two. JSON has everything.
const MAX_MANAGERS = 30;
const MAX_NAME_WIDTH = 48;
const MAX_GROUPS = 12;
const MAX_OBJECTS = 5;
const MAX_FIELDS = 3;
const MAX_COMMANDS = 3;

export function scanText(scan: Scan, origin: Origin, scope: CommandScope, notes: readonly string[]): string[] {
  const groups = groupFindings(scan.objects);
  const further = groups.length - MAX_GROUPS;
  return [
    ...tableText(managerTable(scan.objects)),
    ...groups.slice(0, MAX_GROUPS).flatMap((group) => groupText(group, scan, scope)),
    ...(further > 0
      ? [`And ${count(further, "more group")} of findings. Scan fewer objects, or use -o json.`, ""]
      : []),
    ...uncheckedText(scan.unchecked),
    ...notes.map(colors.dim),
    summaryText(scan, origin),
  ];
}

function tableText(all: readonly ManagerRow[]): string[] {
  if (all.length === 0) return [];
  const rows = all.slice(0, MAX_MANAGERS).map(({ name, objects, lastWrite, who }) => ({
    name: terminalSafe(name),
    objects: String(objects.length),
    lastWrite: describeLastWrite(lastWrite, Date.now()),
    who: terminalSafe(who),
  }));
  const heading = { name: "MANAGER", objects: "OBJECTS", lastWrite: "LAST WRITE", who: "WHO IT IS" };
  const widthOf = (column: keyof typeof heading): number =>
    Math.min(Math.max(...[heading, ...rows].map((row) => row[column].length)), MAX_NAME_WIDTH);
  const line = ({ name, objects, lastWrite, who }: typeof heading): string =>
    `${name.padEnd(widthOf("name"))}  ${objects.padStart(widthOf("objects"))}  ${lastWrite.padEnd(widthOf("lastWrite"))}  ${who}`;
  const further = all.length - rows.length;
  return [
    colors.bold(line(heading)),
    ...rows.map(line),
    ...(further > 0 ? [`and ${count(further, "more manager")}, which -o json lists`] : []),
    "",
  ];
}

function groupText(group: FindingGroup, scan: Scan, scope: CommandScope): string[] {
  const { code, manager, summary, advice, members } = group;
  const severity = severityOf(group);
  const subject = headline(`${quoted(manager)} in ${count(members.length, "object")}`);
  const portions = portionsOf(group, scan);
  const unlisted = members.length - MAX_OBJECTS;
  const uncovered = portions.slice(MAX_COMMANDS).reduce((sum, { objects }) => sum + objects, 0);
  return [
    `${SEVERITY_PAINTS[severity](`${severity} [${code}]`)} ${subject}`,
    ...wrap(terminalSafe(summary), "  "),
    ...members.slice(0, MAX_OBJECTS).map((member) => `    ${terminalSafe(memberText(member))}`),
    ...(unlisted > 0 ? [`    and ${count(unlisted, "more object")}`] : []),
    ...wrap(terminalSafe(`${advice.lead}:`), "  "),
    ...portions
      .slice(0, MAX_COMMANDS)
      .map(({ choice }) => `    ${terminalSafe(commandLine(advice.remedy, scope, choice))}`),
    ...(uncovered > 0 ? [`  For the other ${count(uncovered, "object")}, scan again afterwards, or use -o json.`] : []),
    "",
  ];
}

function memberText({ object, findings }: Member): string {
  const fields = findings.flatMap(({ steps }) => (steps ? [shortName(steps)] : []));
  return describeIdentity(object.identity) + (fields.length > 0 ? `: ${shortListOf(fields, MAX_FIELDS)}` : "");
}

function summaryText(scan: Scan, origin: Origin): string {
  const { objects, read, unchecked } = scan;
  const namespace = read.find((scope) => scope.namespace !== undefined)?.namespace;
  const where = namespace === undefined ? "" : terminalSafe(` in namespace ${quoted(namespace)}`);
  const gaps = unchecked.length === 0 ? "" : ` ${count(unchecked.length, "thing")} could not be checked.`;
  return colors.bold(
    `${count(objects.length, "object")}${where}${originText(origin)}: ${summarizeFindings(scan)}.${gaps}`,
  );
}
