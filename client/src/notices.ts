import { commands, env, window, type OutputChannel } from "vscode";
import type { Refused } from "../../server/src/lsp/messages";

/** A notice with no button is cut off after one line, which holds about this many characters. */
const ONE_LINE = 50;

/** What each button of a notice does, by its title. */
export type Buttons = Readonly<Record<string, () => unknown>>;

/** VS Code turns `[label](target)` in a notification into a link, and `$(name)` in a label into an icon. */
export function asText(text: string): string {
  return text.replaceAll("](", "] (").replaceAll("$(", "$ (");
}

export function tell(message: string, buttons: Buttons = {}): void {
  void window.showInformationMessage(asText(message), ...titlesOf(message, buttons)).then(runnerOf(buttons));
}

export function warn(message: string, buttons: Buttons = {}): void {
  void window.showWarningMessage(asText(message), ...titlesOf(message, buttons)).then(runnerOf(buttons));
}

/** Gives the first cause, and leads to the other reasons and to the command that it advises. */
export function showRefusal({ message, command, reasons = [], isInProblems }: Refused, log: OutputChannel): void {
  const showInLog = (): void => {
    for (const reason of reasons) log.appendLine(reason);
    log.show(true);
  };
  warn(message, {
    ...(isInProblems ? { "Show Problems": showProblems } : reasons.length > 1 && { "Show All": showInLog }),
    ...(command !== undefined && { "Copy Command": () => env.clipboard.writeText(command) }),
  });
}

export function showProblems(): Thenable<unknown> {
  return commands.executeCommand("workbench.panel.markers.view.focus");
}

function titlesOf(message: string, buttons: Buttons): string[] {
  const titles = Object.keys(buttons);
  return titles.length === 0 && message.length > ONE_LINE ? ["OK"] : titles;
}

function runnerOf(buttons: Buttons): (title: string | undefined) => unknown {
  return (title) => buttons[title ?? ""]?.();
}
