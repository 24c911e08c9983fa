import { basename, dirname } from "node:path";
import {
  CodeActionKind,
  LSPErrorCodes,
  ResponseError,
  type ClientCapabilities,
  type CodeAction,
  type Range,
  type WorkspaceEdit,
} from "vscode-languageserver";
import { distinctBy, sortedBy } from "../base/groups";
import { count, listOf, plainText, quoted, showValue } from "../base/wording";
import type { CombinedFix, TriedEdit } from "../check/fixes/fixes";
import type { ClusterRemedy } from "../check/fixes/remedies";
import { notesAskingToDeclare } from "../features/declaring";
import { quickFixesAt, type EditReach, type FixSearch, type QuickFix } from "../features/fixes/quick-fixes";
import type { OfferedChange } from "../features/fixes/text-changes";
import { shortName } from "../fields/path";
import type { RetireRemedy } from "../findings/advice/remedy";
import type { Finding } from "../findings/finding";
import { CONFIG_NAME } from "../sources/declaration";
import { keyOf, type CommandTarget } from "../workspace/open-file";
import { outdated } from "./cancellation";
import { toDiagnostic } from "./diagnostics";
import { COMMANDS } from "./messages";
import { fromRange, toVersionedEdit, toWorkspaceEdit } from "./positions";

/** A button that opens a preview in the extension. */
interface Button {
  readonly title: string;
  readonly command: string;
  readonly details?: object;
  readonly isPreferred?: boolean;
}

/** A request for code actions, and what its client can do. */
export interface ActionRequest extends FixSearch {
  readonly range: Range;
  readonly capabilities: ClientCapabilities;
}

/** What an action without its edit carries, so that `codeAction/resolve` can find the same fix again. */
export interface DeferredEdit {
  readonly uri: string;
  readonly version: number;
  readonly range: Range;
  readonly id: string;
}

interface Offer {
  readonly kind: QuickFix["kind"];
  readonly action: CodeAction;
  readonly change: OfferedChange | undefined;
}

export async function provideCodeActions(request: ActionRequest): Promise<CodeAction[]> {
  const { file, range, capabilities, pause } = request;
  const { dataSupport, resolveSupport } = capabilities.textDocument?.codeAction ?? {};
  const resolvesEdits = dataSupport === true && resolveSupport?.properties.includes("edit") === true;
  const actions: CodeAction[] = [];
  for (const { action, change } of await offersFor(request)) {
    if (!change) actions.push(action);
    else if (resolvesEdits && !change.isMade) {
      const data: DeferredEdit = { uri: file.uri, version: file.version, range, id: change.id };
      actions.push({ ...action, data });
    } else {
      await pause();
      const made = change.make();
      if (made) actions.push({ ...action, edit: toWorkspaceEdit(made) });
    }
  }
  const notes = notesAskingToDeclare(request.state, file, fromRange(range));
  if (notes.length > 0) {
    const title = `Declare the sources in ${CONFIG_NAME}…`;
    const command = { title, command: COMMANDS.declareSources };
    actions.push({ title, kind: CodeActionKind.QuickFix, diagnostics: notes.map(toDiagnostic), command });
  }
  return preferredFirst(actions);
}

/** Those that do something about one finding. No edit is worked out for this. */
export async function titlesOfActions(request: ActionRequest): Promise<string[]> {
  const offers = (await offersFor(request)).filter(({ kind }) => kind !== "none" && kind !== "edit-all");
  return [...new Set(preferredFirst(offers.map(({ action }) => action)).map(({ title }) => title))];
}

function preferredFirst(actions: readonly CodeAction[]): CodeAction[] {
  return sortedBy(actions, ({ isPreferred }) => (isPreferred ? 0 : 1));
}

/** The edit of an action that was listed without one. It is refused unless that very fix is still on offer. */
export async function resolveEdit(request: ActionRequest, { version, id }: DeferredEdit): Promise<WorkspaceEdit> {
  const offers = request.file.version === version ? await offersFor(request) : [];
  const change = offers.find((offer) => offer.change?.id === id)?.change;
  if (!change) throw outdated();
  const made = change.make();
  if (!made)
    throw new ResponseError(
      LSPErrorCodes.RequestFailed,
      "This fix cannot be written without changing other fields. Edit the field by hand.",
    );
  // With the version, the client can refuse the edit if a key is typed while this answer is on its way.
  const takesVersion = request.capabilities.workspace?.workspaceEdit?.documentChanges === true;
  return takesVersion ? toVersionedEdit(made, version) : toWorkspaceEdit(made);
}

