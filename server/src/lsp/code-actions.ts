import { basename } from "node:path";
import { CodeActionKind, type CodeAction, type Range, type WorkspaceEdit } from "vscode-languageserver";
import type { Analysis } from "../check/analysis";
import type { Checked } from "../check/check";
import { fixAll, needsRelease, sourceFixes, textFixes } from "../check/fixes";
import { shifted } from "../check/report";
import { shortName } from "../fields/path";
import { count, listOf, plainText, quoted } from "../fields/wording";
import { isClash, type Finding } from "../findings/finding";
import { profileOf } from "../managers/catalog";
import type { ManifestObject } from "../manifest/document";
import { editBetween } from "../manifest/edits";
import { Lines } from "../manifest/lines";
import { isClientSideEntry } from "../predict/last-applied";
import type { FileEdit } from "../sources/source";
import { rangeOf, shownInOpenFile, uriOf, type Shown } from "./diagnostics";
import { COMMANDS } from "./messages";
import { keyOf, type OpenFile } from "./open-file";
import type { Workspace } from "./workspace";

/** The edit that turns an object's document into that of `fixed`. */
export function documentEdit(uri: string, { entry, input, offset }: Checked, fixed: ManifestObject): WorkspaceEdit {
  const edit = editBetween(entry.document.text, fixed.document.text);
  return {
    changes: {
      [uri]: [{ range: rangeOf({ lines: input.manifest.lines, span: shifted(edit, offset) }), newText: edit.text }],
    },
  };
}

/** Undefined if the file has unsaved changes, since the edit was tried on its saved text. */
export function sourceEdit(workspace: Workspace, { file, before, after }: FileEdit): WorkspaceEdit | undefined {
  const open = [...workspace.files.values()].find(({ path }) => path === file);
  if (open && open.document.getText() !== before) return undefined;
  const edit = editBetween(before, after);
  return {
    changes: {
      [open?.uri ?? uriOf(file)]: [{ range: rangeOf({ lines: new Lines(before), span: edit }), newText: edit.text }],
    },
  };
}

export async function actionsAt(workspace: Workspace, file: OpenFile, range: Range): Promise<CodeAction[]> {
  const touches = ({ diagnostic }: Shown): boolean =>
    diagnostic.range.start.line <= range.end.line && diagnostic.range.end.line >= range.start.line;
  // A large selection is no request to try every fix in it.
  const actions = shownInOpenFile(file)
    .filter(touches)
    .slice(0, 8)
    .map(async (shown): Promise<CodeAction[]> => {
      const { analysis } = shown.item.checked;
      if (!analysis) return [];
      const all = [
        ...(await textActions(workspace, file, shown, analysis)),
        ...clusterActions(workspace, file, shown, analysis),
      ];
      return all.map((action) => ({
        ...action,
        title: plainText(action.title),
        kind: CodeActionKind.QuickFix,
        diagnostics: [shown.diagnostic],
      }));
    });
  const all = (await Promise.all(actions)).flat();
  const isFirst = (action: CodeAction, index: number): boolean =>
    all.findIndex(
      (other) =>
        other.title === action.title &&
        JSON.stringify([other.edit, other.command]) === JSON.stringify([action.edit, action.command]),
    ) === index;
  return all.filter(isFirst).sort((a, b) => Number(b.isPreferred ?? false) - Number(a.isPreferred ?? false));
}

