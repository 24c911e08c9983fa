import { readFileSync } from "node:fs";
import { CLI, type Sandbox } from "./sandbox";
import { writeFiles } from "./process";

export function codeBlocks(page: string, language: string): string[] {
  return Array.from(
    readFileSync(page, "utf8").matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, "gm")),
    ([, code]) => code,
  );
}

/** Puts `fieldwise` on the sandbox's PATH, as an install would. */
export function install(box: Sandbox): void {
  writeFiles(box.home, { "bin/fieldwise": `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n` });
  box.env.PATH = `${box.home}/bin:${box.env.PATH}`;
}
