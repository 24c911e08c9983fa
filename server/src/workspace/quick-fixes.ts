import type { Analysis } from "../check/analysis";
import type { Checked } from "../check/check";
import { fixAll, sourceFixes, textFixes, type CombinedFix, type TriedEdit } from "../check/fixes";
import { clusterRemedies, type ClusterRemedy } from "../check/remedies";
import { isSafeAsWritten } from "../check/safe-text";
import { isClash, type Finding } from "../findings/finding";
import { samePath } from "../sources/paths";
import { distinctDeploys } from "../sources/source";
import type { ClusterConnection } from "./connection";
import { findingsShownIn, type ShownFinding } from "./diagnostics";
import type { Settings } from "./settings";
import { checkedOf, connectionOf, sourceSearchOf, type OpenFile, type WorkspaceState } from "./state";
import { changeOfDocument, changeOfSourceFile } from "./text-changes";
import type { TextChange, TextRange } from "./text-ranges";

export type QuickFix =
  | { readonly kind: "edit"; readonly edit: TriedEdit; readonly change: TextChange; readonly reach?: EditReach }
  | { readonly kind: "edit-all"; readonly fix: CombinedFix; readonly change: TextChange }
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

export function quickFixesAt(
  state: WorkspaceState,
  file: OpenFile,
  { start, end }: TextRange,
): Promise<FixesForFinding[]> {
  const touched = findingsShownIn(file, state.commandScope).filter(
    ({ diagnostic: { range } }) => range.start.line <= end.line && range.end.line >= start.line,
  );
  return Promise.all(
    touched.slice(0, MAX_FINDINGS).map(async (shown) => ({ ...shown, fixes: await fixesFor(state, file, shown) })),
  );
}

async function fixesFor(
  state: WorkspaceState,
  file: OpenFile,
  { checked, located }: ShownFinding,
): Promise<QuickFix[]> {
  const { analysis, input } = checked;
  const connection = connectionOf(file);
  if (!analysis || !connection) return [];
  // A command acts on the file's first source, which may give the same object other values.
  const isOfFirst = file.content.kind !== "source-part" || checkedOf(file).includes(checked);
  const forCluster = clusterFixes(analysis, located.finding, connection, state.settings);
  const onCluster: QuickFix[] =
    isOfFirst || forCluster.length === 0
      ? forCluster
      : [{ kind: "choose-source", source: input.source.label(state.root) }];
  if (!input.rendering) {
    const isAsRead = input.manifest.text === file.text;
    return [...(isAsRead ? manifestEdits(file, checked, analysis, located.finding) : []), ...onCluster];
  }
  const { fixes: tried, whyNone } = await sourceFixes(analysis, located.finding, input.rendering);
  const edits = tried.map(async (edit): Promise<QuickFix[]> => {
    const change = changeOfSourceFile(state, edit.change);
    const path = edit.change.file;
    const users = await state.finder
      .sourcesOf(path, sourceSearchOf(state, connection), connection.reader.origin.context)
      .catch(() => []);
    const sources = distinctDeploys(users.filter(({ noun }) => noun === input.source.noun)).length;
    const reach = { otherFile: samePath(path, file.path) ? undefined : path, sources, noun: input.source.noun };
    return change ? [{ kind: "edit", edit, change, reach }] : [];
  });
  const all = [...(await Promise.all(edits)).flat(), ...onCluster];
  return all.length === 0 && whyNone !== undefined ? [{ kind: "none", why: whyNone }] : all;
}

function manifestEdits({ uri }: OpenFile, checked: Checked, analysis: Analysis, found: Finding): QuickFix[] {
  const changeTo = (fixed: Analysis): TextChange => changeOfDocument(uri, checked, fixed.request.object);
  const combined = (isClash(found) ? found.managers : []).flatMap((manager) =>
    (["remove", "use-live"] as const).flatMap((kind) => fixAll(analysis, manager, kind) ?? []),
  );
  // One edit for several fields repeats the text between them, which may be a Secret's.
  const isSafe = ({ fixed }: CombinedFix): boolean => isSafeAsWritten(checked) || changeTo(fixed).text.trim() === "";
  return [
    ...textFixes(analysis, found).map((edit): QuickFix => ({ kind: "edit", edit, change: changeTo(edit.fixed) })),
    ...combined.filter(isSafe).map((fix): QuickFix => ({ kind: "edit-all", fix, change: changeTo(fix.fixed) })),
  ];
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
