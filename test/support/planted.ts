import type { LspClient } from "./lsp-client";
import type { Sandbox } from "./sandbox";

/** A value that tests put where a secret would be. It has only letters, so nothing can tell it by its looks. */
export const PLANTED = "swordfishes";

/** Each appearance of the planted value, plain or in base64, with the text before it. */
export function leaksIn(text: string): string[] {
  return text.match(new RegExp(`.{0,200}(${PLANTED}|${btoa(PLANTED).slice(0, 12)})`, "g")) ?? [];
}

const COMMANDS = [
  "check",
  "check --server",
  "check --server -o json",
  "check --client-side --server -o sarif",
  "check --force-conflicts -o github",
  "diff",
  "blame",
  "snapshot",
  "apply",
];

/** What each command prints for the input, by its arguments. */
export async function everyOutput(box: Sandbox, input: string, more: string[] = []): Promise<Record<string, string>> {
  const runs = [...COMMANDS.map((command) => `${command} ${input}`), ...more].map(async (args) => {
    const { stdout, stderr } = await box.fieldwise(args);
    return [args, stdout + stderr];
  });
  return Object.fromEntries(await Promise.all(runs));
}

/** Opens each file, asks about every key in it and about each of its objects, and returns all that the server sent. */
export async function everyAnswer(lsp: LspClient, files: Record<string, string>): Promise<string> {
  for (const [name, text] of Object.entries(files)) {
    const uri = lsp.uri(name);
    await lsp.open(name, text);
    await lsp.request("fieldwise/confirm", { uri });
    const keys = [...new Set(text.match(/\w+(?=[:=])/g))];
    await Promise.all(keys.flatMap((key) => [lsp.hover(name, key), lsp.actions(name, key)]));
    await Promise.all([lsp.hints(name), lsp.lenses(name), lsp.status(name)]);
    for (const verb of ["diff", "apply"]) await lsp.preview(name, { verb });
    for (const { object } of await lsp.request("fieldwise/objects", { uri })) {
      await lsp.request("fieldwise/managers", { uri, object });
      await lsp.request("fieldwise/liveDocument", { object, from: uri });
      for (const verb of ["release", "extract"]) await lsp.request("fieldwise/choices", { uri, object, verb });
    }
  }
  return lsp.transcript;
}
