import { mustRun } from "../process";

/** For each command, each spelling of each flag, with the values to try. A switch has none. */
export type CommandLine = Record<string, Record<string, string[]>>;

/** Reads the commands and flags from the help of a built program. */
export async function commandLineOf(cli: string): Promise<CommandLine> {
  const help = (...command: string[]) => mustRun(process.execPath, [cli, ...command, "--help"]);
  const listing = (await help()).split("Commands:\n")[1].split("\n\n")[0];
  const names = Array.from(listing.matchAll(/^ {2}([a-z]+)/gm), ([, name]) => name);
  const commands: CommandLine = {};
  // `lsp` takes only --stdio, with which the test of the language server starts it.
  for (const name of names.filter((name) => !["help", "lsp", "complete"].includes(name))) {
    commands[name] = flagsIn(await help(name));
  }
  return commands;
}

function flagsIn(help: string): Record<string, string[]> {
  const flags: Record<string, string[]> = {};
  for (const entry of help.split(/^ {2}(?=-)/m).slice(1)) {
    const [, short, long, argument] = /^(?:(-\w), )?(--[\w-]+)( <)?/.exec(entry)!;
    const choices = /\(choices:\s([^)]*?)(?:,\sdefault:|\))/.exec(entry.replace(/\s+/g, " "))?.[1];
    const values = argument ? JSON.parse(`[${choices ?? '"5s"'}]`) : [];
    for (const spelling of short ? [short, long] : [long]) flags[spelling] = values;
  }
  return flags;
}
