import { window, type QuickPickItem } from "vscode";
import type { Choice, Choices, Requests } from "../../../server/src/lsp/messages";
import { asText, showRefusal } from "../notices";
import type { Server } from "../server";

/** What the server says will work. Undefined if nothing will, which the user is then told. */
export async function choicesFor(
  server: Server,
  request: Requests["fieldwise/choices"][0],
): Promise<Choices | undefined> {
  const answer = await server.askUnlessCancelled("Fieldwise", "fieldwise/choices", request);
  if (answer?.kind !== "refused") return answer;
  showRefusal(answer, server.log);
  return undefined;
}

/** A row of a picker, whose texts may come from a file or the cluster. */
export function itemOf<Item extends QuickPickItem>(choice: Item): Item {
  const { label, description, detail } = choice;
  const escaped = { description: description && asText(description), detail: detail && asText(detail) };
  return { ...choice, ...escaped, label: asText(label) };
}

export async function pick(choices: Choices | undefined, title: string): Promise<Choice | undefined> {
  return choices && window.showQuickPick(choices.items.map(itemOf), { title: asText(title), matchOnDetail: true });
}

/** A picker that opens on the item in use, so that Enter changes nothing. */
export function pickAgain<Item extends QuickPickItem>(
  items: readonly Item[],
  inUse: Item | undefined,
  title: string,
): Promise<Item | undefined> {
  const picker = Object.assign(window.createQuickPick<Item>(), { title, items });
  if (inUse) picker.activeItems = [inUse];
  return new Promise<Item | undefined>((resolve) => {
    picker.onDidAccept(() => resolve(picker.selectedItems[0]));
    picker.onDidHide(() => resolve(undefined));
    picker.show();
  }).finally(() => picker.dispose());
}

/** Resolves to whether the user ticked every item. With fewer ticks the picker stays open, and says how many are missing. */
export function tickAll(items: readonly QuickPickItem[], title: string): Promise<boolean> {
  const picker = Object.assign(window.createQuickPick(), { title, items, canSelectMany: true });
  picker.selectedItems = items.filter(({ picked }) => picked);
  return new Promise<boolean>((resolve) => {
    picker.onDidAccept(() => {
      const missing = items.length - picker.selectedItems.length;
      if (missing > 0) picker.title = `Select ${missing} more, or press Escape and fix them in the file first.`;
      else resolve(true);
    });
    picker.onDidHide(() => resolve(false));
    picker.show();
  }).finally(() => picker.dispose());
}