async function offersFor(request: ActionRequest): Promise<Offer[]> {
  const offers = (await quickFixesAt(request, fromRange(request.range))).flatMap(
    ({ checked, located, diagnostic, fixes }) =>
      fixes.map((fix): Offer => {
        const action = actionOfFix(fix, located.finding, { uri: request.file.uri, object: keyOf(checked) });
        const shown = {
          title: plainText(action.title),
          kind: CodeActionKind.QuickFix,
          diagnostics: [toDiagnostic(diagnostic)],
        };
        return { kind: fix.kind, action: { ...action, ...shown }, change: "change" in fix ? fix.change : undefined };
      }),
  );
  // Several findings may offer one and the same action.
  return distinctBy(offers, ({ action, change }) => JSON.stringify([action.title, change?.id, action.command]));
}

function actionOfFix(fix: QuickFix, found: Finding, target: CommandTarget): CodeAction {
  if (fix.kind === "edit")
    return { title: editTitle(fix.edit) + reachNote(fix.reach), isPreferred: fix.edit.preferred };
  if (fix.kind === "edit-all") return { title: editAllTitle(fix.fix), isPreferred: false };
  if (fix.kind === "none") {
    const title = plainText(`There is no fix, because ${fix.why}`);
    // The menu cuts a long title short, so a click shows all of it.
    return { title, command: { title, command: COMMANDS.explain, arguments: [{ message: title }] } };
  }
  const { title, command, details, isPreferred } = buttonOfFix(fix, found);
  return { title, isPreferred, command: { title: plainText(title), command, arguments: [{ ...target, ...details }] } };
}

function buttonOfFix(
  fix: Extract<QuickFix, { kind: "cluster" | "connect" | "choose-source" }>,
  found: Finding,
): Button {
  if (fix.kind === "cluster") return buttonOf(fix.remedy, found);
  if (fix.kind === "connect") return { title: "Connect", command: COMMANDS.connect };
  const { source } = fix;
  return { title: `Switch to ${source}, for more fixes`, command: COMMANDS.chooseSource, details: { source } };
}

function editTitle({ kind, path, value, deletes }: TriedEdit): string {
  if (kind === "use-live") return `Use the live value of ${shortName(path)}: ${showValue(value, false, 40)}`;
  if (kind === "add") return `Copy ${shortName(path)} from the cluster into the file`;
  return `Remove ${shortName(path)} from the file${deletes ? " (the next apply deletes it)" : ""}`;
}

function editAllTitle({ kind, manager, total, deletes }: CombinedFix): string {
  const removal = `remove the fields${deletes ? " (the next apply deletes them)" : ""}`;
  return `Fix all ${count(total, "conflict")} with ${quoted(manager)}: ${kind === "remove" ? removal : "use the live values"}`;
}

function reachNote(reach: EditReach | undefined): string {
  const notes: string[] = [];
  if (reach?.otherFile !== undefined) notes.push(`in ${nameOfFile(reach.otherFile)}`);
  if (reach && reach.sources > 1) notes.push(`shared by ${count(reach.sources, reach.noun)}`);
  return notes.length > 0 ? ` (${notes.join(", ")})` : "";
}

/** Every overlay and chart has files of the same names, so those go with their folder. */
function nameOfFile(path: string): string {
  const name = basename(path);
  return /^(kustomization|values)\./i.test(name) ? `${basename(dirname(path))}/${name}` : name;
}

function retireTitle({ manager, into, object, movesVersion }: RetireRemedy, field: string): string {
  if (movesVersion) return `Move the entry of ${quoted(manager)} to ${object.apiVersion}…`;
  if (manager === into) return `Unite the Update and Apply entries of ${quoted(manager)}…`;
  if (into === undefined) return `Retire ${quoted(manager)}…`;
  return `Retire ${quoted(manager)} into ${quoted(into)}, so that the apply deletes ${field}…`;
}

function buttonOf(remedy: ClusterRemedy, { path: field, steps }: Finding): Button {
  const name = steps ? shortName(steps) : field;
  switch (remedy.verb) {
    case "confirm":
      return { title: "Confirm with Server", command: COMMANDS.confirm };
    case "release": {
      const { thenRemove, preferred, manager } = remedy;
      const button = { command: COMMANDS.release, details: { field, manager, ...(thenRemove && { thenRemove }) } };
      if (!thenRemove) return { ...button, title: `Keep the live value: release ${name}…` };
      return {
        ...button,
        title: `Release ${name}, keeping its value, then remove it from the file…`,
        isPreferred: preferred,
      };
    }
    case "migrate":
      return { title: `Migrate from client-side apply to ${quoted(remedy.into)}…`, command: COMMANDS.migrate };
    case "retire": {
      const { manager, into } = remedy;
      return { title: retireTitle(remedy, name), command: COMMANDS.retire, details: { manager, into } };
    }
    case "take-over": {
      const title = `Take over ${name} from ${listOf(remedy.from.map(quoted))} and apply…`;
      return { title, command: COMMANDS.takeOver, details: { field } };
    }
  }
}
