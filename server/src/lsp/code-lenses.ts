import type { CodeLens, Command } from "vscode-languageserver";
import { plainText } from "../base/wording";
import { lensesOf, type LensButton } from "../features/lenses";
import type { OpenFile } from "../workspace/open-file";
import type { WorkspaceState } from "../workspace/state";
import { COMMANDS } from "./messages";
import { toRange } from "./positions";

const TITLES = { connect: "Connect", apply: "Apply", diff: "Diff" };

export function provideCodeLenses(state: WorkspaceState, file: OpenFile, now: number): CodeLens[] {
  return lensesOf(state, file, now).flatMap(({ position, target, about, buttons, summary, tooltip }) => {
    const title = asLabel(summary);
    const onSummary = {
      title,
      tooltip: tooltip && asLabel(tooltip),
      command: about === "source" ? COMMANDS.chooseSource : COMMANDS.predictAs,
    };
    const range = toRange({ start: position, end: position });
    return [...buttons.map(commandOf), onSummary].map((command) => ({
      range,
      command: { arguments: [target], ...command },
    }));
  });
}

/** An editor draws `$(name)` as an icon. */
function asLabel(text: string): string {
  return plainText(text).replaceAll("$(", "$ (");
}

function commandOf(button: LensButton): Command {
  if (button.verb === "explain-read-only")
    return { title: "Read-only", tooltip: button.why, command: COMMANDS.explain, arguments: [{ message: button.why }] };
  // Apply is refused for such a source, with the command that deploys it.
  if (button.verb === "show-deploy-command") return { title: button.title, command: COMMANDS.apply };
  return { title: TITLES[button.verb], command: COMMANDS[button.verb] };
}
