import { window, workspace, type QuickPickItem, type Uri } from "vscode";
import { COMMANDS, type NamedFix } from "../../../server/src/lsp/messages";
import { asText, showRefusal, tell, warn } from "../notices";
import type { Server } from "../server";
import { showLiveObject } from "../views/live-object";
import { applyFolder } from "./apply-folder";
import { choicesFor, itemOf, pick, tickAll } from "./pickers";
import { runFix } from "./run-fix";
import { detailsOf, type Argument, type Targets } from "./targets";
import type { WriteFlow } from "./write-flow";

/** The commands that show, preview or write an object. Each asks for what a quick fix would have passed along. */
export function remedyCommands(
  server: Server,
  targets: Targets,
  flow: WriteFlow,
): Record<string, (argument: never) => Promise<unknown>> {
  async function takeOver(argument: Argument<{ field: string }>): Promise<void> {
    const target = targets.file(argument);
    const refused = target && (await flow.preview([target], { verb: "apply" }));
    if (!target || !refused) return;
    if (refused.kind === "preview") return tell("There is no conflict to take over. Use Apply.");
    const { conflicts = [], reasons = [] } = refused;
    const force = conflicts.map((conflict) => conflict.force);
    if (conflicts.length === 0) return showRefusal(refused, server.log);
    const { field } = detailsOf(argument);
    const items = conflicts.map((conflict) =>
      itemOf({ ...conflict, detail: conflict.path, picked: conflict.path === field }),
    );
    // If the refusal has a reason other than a conflict, no choice would help. The forced preview reports that reason.
    const needsNoTicks = items.every(({ picked }) => picked) || reasons.length > conflicts.length;
    if (needsNoTicks || (await tickAll(items, "The apply must take over all of these fields. Select each to accept.")))
      await flow.run([target], { verb: "apply", force });
  }

  async function release(argument: Argument<{ field: string; manager: string; thenRemove: boolean }>): Promise<void> {
    const target = await targets.object(argument);
    if (!target) return;
    const { field: given, manager, thenRemove } = detailsOf(argument);
    const title = `Which field should "${target.manager}" give up? Its value stays.`;
    const field = given ?? (await pick(await choicesFor(server, { ...target, verb: "release" }), title))?.value;
    if (field !== undefined) await flow.run([target], { verb: "release", field, manager, thenRemove });
  }

  async function retire(argument: Argument<{ manager: string; into: string }>): Promise<void> {
    const target = await targets.object(argument);
    if (!target) return;
    const { manager, into } = detailsOf(argument);
    if (manager !== undefined) {
      await flow.run([target], { verb: "retire", manager, into });
      return;
    }
    const title = "Which manager should be retired? Its values stay.";
    const picked = await pick(await choicesFor(server, { ...target, verb: "retire" }), title);
    const heir =
      picked &&
      (await window.showQuickPick((picked.heirs ?? []).map(heirItem), { title: "Who should own its fields?" }));
    if (picked && heir) await flow.run([target], { verb: "retire", manager: picked.value, into: heir.into });
  }

  async function extract(argument: Argument): Promise<void> {
    const target = await targets.object(argument);
    const title = "Whose fields should be extracted as a manifest?";
    const picked = target && (await pick(await choicesFor(server, { ...target, verb: "extract" }), title));
    if (!target || !picked) return;
    const answer = await server.ask("fieldwise/extract", { ...target, manager: picked.value });
    if (answer.kind === "refused") return showRefusal(answer, server.log);
    await window.showTextDocument(await workspace.openTextDocument({ language: "yaml", content: answer.text }));
  }

  async function confirm(argument: Argument): Promise<void> {
    const target = targets.file(argument);
    const answer =
      target && (await server.askUnlessCancelled("Fieldwise: asking the server", "fieldwise/confirm", target));
    if (answer) (answer.ok ? tell : warn)(answer.message);
  }

  async function showLive(argument: Argument): Promise<void> {
    const target = await targets.object(argument);
    if (target) await showLiveObject({ ...target, object: target.liveObject }, target.uri);
  }

  return {
    [COMMANDS.explain]: ({ message }: { message: string }) => Promise.resolve(tell(message)),
    [COMMANDS.runFix]: (fix: NamedFix) => runFix(server, fix),
    [COMMANDS.apply]: async (argument: Argument) => flow.run(await targets.files(argument), { verb: "apply" }),
    "fieldwise.applyFolder": (folder: Uri) => applyFolder(server, targets, flow, folder),
    "fieldwise.undo": () => flow.run([], { verb: "undo" }),
    [COMMANDS.diff]: async (argument: Argument) => flow.diff(await targets.files(argument)),
    [COMMANDS.migrate]: async (argument: Argument) => flow.run(await targets.files(argument), { verb: "migrate" }),
    [COMMANDS.takeOver]: takeOver,
    [COMMANDS.release]: release,
    [COMMANDS.retire]: retire,
    [COMMANDS.confirm]: confirm,
    "fieldwise.extract": extract,
    "fieldwise.showLiveObject": showLive,
  };
}

function heirItem(heir: string | null): QuickPickItem & { readonly into: string | undefined } {
  if (heir === null)
    return { label: "Nobody inherits its fields", detail: "They stay, with no owner.", into: undefined };
  const detail = "Its next apply deletes any that are not in the file.";
  return { label: asText(`"${heir}" inherits its fields`), detail, into: heir };
}
