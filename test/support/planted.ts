import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { LspClient } from "./lsp-client";
import { temporaryFolder } from "./process";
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
  "plan",
  "plan -o json --context viewer",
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
  const published = everyFormat(box, `plan --force-conflicts ${input}`).then((text) => ["plan --write", text]);
  return Object.fromEntries(await Promise.all([...runs, published]));
}

/** What one run prints as annotations, and then what it writes in each of the other formats for publication. */
export async function everyFormat(box: Sandbox, args: string): Promise<string> {
  const folder = temporaryFolder(box.home);
  const writes = ["markdown", "gitlab", "sarif"].map((format) => `--write ${format}=${join(folder, format)}`);
  const { stdout, stderr } = await box.fieldwise(`${args} -o github ${writes.join(" ")}`);
  const written = readdirSync(folder).map((name) => readFileSync(join(folder, name), "utf8"));
  rmSync(folder, { recursive: true });
  return [stdout, stderr, ...written].join("\n");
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
