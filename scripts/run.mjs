// Runs a TypeScript file, which Node 20 cannot do by itself: node scripts/run.mjs FILE [ARGUMENT]...
import { basename, dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";

const [entry] = process.argv.splice(2, 1);
const outfile = resolve(".test-build", `${basename(dirname(entry))}-${basename(entry, ".ts")}.mjs`);
await build({
  entryPoints: [entry],
  outfile,
  bundle: true,
  platform: "node",
  format: "esm",
  packages: "external",
  sourcemap: "inline",
  // The product is built as CommonJS. It loads some libraries late, and finds its docs through its folder.
  banner: { js: 'const require = (await import("node:module")).createRequire(import.meta.url);' },
  define: { __dirname: JSON.stringify(dirname(outfile)) },
});
process.setSourceMapsEnabled(true);
await import(pathToFileURL(outfile).href);
