// Bundles the extension, the language server and the command line into dist/.
import { spawnSync } from "node:child_process";
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

// Each of these is a file of its own, loaded only when needed, to keep the command line's start short.
const LIBRARIES = { cel: "@marcbachmann/cel-js", re2: "re2js" };
const SEPARATE = {
  "./proxy-agents": "./proxy-agents.js",
  "../lsp/main": "./server.js",
  [LIBRARIES.cel]: "./cel.js",
  [LIBRARIES.re2]: "./re2.js",
};

const keepSeparate = {
  name: "keep-separate",
  setup(bundler) {
    bundler.onResolve({ filter: /proxy-agents$|lsp\/main$|cel-js$|re2js$/ }, ({ path, kind }) =>
      kind === "dynamic-import" || kind === "require-call" ? { path: SEPARATE[path], external: true } : undefined,
    );
  },
};

// The KubeConfig of @kubernetes/client-node imports the whole library, which takes 130 ms to load. Fieldwise calls
// none of these imports, except that the library asks each way to sign in whether it applies.
const UNUSED_BY_KUBECONFIG =
  /^(\.\/(gen\/index|(azure|exec|gcp|oidc)_auth)\.js|js-yaml|node-fetch|hpagent|socks-proxy-agent|node:child_process)$/;
const IN_THEIR_PLACE = `
  class None { isAuthProvider() { return false; } }
  module.exports = { AzureAuth: None, ExecAuth: None, GoogleCloudPlatformAuth: None, OpenIDConnectAuth: None };`;

const slimKubeConfig = {
  name: "slim-kubeconfig",
  setup(bundler) {
    bundler.onResolve({ filter: UNUSED_BY_KUBECONFIG }, ({ importer }) =>
      /client-node.dist.config\.js$/.test(importer) ? { path: "unused", namespace: "slim" } : undefined,
    );
    bundler.onLoad({ filter: /^unused$/, namespace: "slim" }, () => ({ contents: IN_THEIR_PLACE }));
  },
};

const isDebug = process.argv.includes("--debug");
const common = {
  bundle: true,
  platform: "node",
  format: "cjs",
  target: "node20",
  minify: !isDebug,
  sourcemap: isDebug,
  outdir: "dist",
  external: ["vscode"],
  supported: { "dynamic-import": false },
  plugins: [keepSeparate, slimKubeConfig],
  metafile: true,
  logLevel: "warning",
};

rmSync("dist", { recursive: true, force: true });
const results = await Promise.all([
  build({ ...common, entryPoints: { cli: "server/src/system/launcher.ts" }, banner: { js: "#!/usr/bin/env node" } }),
  // The launcher calls this bundle as a function.
  build({
    ...common,
    entryPoints: { commands: "server/src/cli/main.ts" },
    banner: { js: "(function (require, __dirname) {" },
    footer: { js: "})" },
  }),
  build({
    ...common,
    entryPoints: {
      server: "server/src/lsp/main.ts",
      "proxy-agents": "server/src/cluster/http/proxy-agents.ts",
      ...LIBRARIES,
    },
  }),
  // Libraries in the extension look at the names of classes. Keeping names slows every closure, so the others do without.
  build({ ...common, keepNames: true, entryPoints: { extension: "client/src/extension.ts" } }),
]);
chmodSync("dist/cli.js", 0o755);
spawnSync(process.execPath, ["scripts/save-bytecode.mjs"], { stdio: ["ignore", "ignore", "inherit"] });

// The bundles hold other people's code, whose licences must travel with it.
const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const packages = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
const notices = [...packages].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  return [`${name} ${version} (${license})`, ...files.map((file) => readFileSync(`${folder}/${file}`, "utf8"))].join(
    "\n\n",
  );
});
writeFileSync("dist/third-party-licenses.txt", notices.join(`\n${"-".repeat(80)}\n`));
