// Runs one check from the built bundle, and saves the bytecode that V8 compiled for it. server/src/system/launcher.ts loads it.
// Bytecode for the whole bundle would be three times as large, and most of it would go unused.
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, resolve } from "node:path";
import { Script } from "node:vm";

const filename = resolve("dist/commands.js");
const commands = new Script(readFileSync(filename, "utf8"), { filename });
const { version, platform, arch } = process;
process.on("exit", () =>
  writeFileSync(`dist/commands-${version}-${platform}-${arch}.bytecode`, commands.createCachedData()),
);
process.argv.push("check", "examples/web.yaml", "--snapshot", "examples/snapshot.json");
commands.runInThisContext()(createRequire(filename), dirname(filename));
