import { applyOf, type Analysis } from "../check/analysis";
import type { Checked } from "../check/check";
import { ownsOnlyStatus } from "../fields/managed-fields";
import { managersOf } from "../findings/finding";
import { describeApplier } from "../managers/applier";
import type { LineColumn } from "../manifest/lines";
import type { Source } from "../sources/source";
import type { CommandTarget } from "./answers";
import type { ClusterConnection } from "./connection";
import type { Settings } from "./settings";
import { keyOf, sourcesOf, type OpenFile, type WorkspaceState } from "./state";
import { ageNote, summarize, summarizeSource } from "./summary";

/** The line above an object, or above a file that is part of a source: its buttons, and then a summary. */
export interface Lens {
  readonly position: LineColumn;
  readonly target: CommandTarget;
  readonly about: "object" | "source";
  readonly buttons: readonly LensButton[];
  readonly summary: string;
}

export type LensButton =
  { readonly verb: "connect" | "apply" | "diff" } | { readonly verb: "show-deploy-command"; readonly title: string };

export function lensesOf({ root, settings }: WorkspaceState, file: OpenFile, now: number): Lens[] {
  const { uri, content, lines } = file;
  if (content.kind === "source-part") {
    const shown = sourcesOf(file).filter(
      ({ render }) => render.kind === "rendered" || (render.kind === "failed" && content.others.length > 0),
    );
    // The buttons act on the first source.
    return shown.map((one) => ({
      position: { line: 1, column: 1 },
      target: { uri },
      about: "source",
      buttons:
        one.source === content.source && one.render.kind === "rendered"
          ? buttonsFor(one.source, content.connection, settings)
          : [],
      summary: summarizeSource(one, root),
    }));
  }
  if (content.kind !== "manifest") return [];
  return content.checked.flatMap((item): Lens[] => {
    const { entry, analysis, offset, input } = item;
    if (entry.type !== "object" || !analysis) return [];
    const position = lines.at(offset + entry.node.body.start);
    const buttons = buttonsFor(input.source, content.connection, settings);
    return [
      {
        position,
        target: { uri, object: keyOf(item) },
        about: "object",
        buttons,
        summary: summaryOf(item, analysis, now),
      },
    ];
  });
}

function buttonsFor(
  { writePolicy }: Source,
  { destination, live }: ClusterConnection,
  { trusted }: Settings,
): LensButton[] {
  const buttons: LensButton[] = [];
  if (destination.kind === "waiting") buttons.push({ verb: "connect" });
  if (live && trusted)
    buttons.push(
      writePolicy.kind === "allowed"
        ? { verb: "apply" }
        : { verb: "show-deploy-command", title: writePolicy.buttonTitle },
    );
  if (live || destination.kind === "snapshot") buttons.push({ verb: "diff" });
  return buttons;
}

function summaryOf(item: Checked, analysis: Analysis, now: number): string {
  const owners = applyOf(analysis)?.target.owners.filter((owner) => !ownsOnlyStatus(owner)) ?? [];
  const others = managersOf(owners).filter((name) => name !== analysis.applier.manager);
  const age = ageNote(analysis, now);
  return [
    `${summarize([item])} as ${describeApplier(analysis.applier)}`,
    ...(others.length > 0 ? [`also managed by ${others.join(", ")}`] : []),
    ...(analysis.stage === "confirmed" ? ["confirmed by the server"] : []),
    ...(age === undefined ? [] : [age]),
  ].join(" · ");
}
