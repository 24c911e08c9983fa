import { stripVTControlCharacters } from "node:util";
import { causeOf } from "../../base/errors";
import { writeText } from "../../system/replace-file";
import type { Flags } from "../flags";
import { complaintsOf, exitCodeOf, leftOutText } from "../formats/closing";
import { DRAW } from "../formats/registry";
import { review, type Review } from "../review";
import { complain, print } from "../terminal";

export async function checkCommand(paths: readonly string[], flags: Flags): Promise<number> {
  return deliver(await review("check", paths, flags));
}

export async function planCommand(paths: readonly string[], flags: Flags): Promise<number> {
  return deliver(await review("plan", paths, flags));
}

function deliver(done: Review): number {
  const { results, inputs, flags } = done;
  const { output = "text", write = [] } = flags;
  print(DRAW[output](done));
  const isLog = output === "text" || output === "github";
  if (!isLog) leftOutText(results, inputs).forEach(complain);
  if (output === "sarif" || output === "gitlab" || results.length === 0) inputs.remarks.forEach(complain);
  complaintsOf(results, inputs).forEach(complain);
  const exitCode = exitCodeOf(results, inputs);
  const failures = write.flatMap(({ format, file }) => {
    const lines = DRAW[format](done).map((line) => `${stripVTControlCharacters(line)}\n`);
    try {
      writeText(file, lines.join(""));
      return [];
    } catch (error) {
      return `The ${format} report could not be written to ${file} (${causeOf(error)}). Give --write another file.`;
    }
  });
  failures.forEach(complain);
  return failures.length > 0 && exitCode === 0 ? 2 : exitCode;
}
