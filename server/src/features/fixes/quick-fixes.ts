import { cached, perObject } from "../../base/memo";
import type { Analysis } from "../../check/analysis";
import type { Checked } from "../../check/check";
import { fixAll, sourceFixes, textFixes, type CombinedFix, type TriedEdit } from "../../check/fixes/fixes";
import { clusterRemedies, type ClusterRemedy } from "../../check/fixes/remedies";
import { isSafeAsWritten } from "../../check/report/safe-text";
import type { FixKind } from "../../findings/advice/remedy";
import { isClash, type Finding } from "../../findings/finding";
import { distinctDeploys } from "../../sources/source";
import { samePath } from "../../system/paths";
import type { ClusterConnection } from "../../workspace/connection/connection";
import { checkedOf, connectionOf, type OpenFile } from "../../workspace/open-file";
import type { TextRange } from "../../workspace/places";
import type { Settings } from "../../workspace/settings";
import type { WorkspaceState } from "../../workspace/state";
import { findingsShownIn, type ShownFinding } from "../diagnostics";
import { changeOfSourceFile, offerOfChange, offerOfFieldChanges, type OfferedChange } from "./text-changes";

export type QuickFix =
  | { readonly kind: "edit"; readonly edit: TriedEdit; readonly change: OfferedChange; readonly reach?: EditReach }
  | { readonly kind: "edit-all"; readonly fix: CombinedFix; readonly change: OfferedChange }
  | { readonly kind: "cluster"; readonly remedy: ClusterRemedy }
  | { readonly kind: "connect" }
  | { readonly kind: "choose-source"; readonly source: string }
  | { readonly kind: "none"; readonly why: string };

/** What else an edit of a source's file touches. */
export interface EditReach {
  /** The file that is edited, if it is not the one that shows the finding. */
  readonly otherFile: string | undefined;
  /** How many sources use that file, and what to call one of them. */
  readonly sources: number;
  readonly noun: string;
}

export interface FixesForFinding extends ShownFinding {
  readonly fixes: readonly QuickFix[];
}

/** Fixes are costly, so a large selection gets them for only this many findings. */
const MAX_FINDINGS = 8;

/** What the findings of one request share. */
export interface FixSearch {
  readonly state: WorkspaceState;
  readonly file: OpenFile;
  /** Awaited before each costly step. It lets other work run, and rejects if the fixes are no longer wanted. */
  readonly pause: () => Promise<void>;
}

export function quickFixesAt(search: FixSearch, { start, end }: TextRange): Promise<FixesForFinding[]> {
  const touched = findingsShownIn(search.file, search.state.commandScope).filter(
    ({ diagnostic: { range } }) => range.start.line <= end.line && range.end.line >= start.line,
  );
  return Promise.all(
    touched.slice(0, MAX_FINDINGS).map(async (shown) => ({ ...shown, fixes: await fixesFor(search, shown) })),
  );
}

async function fixesFor(search: FixSearch, { checked, located }: ShownFinding): Promise<QuickFix[]> {
  const { state, file, pause } = search;
  const { analysis, input } = checked;
  const connection = connectionOf(file);
  if (!analysis || !connection) return [];
  await pause();
  // A command acts on the file's first source, which may give the same object other values.
  const isOfFirst = file.content.kind !== "source-part" || checkedOf(file).includes(checked);
  const forCluster = clusterFixes(analysis, located.finding, connection, state.settings);
  const onCluster: QuickFix[] =
    isOfFirst || forCluster.length === 0
      ? forCluster
      : [{ kind: "choose-source", source: input.source.label(state.root) }];
  if (!input.rendering) {
    const isAsRead = input.manifest.text === file.text;
    return [...(isAsRead ? await manifestEdits(search, checked, analysis, located.finding) : []), ...onCluster];
  }
  const { fixes: tried, whyNone } = await sourceFixes(analysis, located.finding, input.rendering);
  const edits = tried.map(async (edit): Promise<QuickFix[]> => {
    const change = changeOfSourceFile(state, edit.change);
    const path = edit.change.file;
    const { sources: users } = await state.index
      .sourcesOf(path, connection.requireWatched)
      .catch(() => ({ sources: [] }));
    const sources = distinctDeploys(users.filter(({ noun }) => noun === input.source.noun)).length;
    const reach = { otherFile: samePath(path, file.path) ? undefined : path, sources, noun: input.source.noun };
    return change ? [{ kind: "edit", edit, change: offerOfChange(change), reach }] : [];
  });
  const all = [...(await Promise.all(edits)).flat(), ...onCluster];
  return all.length === 0 && whyNone !== undefined ? [{ kind: "none", why: whyNone }] : all;
}

async function manifestEdits(
  { file: { uri }, pause }: FixSearch,
  checked: Checked,
  analysis: Analysis,
  found: Finding,
): Promise<QuickFix[]> {
  await pause();
  const fixes = textFixes(analysis, found).flatMap((edit): QuickFix[] => {
    const change = offerOfFieldChanges(uri, checked, edit.changes);
    return change ? [{ kind: "edit", edit, change }] : [];
  });
  for (const manager of isClash(found) ? found.managers : []) {
    await pause();
    fixes.push(...combinedEdits(uri, checked, analysis, manager));
  }
  return fixes;
}

const combinedFor = perObject<Checked, Map<string, readonly QuickFix[]>>(() => new Map());

/** These are the same for each clash with the manager, so they are worked out once while the cursor moves among them. */
function combinedEdits(uri: string, checked: Checked, analysis: Analysis, manager: string): readonly QuickFix[] {
  const editOf = (kind: FixKind): QuickFix[] => {
    const fix = fixAll(analysis, manager, kind);
    const change = fix && offerOfFieldChanges(uri, checked, fix.changes);
    // One edit for several fields repeats the text between them, which may be a Secret's.
    const isSafe = change && (isSafeAsWritten(checked) || change.make()?.text.trim() === "");
    return fix && isSafe ? [{ kind: "edit-all", fix, change }] : [];
  };
  return cached(combinedFor(checked), manager, () => [...editOf("remove"), ...editOf("use-live")]);
}

function clusterFixes(
  analysis: Analysis,
  found: Finding,
  connection: ClusterConnection,
  { trusted }: Settings,
): QuickFix[] {
  if (connection.destination.kind === "waiting") return [{ kind: "connect" }];
  // Even a dry run takes the right to write.
  if (!connection.live || connection.access.whyNot(analysis) !== undefined) return [];
  return clusterRemedies(analysis, found)
    .filter(({ verb }) => trusted || verb === "confirm")
    .map((remedy) => ({ kind: "cluster", remedy }));
}
