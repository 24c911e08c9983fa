import { applyOf } from "../check/analysis";
import { blameLines, blameValue, type BlamedLine } from "../check/blame";
import { findingsOfItem, generalFailureOf, type Checked } from "../check/check";
import { describeEntry } from "../check/ownership";
import { isSafeAsWritten, safeLine, safeSpansOf } from "../check/safe-text";
import type { ClusterReader } from "../cluster/reader";
import { describeIdentity } from "../findings/identity";
import { ownerLabel } from "../managers/wording";
import { UsageError } from "../operations/errors";
import { readLive, resolveName } from "../operations/named-object";
import type { ApplyTarget } from "../predict/prediction";
import { statOf } from "../sources/disk";
import { checkInputs } from "./check-command";
import { openReader } from "./connection";
import { requireSources, toolsOf } from "./deploys";
import { optionsOf, type Flags } from "./flags";
import { countItems, NO_OBJECTS, readInputs, shownPath } from "./inputs";
import { colors, complain, print, terminalSafe } from "./terminal";
import { originText, skippedText, uncheckedText } from "./text-report";

const PALETTE = [colors.cyan, colors.magenta, colors.green, colors.yellow, colors.blue];

function blameText(heading: string, lines: readonly BlamedLine[], target: ApplyTarget, numbered: boolean): string[] {
  const labels = lines.map(({ owners }) => terminalSafe([...new Set(owners.map(ownerLabel))].join(", ")));
  const width = Math.min(
    labels.reduce((widest, label) => Math.max(widest, label.length), 0),
    44,
  );
  const digits = String(lines.at(-1)?.line).length;
  const paint = (index: number): ((text: string) => string) => PALETTE[index % PALETTE.length] ?? colors.dim;
  return [
    colors.bold(terminalSafe(heading)),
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

function blameItem(checked: Checked, { origin }: ClusterReader): boolean {
  const { entry, input, offset, analysis } = checked;
  const apply = applyOf(analysis);
  if (!apply || entry.type !== "object") {
    complain(
      `${analysis ? describeIdentity(analysis.identity) : shownPath(input.path)}: ${findingsOfItem(checked)[0]?.message ?? ""}`,
    );
    return false;
  }
  const { target, identity } = apply;
  // A Secret's text cannot be shown as written, and rendered text has no lines of the user's.
  const sharesLines = input.manifest.entries.some(
    (other) => other.entry !== entry && other.entry.document.dialect === "json",
  );
  const asWritten = !input.rendering && isSafeAsWritten(checked) && !sharesLines;
  const writtenLines = (): BlamedLine[] => {
    const spans = safeSpansOf(checked);
    const blamed = blameLines(entry.node, entry.value, target, input.manifest.lines, offset);
    return blamed.map((row) => ({ ...row, text: safeLine(input.manifest.lines, row.line, spans) }));
  };
  const lines = asWritten ? writtenLines() : blameValue(entry.value, target, { asSecret: apply.mayBeSecret });
  const state = target.live ? originText(origin) : ", not on the cluster yet";
  print(blameText(`${describeIdentity(identity)} (${shownPath(input.path)})${state}`, lines, target, asWritten));
  return true;
}

export async function blameCommand(paths: readonly string[], flags: Flags): Promise<number> {
  const reader = openReader(flags);
  const [only = ""] = paths;
  if (paths.length === 1 && /^[^./][^/]*\/[^/]+$/.test(only) && !/\.(ya?ml|json)$/.test(only) && !statOf(only)) {
    const identity = await resolveName(reader, only, flags.namespace);
    const { live, target } = await readLive(reader, identity);
    print(blameText(describeIdentity(identity) + originText(reader.origin), blameValue(live, target), target, false));
    return 0;
  }
  const deploys = (await requireSources(paths, flags, reader)).map((source) => ({
    source,
    reader,
    options: optionsOf(flags),
  }));
  const inputs = await readInputs({ deploys, leftOut: [], skipped: [], isUntouched: false }, toolsOf(flags));
  print(skippedText(inputs.skipped));
  if (inputs.hasFailure) uncheckedText(inputs.unchecked).forEach(complain);
  if (countItems(inputs) === 0) throw new UsageError(NO_OBJECTS);
  const checked = await checkInputs(inputs);
  const general = generalFailureOf(checked);
  if (general) throw general;
  return checked.map((item) => blameItem(item, reader)).every(Boolean) && !inputs.hasFailure ? 0 : 2;
}
