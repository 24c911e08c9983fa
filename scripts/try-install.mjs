// Installs the command line from `npm pack` and from this repository's git URL, and runs each from another folder.
import { deepStrictEqual, match, strictEqual } from "node:assert";
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const folder = mkdtempSync(join(tmpdir(), "fieldwise-install-"));
const npm = (cwd, ...args) =>
  execFileSync(process.execPath, [process.env.npm_execpath, ...args], { cwd, encoding: "utf8", stdio: "pipe" });
try {
  cpSync("examples", join(folder, "examples"), { recursive: true });
  const archive = join(folder, npm(".", "pack", "--silent", "--pack-destination", folder).trim());
  for (const [name, source] of Object.entries({ pack: archive, git: `git+${pathToFileURL(process.cwd())}` })) {
    npm(folder, "install", "--global", "--prefix", join(folder, name), source);
    for (const command of ["fieldwise", "kubectl-fieldwise"]) {
      const args = ["check", "examples/web.yaml", "--snapshot", "examples/snapshot.json"];
      const { status, stdout } = spawnSync(join(folder, name, "bin", command), args, { cwd: folder, encoding: "utf8" });
      strictEqual(status, 1);
      match(stdout, /\[conflict\].*\.spec\.replicas/);
    }
    // Some of these are loaded only when they are needed, as for a proxy.
    const installed = readdirSync(join(folder, name, "lib/node_modules/fieldwise/dist"));
    deepStrictEqual(
      installed,
      readdirSync("dist").filter((file) => file !== "extension.js"),
    );
    console.log(`Installed from ${name}: both commands find the example's conflict`);
  }
  npm(".", "run", "package");
  strictEqual(statSync("fieldwise.vsix").size < 2e6, true, "The extension must stay under 2 MB");
} finally {
  rmSync(folder, { recursive: true });
}