async function textActions(
  workspace: Workspace,
  file: OpenFile,
  { item: { checked }, located }: Shown,
  analysis: Analysis,
): Promise<CodeAction[]> {
  const { finding } = located;
  const { rendering } = checked.input;
  if (!rendering) {
    const forAll = isClash(finding)
      ? finding.managers.flatMap((manager) =>
          (["remove", "use-live"] as const).flatMap((kind) => fixAll(analysis, manager, kind) ?? []),
        )
      : [];
    return [...textFixes(analysis, finding), ...forAll].map(({ title, preferred, fixed }) => ({
      title,
      isPreferred: preferred,
      edit: documentEdit(file.uri, checked, fixed.question.object),
    }));
  }
  const fixes = located.confirmed ? await sourceFixes(analysis, finding, rendering) : [];
  const actions = fixes.map(async ({ title, preferred, edit: change }) => {
    const edit = sourceEdit(workspace, change);
    const users = (await workspace.finder.sourcesOf(change.file, workspace.links.for(file.uri)).catch(() => [])).map(
      (source) => (source.kind === "helm" ? `${source.namespace}/${source.release}` : source.folder),
    );
    const sharers = new Set(users).size;
    const notes = [
      change.file !== file.path && `in ${basename(change.file)}`,
      sharers > 1 && `shared by ${count(sharers, rendering.source.kind === "helm" ? "release" : "overlay")}`,
    ].filter(Boolean);
    return edit
      ? [{ title: notes.length > 0 ? `${title} (${notes.join(", ")})` : title, isPreferred: preferred, edit }]
      : [];
  });
  return (await Promise.all(actions)).flat();
}

/** Remedies that go to the cluster. Each opens a preview, and none that forces is ever preferred. */
function clusterActions(
  workspace: Workspace,
  file: OpenFile,
  { item: { checked }, located: { finding } }: Shown,
  analysis: Analysis,
): CodeAction[] {
  const link = workspace.links.for(file.uri);
  const action = (title: string, command: string, details: object = {}): CodeAction => ({
    title,
    command: { title: plainText(title), command, arguments: [{ uri: file.uri, object: keyOf(checked), ...details }] },
  });
  if (link.destination.kind === "waiting") return [action("Connect", COMMANDS.connect)];
  const { scene, applier, question } = analysis;
  if (!link.live) return [];
  if (finding.code === "unknown")
    return scene || analysis.failure?.kind === "no-schema" ? [action("Confirm with Server", COMMANDS.confirm)] : [];
  if (!scene || !workspace.settings.trusted) return [];

  const name = finding.steps ? shortName(finding.steps) : finding.path;
  const rivals = scene.target.owners.filter(({ manager }) => finding.managers.includes(manager));
  const isChart = question.release !== undefined;
  const retire = (manager: string, title: string): CodeAction =>
    action(title, COMMANDS.retire, { manager, into: applier.manager });
  const offers: readonly (readonly [boolean, () => CodeAction])[] = [
    [
      needsRelease(analysis, finding),
      () => ({
        ...action(`Release ${name}, keeping its value, then remove it from the file…`, COMMANDS.release, {
          field: finding.path,
          thenRemove: true,
        }),
        isPreferred: isAboutAutoscaler(finding, analysis),
      }),
    ],
    [
      finding.code === "removal" && finding.steps !== undefined,
      () => action(`Keep the live value: release ${name}…`, COMMANDS.release, { field: finding.path }),
    ],
    [
      !isChart &&
        applier.mode !== "client-side" &&
        (finding.code === "migration" || (isClash(finding) && rivals.some(isClientSideEntry))),
      () => action(`Migrate from client-side apply to ${quoted(applier.manager)}…`, COMMANDS.migrate),
    ],
    [
      isClash(finding) && rivals.some(({ manager, subresource }) => manager === applier.manager && subresource === ""),
      () => retire(applier.manager, `Unite the Update and Apply entries of ${quoted(applier.manager)}…`),
    ],
    [
      !isChart && isClash(finding),
      () =>
        action(`Take over ${name} from ${listOf(finding.managers.map(quoted))} and apply…`, COMMANDS.takeOver, {
          field: finding.path,
        }),
    ],
  ];
  const retirements =
    finding.code === "survives"
      ? finding.managers.map((manager) =>
          retire(
            manager,
            `Retire ${quoted(manager)} into ${quoted(applier.manager)}, so that the apply deletes ${name}…`,
          ),
        )
      : [];
  return [...offers.flatMap(([applies, make]) => (applies ? [make()] : [])), ...retirements];
}

function isAboutAutoscaler(finding: Finding, { scene }: Analysis): boolean {
  return (
    finding.code === "autoscaled" ||
    (scene?.target.owners.some(
      (owner) => finding.managers.includes(owner.manager) && profileOf(owner).role === "autoscaler",
    ) ??
      false)
  );
}
