import { commands, Uri, type Diagnostic, type Disposable } from "vscode";

const COMMAND = "fieldwise.showFindingHelp";

/** VS Code would open the server's link as Markdown source, at its first line. The preview goes to the section. */
export function linkToPreview(diagnostic: Diagnostic): Diagnostic {
  if (typeof diagnostic.code !== "object") return diagnostic;
  const { value } = diagnostic.code;
  // The language client keeps data of its own on the diagnostic, so this changes it in place.
  diagnostic.code = { value, target: Uri.from({ scheme: "command", path: COMMAND, query: JSON.stringify([value]) }) };
  return diagnostic;
}

/** Problems and the hover both show a whole message. The rest of it follows in Fieldwise's own hover, where there is one. */
export function withoutDetails(diagnostic: Diagnostic, { scheme, path }: Uri): Diagnostic {
  if (scheme === "untitled" || /\.(ya?ml|json)$/i.test(path))
    diagnostic.message = diagnostic.message.replace(/\n.*/s, "");
  return diagnostic;
}

export function registerFindingHelp(extension: Uri): Disposable {
  const page = Uri.joinPath(extension, "docs", "findings.md");
  return commands.registerCommand(COMMAND, (code: string) =>
    commands.executeCommand("markdown.showPreviewToSide", page.with({ fragment: code })),
  );
}
