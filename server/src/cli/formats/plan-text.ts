import { groupBy } from "../../base/groups";
import { count, listOf } from "../../base/wording";
import { planCounts, planSections, type Row } from "../../check/report/plan-rows";
import type { Report } from "../../check/report/report";
import { colors, headline, terminalSafe } from "../terminal";

const PAINTS = {
  "+": colors.green,
  "-": colors.red,
  "!": colors.red,
  "~": colors.yellow,
  "?": colors.cyan,
  " ": String,
};

/** The summary, then the changes by source and object. */
export function planText({ objects, unchecked }: Report, where: string): string[] {
  const gaps = unchecked.length === 0 ? "" : ` ${count(unchecked.length, "thing")} could not be checked.`;
  return [
    colors.bold(`Plan${where}: ${planCounts(objects)}.${gaps}`),
    "",
    ...planSections(objects).flatMap(({ title, objects: listed }) => [
      headline(title),
      ...listed.flatMap(({ rows }) => rows).map(rowText),
      "",
    ]),
  ];
}

function rowText({ sign, depth, text, aside }: Row): string {
  const line = PAINTS[sign](terminalSafe(`${"    ".repeat(depth)}${sign} ${text}`));
  return aside === undefined ? line : `${line}  ${colors.dim(terminalSafe(`(${aside})`))}`;
}

/** Why the exit code is not 0. A long plan has scrolled its summary away by now. */
export function planClosing({ objects }: Report, exitCode: number): string[] {
  if (exitCode === 0) return [];
  if (exitCode === 2) return [colors.bold("This plan is incomplete, because something is unknown or was not checked.")];
  const standing = objects.flatMap(({ findings }) => findings).filter((one) => !one.accepted && one.new !== false);
  const counts = Array.from(
    groupBy(standing, ({ code }) => code),
    ([code, { length }]) => `${length} ${code}`,
  );
  return [colors.bold(`This plan does not pass.${counts.length > 0 ? ` Its findings are ${listOf(counts)}.` : ""}`)];
}
