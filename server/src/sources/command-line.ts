// Separates a deployer's words on Fieldwise's command line from Fieldwise's own.
import { basename } from "node:path";
import type { Files } from "../system/files";
import { readHelmCommand, takeHelmFlags } from "./helm/flags";
import { readHelmfileCommand, takeHelmfileFlags } from "./helmfile/flags";
import { readKubectlCommand } from "./kubectl/flags";
import type { SourceFlags } from "./registry";

type Words = readonly string[];

/** The programs whose whole command may follow `--`. */
const COMMANDS: Readonly<Record<string, ((words: Words, env: NodeJS.ProcessEnv) => SourceFlags) | undefined>> = {
  helm: readHelmCommand,
  helmfile: readHelmfileCommand,
  kubectl: readKubectlCommand,
};

/** With one of these flags, a deployer's flags may stand among Fieldwise's. */
const SELECTORS = [
  [/^--(helm(=|$)|releases$)/, takeHelmFlags],
  [/^--helmfile(=|$)/, takeHelmfileFlags],
] as const;

/** What the deployer's words say, and the words that are left for Fieldwise. Throws a SourceError. */
export function splitCommandLine(words: Words, env: NodeJS.ProcessEnv, disk: Files): [SourceFlags, own: Words] {
  const end = words.indexOf("--");
  const [program = "", ...given] = end < 0 ? [] : words.slice(end + 1);
  const name = /^(helmfile|helm|kubectl)[\d.v-]*(\.exe)?$/i.exec(basename(program))?.[1]?.toLowerCase() ?? "";
  const read = COMMANDS[name];
  // A folder may have the name of a program.
  if (read && ![program, ...given].every((word) => disk.stat(word)))
    return [{ ...read(given, env), pasted: { [name]: program } }, words.slice(0, end)];
  const [, take] = SELECTORS.find(([flag]) => words.some((word) => flag.test(word))) ?? [];
  return take?.(words, env) ?? [{}, words];
}
