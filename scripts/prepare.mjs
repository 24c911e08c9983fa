// Builds after an install, and works round what npm does for `npm install --global` from a git URL:
// it prepares its temporary clone with a global install too, which fetches none of the build's tools
// and leaves a link to that clone where the package is about to be unpacked.
import { execFileSync } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { basename, join } from "node:path";

const { npm_execpath: npm, npm_config_global_prefix: prefix = "", _PACOTE_NO_PREPARE_: isInnerInstall } = process.env;

if (!existsSync("node_modules/esbuild")) {
  const flags = ["--ignore-scripts", "--include=dev", "--global=false", "--location=project", "--prefix=."];
  execFileSync(process.execPath, [npm, "ci", ...flags], { stdio: ["ignore", 2, 2] });
}
await import("./build.mjs");

const installed = join(prefix, process.platform === "win32" ? "" : "lib", "node_modules", "fieldwise");
const linksHere =
  existsSync(installed) && lstatSync(installed).isSymbolicLink() && realpathSync(installed) === realpathSync(".");
if (linksHere && basename(process.cwd()).startsWith("git-clone") && !isInnerInstall) {
  unlinkSync(installed);
  mkdirSync(installed);
}
