import { env, window } from "vscode";

/** VS Code turns `[label](target)` in a notification into a link, and `$(name)` in a label into an icon. */
export function asText(text: string): string {
  return text.replaceAll("](", "] (").replaceAll("$(", "$ (");
}

export function tell(message: string): void {
  void window.showInformationMessage(asText(message));
}

/** A notice with no button is cut off after one line. */
export function tellInFull(message: string): void {
  void window.showInformationMessage(asText(message), "OK");
}

/** With a command line, the notice offers to copy it. */
export function warn(message: string, command?: string): void {
  void window.showWarningMessage(asText(message), ...(command === undefined ? [] : ["Copy Command"])).then((choice) => {
    if (choice && command !== undefined) void env.clipboard.writeText(command);
  });
}
