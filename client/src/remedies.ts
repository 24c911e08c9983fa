import { window, workspace } from "vscode";
import { COMMANDS, type ManagerSummary } from "../../server/src/lsp/messages";
import { asText, tell, tellInFull, warn } from "./notices";
import type { Server } from "./server";
import { detailsOf, fileTarget, fileTargets, objectTarget, type Argument, type ObjectTarget } from "./targets";
import type { WriteFlow } from "./write-flow";

/** The commands that preview or write. Each asks for what a quick fix would have passed along. */
export function remedyCommands(server: Server, flow: WriteFlow): Record<string, (argument: never) => Promise<unknown>> {
  async function managersOf(target: ObjectTarget): Promise<readonly ManagerSummary[]> {
    const managers = await server.ask("fieldwise/managers", target);
    if (managers.length === 0)
      warn(`No managers are known for ${target.label}: it is not on the cluster, or could not be read.`);
    return managers;
  }

  async function pickManager(target: ObjectTarget, title: string): Promise<string | undefined> {
    const items = (await managersOf(target)).map(({ manager, label, description }) => ({
      manager,
      label: asText(label),
      description: asText(description),
    }));
    return items.length > 0 ? (await window.showQuickPick(items, { title }))?.manager : undefined;
  }

  async function takeOver(argument: Argument<{ field: string }>): Promise<void> {
    const target = fileTarget(argument);
    const refused = target && (await flow.preview([target], { verb: "apply" }));
    if (!target || !refused) return;
    if (refused.kind === "preview") return tell("There is no conflict to take over. Use Apply.");
    const { field } = detailsOf(argument);
    const items = (refused.conflicts ?? []).map(({ force, path, description }) => ({
      force,
      label: asText(path),
      description: asText(description),
      picked: path === field,
    }));
    if (items.length === 0) return warn(refused.message, refused.command);
    const title = "Take over which fields? The apply goes ahead only if every conflict is accepted.";
    const chosen = items.every(({ picked }) => picked)
      ? items
      : await window.showQuickPick(items, { title, canPickMany: true });
    if (chosen?.length) await flow.run([target], { verb: "apply", force: chosen.map(({ force }) => force) });
  }

  async function release(argument: Argument<{ field: string; thenRemove: boolean }>): Promise<void> {
    const target = await objectTarget(server, argument);
    if (!target) return;
    const details = detailsOf(argument);
    const pickField = async (): Promise<string | undefined> => {
      const owned = (await managersOf(target))
        .filter(({ manager }) => manager === target.manager)
        .flatMap(({ fields }) => fields);
      const items = owned.map(({ path, value }) => ({ path, label: asText(path), description: asText(value) }));
      return (
        await window.showQuickPick(items, {
          title: asText(`Which field should "${target.manager}" give up? Its value stays.`),
        })
      )?.path;
    };
    const field = details.field ?? (await pickField());
    if (field !== undefined) await flow.run([target], { verb: "release", field, thenRemove: details.thenRemove });
  }

  async function retire(argument: Argument<{ manager: string; into: string }>): Promise<void> {
    const target = await objectTarget(server, argument);
    const details = detailsOf(argument);
    const manager = target && (details.manager ?? (await pickManager(target, "Retire which manager? Values stay.")));
    if (!target || manager === undefined) return;
    const heirs = [
      {
        label: asText(`"${target.manager}" inherits its fields`),
        detail: "Its next apply deletes those that the file lacks.",
        into: target.manager,
      },
      { label: "Nobody inherits its fields", detail: "They stay, with no owner.", into: undefined },
    ];
    const heir =
      details.into === undefined
        ? await window.showQuickPick(heirs, { title: "What becomes of its fields?" })
        : details;
    if (heir) await flow.run([target], { verb: "retire", manager, into: heir.into });
  }

  async function extract(argument: Argument): Promise<void> {
    const target = await objectTarget(server, argument);
    const manager = target && (await pickManager(target, "Extract what which manager owns?"));
    if (!target || manager === undefined) return;
    const answer = await server.ask("fieldwise/extract", { uri: target.uri, object: target.object, manager });
    if (answer.kind === "refused") return warn(answer.message);
    await window.showTextDocument(await workspace.openTextDocument({ language: "yaml", content: answer.text }));
  }

  async function confirm(argument: Argument): Promise<void> {
    const target = fileTarget(argument);
    if (!target) return;
    const { answer } = await server.askWithProgress("Fieldwise: asking the server", "fieldwise/confirm", target);
    (answer.ok ? tell : warn)(answer.message);
  }

  const apply = async (argument: Argument): Promise<boolean> =>
    flow.run(await fileTargets(argument), { verb: "apply" });
  return {
    [COMMANDS.explain]: ({ message }: { message: string }) => Promise.resolve(tellInFull(message)),
    [COMMANDS.apply]: apply,
    "fieldwise.applyFolder": apply,
    [COMMANDS.diff]: async (argument: Argument) => flow.diff(await fileTargets(argument)),
    [COMMANDS.migrate]: async (argument: Argument) => flow.run(await fileTargets(argument), { verb: "migrate" }),
    [COMMANDS.takeOver]: takeOver,
    [COMMANDS.release]: release,
    [COMMANDS.retire]: retire,
    [COMMANDS.confirm]: confirm,
    "fieldwise.extract": extract,
  };
}
