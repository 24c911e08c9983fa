import { count, listOf } from "../base/wording";
import { hasApply, type Analysis } from "../check/analysis";
import type { Checked } from "../check/check";
import { withHeldOwners } from "../check/owners/ownership";
import { managersOf, ownsOnlyStatus } from "../fields/managed-fields";
import { describeApplier } from "../managers/applier";
import type { LineColumn } from "../manifest/lines";
import type { Source } from "../sources/source";
import type { ClusterConnection } from "../workspace/connection/connection";
import { whyReadOnly } from "../workspace/connection/write-access";
import {
  checkedOf,
  keyOf,
  sourcesOf,
  type CommandTarget,
  type OpenFile,
  type SourceRender,
} from "../workspace/open-file";
import { isOverride, type Settings } from "../workspace/settings";
import type { WorkspaceState } from "../workspace/state";
import { ageNote, summarize, summarizeRender } from "./summary";

/** The line above an object, or above a file that is part of a source: its buttons, and then a summary. */
export interface Lens {
  readonly position: LineColumn;
  readonly target: CommandTarget;
  readonly about: "object" | "source";
  readonly buttons: readonly LensButton[];
  readonly summary: string;
  readonly tooltip?: string;
}

export type LensButton =
  | { readonly verb: "connect" | "apply" | "diff" }
  | { readonly verb: "show-deploy-command"; readonly title: string }
  | { readonly verb: "explain-read-only"; readonly why: string };

/** About this much fits beside the buttons in half a window. In a longer summary, the managers are only counted. */
const MAX_SUMMARY_LENGTH = 52;

export function lensesOf({ root, settings }: WorkspaceState, file: OpenFile, now: number): Lens[] {
  const { uri, content, lines } = file;
  if (content.kind === "source-part") {
    const shown = sourcesOf(file).filter(
      ({ render }) => render.kind === "rendered" || (render.kind === "failed" && content.others.length > 0),
    );
    const shared = sharedStart(shown.map(({ source }) => source.label(root)));
    const verdictOf = ({ render }: SourceRender): string => (content.fault ? "not checked" : summarizeRender(render));
    // The buttons act on the first source.
    return shown.map((one) => ({
      position: { line: 1, column: 1 },
      target: { uri },
      about: "source",
      buttons:
        one.source === content.source && one.render.kind === "rendered"
          ? buttonsFor(one.source, checkedOf(file), content.connection, settings)
          : [],
      // A narrow editor cuts a lens off, so the name of a single source comes last.
      summary:
        shown.length > 1
          ? `${one.source.label(root).slice(shared.length)}: ${verdictOf(one)}`
          : `${verdictOf(one)} · ${one.source.label(root)}`,
      tooltip: one.source.label(root),
    }));
  }
  if (content.kind !== "manifest") return [];
  return content.checked.flatMap((item): Lens[] => {
    const { entry, analysis, offset, input } = item;
    if (entry.type !== "object" || !analysis) return [];
    const position = lines.at(offset + entry.node.body.start);
    const buttons = buttonsFor(input.source, [item], content.connection, settings);
    const others = otherManagersOf(analysis);
    const summary = summaryOf(item, analysis, file, now);
    const tooltip = others.length > 0 ? `Also managed by ${listOf(others)}` : undefined;
    return [{ position, target: { uri, object: keyOf(item) }, about: "object", buttons, summary, tooltip }];
  });
}

/** The folders or words with which several labels all start. Leaving them out makes room for every source. */
function sharedStart([first = "", ...others]: readonly string[]): string {
  const starts = Array.from(first.matchAll(/[/ ]/g), ({ index }) => first.slice(0, index + 1));
  return starts.findLast((start) => others.length > 0 && others.every((label) => label.startsWith(start))) ?? "";
}

function buttonsFor(
  { writePolicy }: Source,
  items: readonly Checked[],
  connection: ClusterConnection,
  { trusted }: Settings,
): LensButton[] {
  const { destination, live } = connection;
  const buttons: LensButton[] = [];
  if (destination.kind === "waiting") buttons.push({ verb: "connect" });
  if (live && trusted && writePolicy.kind === "allowed") {
    const why = whyReadOnly(items, connection);
    buttons.push(why === undefined ? { verb: "apply" } : { verb: "explain-read-only", why });
  }
  if (live && trusted && writePolicy.kind !== "allowed")
    buttons.push({ verb: "show-deploy-command", title: writePolicy.buttonTitle });
  if (live || destination.kind === "snapshot") buttons.push({ verb: "diff" });
  return buttons;
}

function otherManagersOf(analysis: Analysis): string[] {
  const owners = hasApply(analysis) ? withHeldOwners(analysis).target.owners : [];
  return managersOf(owners.filter((owner) => !ownsOnlyStatus(owner))).filter(
    (name) => name !== analysis.applier.manager,
  );
}

function summaryOf(item: Checked, analysis: Analysis, file: OpenFile, now: number): string {
  const isChosen = isOverride(file.override);
  const others = otherManagersOf(analysis);
  const age = ageNote(analysis, now);
  const verdict = [
    `${summarize([item], [], file.content.kind === "manifest" ? file.content.unchecked : [])} as ${describeApplier(analysis.applier)}${isChosen ? " (override)" : ""}`,
    ...(analysis.stage === "confirmed" ? ["confirmed by the server"] : []),
    ...(age === undefined ? [] : [age]),
  ].join(" · ");
  if (others.length === 0) return verdict;
  const naming = `${verdict} · also managed by ${others.join(", ")}`;
  return naming.length <= MAX_SUMMARY_LENGTH ? naming : `${verdict} · ${count(others.length, "other manager")}`;
}
