import type { InlayHint, Range } from "vscode-languageserver";
import { comparableOwners, describeWrite, ownedTree, uniformBlocks } from "../check/ownership";
import { isApplierEntry, type Owner } from "../fields/managed-fields";
import { plainText } from "../fields/wording";
import { ownerLabel } from "../managers/wording";
import type { Settings } from "./messages";
import type { OpenFile } from "./open-file";

/** The owners at the end of a line, once for a block that has the same owners throughout. */
export function hintsIn(file: OpenFile, range: Range, show: Settings["inlayHints"], now: number): InlayHint[] {
  const { lines } = file.manifest;
  const [from, to] = [file.document.offsetAt(range.start), file.document.offsetAt(range.end)];
  const byLine = new Map<number, Set<Owner>>();
  for (const { entry, offset, analysis } of show === "off" ? [] : (file.unit?.checked ?? [])) {
    if (entry.type !== "object" || !analysis?.scene || offset > to || offset + entry.document.text.length < from)
      continue;
    const { target, applier } = analysis.scene;
    const isOwn = (owner: Owner): boolean =>
      applier.mode === "client-side"
        ? owner.manager === applier.manager && owner.subresource === ""
        : isApplierEntry(owner, applier.manager);
    for (const { node, owners } of uniformBlocks(
      ownedTree(entry.node, entry.value, target.schema.type, comparableOwners(target)),
    )) {
      const { line } = lines.at(offset + node.head.start);
      const isWanted =
        owners.some((owner) => show === "all" || !isOwn(owner)) &&
        line > range.start.line &&
        line <= range.end.line + 1;
      if (isWanted) byLine.set(line, new Set([...(byLine.get(line) ?? []), ...owners]));
    }
  }
  return Array.from(byLine, ([line, owners]) => ({
    position: { line: line - 1, character: lines.line(line)?.text.length ?? 0 },
    label: plainText([...new Set(Array.from(owners, ownerLabel))].join(", ")),
    tooltip: Array.from(owners, (owner) => plainText(`${owner.manager}: ${describeWrite(owner, now)}`)).join("\n"),
    paddingLeft: true,
  }));
}
