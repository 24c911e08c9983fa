// npm run upgrades -- [--runs N] [--seed N] [--helm 3|4] [--only INDEX,...] [--parallel N] [--cli FILE]
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { startControlPlane } from "../support/control-plane";
import { mustRun } from "../support/process";
import { helm3Program, kubernetesPrograms, renderPrograms } from "../support/programs";
import { CLI, Sandbox } from "../support/sandbox";
import type { Tally } from "./tally";
import { describeResult, runUpgrades, type Result } from "./upgrades";

const { values } = parseArgs({
  options: {
    runs: { type: "string", default: "1000" },
    seed: { type: "string", default: "1" },
    helm: { type: "string", default: "4" },
    only: { type: "string" },
    parallel: { type: "string", default: "3" },
    cli: { type: "string", default: process.env.FIELDWISE_CLI ?? CLI },
  },
});
const [runs, seed, helmVersion, parallel] = [values.runs, values.seed, values.helm, values.parallel].map(Number);
const only = values.only?.split(",").map(Number);
if (![runs, seed, parallel, ...(only ?? [])].every(Number.isInteger) || runs < 1 || parallel < 1) {
  console.error(
    "--runs and --parallel take a positive whole number, --seed a whole number, and --only a list of them.",
  );
  process.exit(2);
}
if (helmVersion !== 3 && helmVersion !== 4) {
  console.error("--helm takes 3 or 4.");
  process.exit(2);
}
const indexes = only ?? Array.from({ length: runs }, (_, index) => index);

function onResult(result: Result, { histories, disagreements }: Tally): void {
  if (only || result.disagreements.length > 0) console.log(`${describeResult(result)}\n`);
  if (only?.length === 1) console.log(result.played.check.stdout);
  if (result.counts.includes("unknown, so not compared")) console.log(`History ${result.index} has an unknown verdict`);
  if (histories % 50 === 0) console.log(`${histories} done, ${disagreements} with a disagreement`);
}

process.once("SIGINT", () => process.exit(130)).once("SIGTERM", () => process.exit(143));
const helm = helmVersion === 3 ? await helm3Program() : (await renderPrograms()).helm;
const plane = await startControlPlane(await kubernetesPrograms());
try {
  const box = await Sandbox.create(plane);
  const { gitVersion } = await box.api.must("GET", "/version");
  const version = (await mustRun(helm, ["version", "--short"], { env: box.env })).trim();
  console.log(`Seed ${seed}: ${indexes.length} histories, with Helm ${version} on ${gitVersion}`);
  const start = Date.now();
  const stage = { box, helm, cli: resolve(values.cli) };
  const tally = await runUpgrades(stage, { seed, indexes, helmVersion, parallel, onResult });
  for (const [name, amount] of Object.entries(tally)) {
    const all = name.startsWith("changes") ? tally["changes in read-only plans"] : tally.histories;
    const share = `${((100 * amount) / all).toFixed(1)}%`;
    console.log(`${name.padEnd(36)}${String(amount).padStart(6)}${share.padStart(8)}`);
  }
  console.log(`${((Date.now() - start) / 1000 / tally.histories).toFixed(2)} s for each history`);
  if (tally.disagreements > 0) process.exitCode = 1;
} finally {
  await plane.stop();
}
