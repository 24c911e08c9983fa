import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { temporaryFolder, writeFiles } from "./process";
import { onPath } from "./programs";
import type { Sandbox } from "./sandbox";

/** Counts the runs of some programs with one of some arguments. The result gives the number since it was last called. */
export function countRuns(box: Sandbox, commands: Record<string, string[]>): () => number {
  const folder = temporaryFolder(box.home);
  const log = join(folder, "runs");
  writeFileSync(log, "");
  for (const [program, words] of Object.entries(commands)) {
    const real = onPath(program, box.env.PATH!.split(delimiter));
    const patterns = words.map((word) => `*" ${word} "*`).join("|");
    writeFiles(folder, {
      [program]: `#!/bin/sh\ncase " $* " in ${patterns}) printf x >>"${log}" ;; esac\nexec "${real}" "$@"\n`,
    });
  }
  box.env.PATH = [folder, box.env.PATH].join(delimiter);
  return () => {
    const { length } = readFileSync(log);
    writeFileSync(log, "");
    return length;
  };
}
