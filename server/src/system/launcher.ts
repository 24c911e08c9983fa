// Starts the command line from the bytecode that the build made, since compiling it takes a quarter of a short check.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { Script } from "node:vm";

type Program = (require: NodeJS.Require, folder: string) => void;

/** Bytecode suits only the Node that made it. Any other finds no file, and compiles the source as usual. */
function bytecodeIfAny(): Buffer | undefined {
  try {
    return readFileSync(join(__dirname, `commands-${process.version}-${process.platform}-${process.arch}.bytecode`));
  } catch {
    return undefined;
  }
}

const filename = join(__dirname, "commands.js");
const script = new Script(readFileSync(filename, "utf8"), { filename, cachedData: bytecodeIfAny() });
(script.runInThisContext() as Program)(createRequire(filename), __dirname);
