import { plainText } from "../../base/wording";
import { hasApply } from "../../check/analysis";
import { describeWrite } from "../../check/owners/ownership";
import { managersOf, type Owner } from "../../fields/managed-fields";
import { distinctLabels } from "../../managers/wording";
import type { LineColumn } from "../../manifest/lines";
import type { OpenFile } from "../../workspace/open-file";
import type { TextRange } from "../../workspace/places";
import type { Settings } from "../../workspace/settings";
import type { OwnedLines } from "../answers";
import { blocksOfAnalysis, isOwnEntry } from "./owned-blocks";

export interface OwnerHint {
  /** The end of the line. */
  readonly position: LineColumn;
  readonly label: string;
  readonly tooltip: string;
}

/** VS Code cuts the hints of a line off after 43 characters. */
const MAX_LENGTH = 42;

/** Owners that do not fit are counted, and the tooltip names them. */
function hintFor(labels: readonly string[]): string {
  const [all, first = ""] = [labels.join(", "), labels[0]];
  if (all.length <= MAX_LENGTH) return all;
  const more = labels.length > 1 ? ` +${labels.length - 1}` : "";
  const room = MAX_LENGTH - more.length;
  return (first.length <= room ? first : `${first.slice(0, room - 13)}…${first.slice(-12)}`) + more;
}

/** The owners at the end of a line, once for a block that has the same owners throughout. */
export function hintsIn(
  { content, lines }: OpenFile,
  range: TextRange,
  wanted: Settings["inlayHints"],
  now: number,
): OwnerHint[] {
  if (wanted === "off" || content.kind !== "manifest") return [];
  const [from, to] = [lines.offsetAt(range.start), lines.offsetAt(range.end)];
  const byLine = new Map<number, Set<Owner>>();
  for (const { entry, offset, analysis } of content.checked) {
    if (!hasApply(analysis) || offset > to || offset + entry.document.text.length < from) continue;
    for (const { start, owners } of blocksOfAnalysis(analysis)) {
      const { line } = lines.at(offset + start);
      const isWanted = wanted === "all" || owners.some((owner) => !isOwnEntry(owner, analysis.apply));
      if (isWanted && line >= range.start.line && line <= range.end.line)
        byLine.set(line, new Set([...(byLine.get(line) ?? []), ...owners]));
    }
  }
  return Array.from(byLine, ([line, owners]) => ({
    position: { line, column: (lines.line(line)?.text.length ?? 0) + 1 },
    label: plainText(hintFor(distinctLabels(owners))),
    tooltip: Array.from(owners, (owner) => plainText(`${owner.manager}: ${describeWrite(owner, now)}`)).join("\n"),
  }));
}

/** Every owned line of a manifest, for the bars beside them. Where a field is shared, the applier comes last. */
export function ownedLinesIn({ content, lines }: OpenFile): OwnedLines[] {
  if (content.kind !== "manifest") return [];
  return content.checked.flatMap(({ offset, analysis }) => {
    if (!hasApply(analysis)) return [];
    const isOwn = (owner: Owner): number => Number(isOwnEntry(owner, analysis.apply));
    return blocksOfAnalysis(analysis).map(({ start, end, owners }) => ({
      firstLine: lines.at(offset + start).line - 1,
      lastLine: lines.at(offset + Math.max(start, end - 1)).line - 1,
      managers: managersOf(owners.toSorted((a, b) => isOwn(a) - isOwn(b))).map(plainText),
    }));
  });
}
