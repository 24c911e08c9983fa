import { resolve } from "node:path";
import tab from "@bomb.sh/tab/commander";
import type { Command } from "commander";
import { tried } from "../base/errors";
import { DISK, isFolder } from "../system/files";

/** Adds the command `complete`. Its scripts switch off the shell's own completion of paths, so those are offered here. */
export function addCompletion(program: Command, typed: string): void {
  const root = tab(program);
  const offerPaths = (offer: (value: string, description: string) => void): void => {
    for (const path of pathsStartingWith(typed)) offer(path, "");
  };
  for (const command of [program, ...program.commands]) {
    const completed = root.commands.get(command.name()) ?? root;
    if (/input/i.test(command.usage()))
      for (const argument of completed.arguments.values()) argument.handler = offerPaths;
    for (const option of command.options.filter(({ flags }) => /<(file|folder|chart|input)>/.test(flags))) {
      const known = completed.options.get(option.name());
      if (known) known.handler = offerPaths;
    }
  }
}

function pathsStartingWith(typed: string): string[] {
  const folder = /^.*[/\\]/.exec(typed)?.[0] ?? "";
  const paths = (tried(() => DISK.list(resolve(folder))) ?? [])
    .map(({ name }) => folder + name)
    .filter((path) => path.startsWith(typed) && (typed !== folder || !path.startsWith(`${folder}.`)))
    .map((path) => (isFolder(DISK, resolve(path)) ? `${path}/` : path));
  const [only, ...others] = paths;
  // After a single answer the shell adds a space, which would end the path at this folder.
  return only?.endsWith("/") && others.length === 0 ? [only, ...pathsStartingWith(only)] : paths;
}
