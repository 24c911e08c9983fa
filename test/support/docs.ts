import { readdirSync, readFileSync } from "node:fs";
import { CLI, type Sandbox } from "./sandbox";
import { writeFiles } from "./process";

export const PAGES = [
  "README.md",
  ...readdirSync("docs")
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

export function codeBlocks(page: string, language: string): string[] {
  return Array.from(
    readFileSync(page, "utf8").matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, "gm")),
    ([, code]) => code,
  );
}

/** Each `sh` block of a page, with the `text` block that follows it directly and shows its output. */
export function transcripts(page: string): { commands: string[]; shown?: string }[] {
  return Array.from(
    readFileSync(page, "utf8").matchAll(/^```sh\n([^`]*)\n```(?:\n\n```text\n([^`]*)\n```)?/gm),
    ([, commands, shown]) => ({ commands: commands.split("\n"), shown }),
  );
}

/** Matches output that has these whole lines. An ellipsis stands for any text, or for any lines if it is alone on its line. */
export function excerpt(shown: string): RegExp {
  const escaped = `${shown.trimEnd()}\n`.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return new RegExp(`^${escaped.replace(/^…\n/gm, "(?:.*\n)*?").replaceAll("…", ".*")}`, "m");
}

/** Puts `fieldwise` on the sandbox's PATH, as an install would. */
export function install(box: Sandbox): void {
  writeFiles(box.home, { "bin/fieldwise": `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n` });
  box.env.PATH = `${box.home}/bin:${box.env.PATH}`;
}
