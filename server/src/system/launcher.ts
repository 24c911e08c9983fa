// Starts the command line from the bytecode that the build made, since compiling it takes a quarter of a short check.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { Script } from "node:vm";
import { tried } from "../base/errors";

type Program = (require: NodeJS.Require, folder: string) => void;

const filename = join(__dirname, "commands.js");
// Bytecode suits only the Node that made it. Any other finds no file, and compiles the source as usual.
const bytecode = join(__dirname, `commands-${process.version}-${process.platform}-${process.arch}.bytecode`);
const cachedData = tried(() => readFileSync(bytecode));
const script = new Script(readFileSync(filename, "utf8"), { filename, cachedData });
(script.runInThisContext() as Program)(createRequire(filename), __dirname);
