import type { CodeLens, Command, Range } from "vscode-languageserver";
import { ownsOnlyStatus } from "../fields/managed-fields";
import { plainText } from "../fields/wording";
import { managersOf } from "../findings/finding";
import { describeApplier } from "../managers/applier";
import { rangeOf } from "./diagnostics";
import { COMMANDS, type CommandTarget } from "./messages";
import { keyOf, type OpenFile } from "./open-file";
import { labelOf } from "./source-finder";
import { ageNote, summarize } from "./summary";
import type { Workspace } from "./workspace";

const TOP: Range = { start: { line: 0, character: 0 }, end: { line: 0, character: 0 } };

export function lensesOf(workspace: Workspace, file: OpenFile, now: number): CodeLens[] {
  if (!file.part && !file.unit) return [];
  const { uri, part } = file;
  const link = workspace.links.for(uri);
  const lenses = (
    range: Range,
    target: CommandTarget,
    summary: Omit<Command, "arguments">,
    isChart = false,
  ): CodeLens[] => {
    const actions = [
      ...(link.destination.kind === "waiting" ? [{ title: "Connect", command: COMMANDS.connect }] : []),
      ...(link.live && workspace.settings.trusted
        ? [{ title: isChart ? "Upgrade Command" : "Apply", command: COMMANDS.apply }]
        : []),
      ...(link.live || link.destination.kind === "snapshot" ? [{ title: "Diff", command: COMMANDS.diff }] : []),
    ];
    // An editor draws `$(name)` as an icon.
    const title = plainText(summary.title).replaceAll("$(", "$ (");
    return [...actions, { ...summary, title }].map((command) => ({
      range,
      command: { ...command, arguments: [target] },
    }));
  };

  if (part) {
    if (!part.active?.rendering) return [];
    const title = `${labelOf(part.active.source, workspace.root)}: ${summarize(file.checked)}`;
    return lenses(TOP, { uri }, { title, command: COMMANDS.chooseSource }, part.active.source.kind === "helm");
  }
  return file.checked.flatMap((item) => {
    const { entry, analysis, offset } = item;
    if (entry.type !== "object" || !analysis) return [];
    const start = offset + entry.node.body.start;
    const others = managersOf(analysis.scene?.target.owners.filter((owner) => !ownsOnlyStatus(owner)) ?? []).filter(
      (name) => name !== analysis.applier.manager,
    );
    const title = [
      `${summarize([item])} as ${describeApplier(analysis.applier)}`,
      others.length > 0 && `also managed by ${others.join(", ")}`,
      analysis.confirmation && "confirmed by the server",
      ageNote(analysis, now),
    ]
      .filter(Boolean)
      .join(" · ");
    const range = rangeOf({ lines: file.manifest.lines, span: { start, end: start } });
    return lenses(range, { uri, object: keyOf(item) }, { title, command: COMMANDS.predictAs });
  });
}
