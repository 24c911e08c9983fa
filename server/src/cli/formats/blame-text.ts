import type { BlamedLine } from "../../check/owners/blame";
import { describeEntry } from "../../check/owners/ownership";
import { distinctLabels } from "../../managers/wording";
import type { ApplyTarget } from "../../predict/prediction";
import { colors, headline, terminalSafe } from "../terminal";

const PALETTE = [colors.cyan, colors.magenta, colors.green, colors.yellow, colors.blue];

export function blameText(
  heading: string,
  lines: readonly BlamedLine[],
  target: ApplyTarget,
  numbered: boolean,
): string[] {
  const labels = lines.map(({ owners }) => terminalSafe(distinctLabels(owners).join(", ")));
  const width = Math.min(
    labels.reduce((widest, label) => Math.max(widest, label.length), 0),
    44,
  );
  const digits = String(lines.at(-1)?.line).length;
  const paint = (index: number): ((text: string) => string) => PALETTE[index % PALETTE.length] ?? colors.dim;
  return [
    headline(heading),
    ...lines.map(({ line, text, owners: [first] }, i) => {
      const label = paint(first ? target.owners.indexOf(first) : -1)((labels[i] ?? "").padEnd(width));
      return `${label} ${colors.dim(`${numbered ? `${String(line).padStart(digits)} ` : ""}|`)} ${terminalSafe(text)}`;
    }),
    ...(target.owners.length > 0 ? [""] : []),
    ...target.owners.map(
      (owner, index) =>
        `${paint(index)(terminalSafe(owner.manager))}: ${terminalSafe(describeEntry(owner, target, Date.now()))}`,
    ),
    "",
  ];
}
