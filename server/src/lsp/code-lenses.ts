import type { CodeLens, Command } from "vscode-languageserver";
import { plainText } from "../base/wording";
import { lensesOf, type LensButton } from "../features/lenses";
import type { OpenFile, WorkspaceState } from "../workspace/state";
import { COMMANDS } from "./messages";
import { toRange } from "./positions";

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
  switch (button.verb) {
    case "connect":
      return { title: "Connect", command: COMMANDS.connect };
    case "apply":
      return { title: "Apply", command: COMMANDS.apply };
    case "show-deploy-command":
      // Apply is refused for such a source, with the command that deploys it.
      return { title: button.title, command: COMMANDS.apply };
    case "explain-read-only":
      return {
        title: "Read-only",
        tooltip: button.why,
        command: COMMANDS.explain,
        arguments: [{ message: button.why }],
      };
    case "diff":
      return { title: "Diff", command: COMMANDS.diff };
  }
}
