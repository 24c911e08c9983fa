import { hasApply } from "../check/analysis";
import { comparableOwners, describeWrite, ownedTree, uniformBlocks } from "../check/ownership";
import { isApplierEntry, type Owner } from "../fields/managed-fields";
import { plainText } from "../fields/wording";
import type { Applier } from "../managers/applier";
import { distinctLabels } from "../managers/wording";
import type { LineColumn } from "../manifest/lines";
import type { Settings } from "./settings";
import type { OpenFile } from "./state";
import type { TextRange } from "./text-ranges";

export interface OwnerHint {
  /** The end of the line. */
  readonly position: LineColumn;
  readonly label: string;
  readonly tooltip: string;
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
    if (entry.type !== "object" || !hasApply(analysis) || offset > to || offset + entry.document.text.length < from)
      continue;
    const { target, applier } = analysis.apply;
    const tree = ownedTree(entry.node, entry.value, target.schema.type, comparableOwners(target));
    for (const { node, owners } of uniformBlocks(tree)) {
      const { line } = lines.at(offset + node.head.start);
      const isWanted = owners.some((owner) => wanted === "all" || !isOwnEntry(owner, applier));
      if (isWanted && line >= range.start.line && line <= range.end.line)
        byLine.set(line, new Set([...(byLine.get(line) ?? []), ...owners]));
    }
  }
  return Array.from(byLine, ([line, owners]) => ({
    position: { line, column: (lines.line(line)?.text.length ?? 0) + 1 },
    label: plainText(distinctLabels(owners).join(", ")),
    tooltip: Array.from(owners, (owner) => plainText(`${owner.manager}: ${describeWrite(owner, now)}`)).join("\n"),
  }));
}

function isOwnEntry(owner: Owner, { manager, mode }: Applier): boolean {
  return mode === "client-side"
    ? owner.manager === manager && owner.subresource === ""
    : isApplierEntry(owner, manager);
}
