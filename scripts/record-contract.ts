// Records what the user docs of a built release promise: node scripts/run.mjs scripts/record-contract.ts CHECKOUT
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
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

const pages = readdirSync(join(checkout, "docs")).filter(
  (name) => name.endsWith(".md") && !/^(architecture|testing)/.test(name),
);
const docs = ["README.md", ...pages.map((name) => `docs/${name}`)]
  .map((page) => readFileSync(join(checkout, page), "utf8"))
  .join("\n");
const isDocumented = (name: string, flags = "") => new RegExp(`(?<![\\w-])${name}(?![\\w-])`, flags).test(docs);
const documentedFlags = (flags: object) =>
  Object.fromEntries(Object.entries(flags).filter(([flag]) => isDocumented(flag)));
/** The docs list every program and setting, but name only some commands. */
const isPromised = (fact: string) => !fact.startsWith("command") || isDocumented(fact.split('"')[1], "i");

const plane = await startControlPlane(await kubernetesPrograms());
try {
  const render = await renderPrograms();
  const contract: Contract = {
    commands: Object.fromEntries(
      Object.entries(await commandLineOf(cli)).map(([name, flags]) => [name, documentedFlags(flags)]),
    ),
    extension: distinct(extensionFacts(checkout).filter(isPromised)),
    reports: distinct(await reportFacts(cli, await Sandbox.create(plane, render))),
    languageServer: distinct(await languageServerFacts(cli, await Sandbox.create(plane, render))),
  };
  // Each flag stays on one line.
  const text = JSON.stringify(contract, null, 2).replace(/(?<="-[\w-]+": )\[[^\]]*\]/g, (list) =>
    JSON.stringify(JSON.parse(list)),
  );
  writeFileSync(CONTRACT_FILE, `${text}\n`);
} finally {
  await plane.stop();
}
