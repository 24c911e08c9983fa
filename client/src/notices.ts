import { env, window } from "vscode";

/** VS Code turns `[label](target)` in a notification into a link, and `$(name)` in a label into an icon. */
export function asText(text: string): string {
  return text.replaceAll("](", "] (").replaceAll("$(", "$ (");
}

export function tell(message: string): void {
  void window.showInformationMessage(asText(message));
}

/** A message that ends in a command line offers to copy it. */
export function warn(message: string): void {
  const command = /(?:run|with): ((?:helm|fieldwise) .*)$/.exec(message)?.[1];
  void window.showWarningMessage(asText(message), ...(command === undefined ? [] : ["Copy Command"])).then((choice) => {
    if (choice && command !== undefined) void env.clipboard.writeText(command);
  });
}
