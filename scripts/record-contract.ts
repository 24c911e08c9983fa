// Records the contract of a release from its built checkout: node scripts/run.mjs scripts/record-contract.ts CHECKOUT
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { commandLineOf } from "../test/support/contract/command-line";
import { CONTRACT_FILE, type Contract } from "../test/support/contract/contract";
import { extensionFacts } from "../test/support/contract/extension";
import { languageServerFacts } from "../test/support/contract/language-server";
import { reportFacts } from "../test/support/contract/reports";
import { startControlPlane } from "../test/support/control-plane";
import { kubernetesPrograms, renderPrograms } from "../test/support/programs";
import { Sandbox } from "../test/support/sandbox";

if (!process.argv[2]) throw new Error("Name the folder of a built checkout of the release.");
const checkout = resolve(process.argv[2]);
const cli = join(checkout, "dist/cli.js");
const distinct = (facts: string[]) => [...new Set(facts)].sort();

const plane = await startControlPlane(await kubernetesPrograms());
try {
  const render = await renderPrograms();
  const contract: Contract = {
    commands: await commandLineOf(cli),
    extension: distinct(extensionFacts(checkout)),
    reports: distinct(await reportFacts(cli, await Sandbox.create(plane, render))),
    languageServer: distinct(await languageServerFacts(cli, await Sandbox.create(plane, render))),
  };
  const declared = readFileSync(join(checkout, "server/src/lsp/messages.ts"), "utf8").match(/fieldwise\/\w+/g) ?? [];
  const unseen = declared.filter((method) => !contract.languageServer.some((fact) => fact.startsWith(`${method} is`)));
  const failed = contract.languageServer.filter((fact) => fact.includes(".error is"));
  if (unseen.length + failed.length > 0) {
    throw new Error(`Make test/support/contract/language-server.ts cover: ${[...unseen, ...failed].join(", ")}`);
  }
  // Each flag stays on one line.
  const text = JSON.stringify(contract, null, 2).replace(/(?<="-[\w-]+": )\[[^\]]*\]/g, (list) =>
    JSON.stringify(JSON.parse(list)),
  );
  writeFileSync(CONTRACT_FILE, `${text}\n`);
} finally {
  await plane.stop();
}
