// npm run syncs -- [--runs N] [--seed N] [--only INDEX,...] [--parallel N] [--keep FOLDER]
import { parseArgs } from "node:util";
import { writeFiles } from "../support/process";
import { describeResult, runSyncs, type Result } from "./syncs";

const { values } = parseArgs({
  options: {
    runs: { type: "string", default: "300" },
    seed: { type: "string", default: "1" },
    only: { type: "string" },
    parallel: { type: "string", default: "6" },
    keep: { type: "string" },
  },
});
const [runs, seed, parallel] = [values.runs, values.seed, values.parallel].map(Number);
const indexes = values.only?.split(",").map(Number) ?? Array.from({ length: runs }, (_, index) => index);
if (![runs, seed, parallel, ...indexes].every(Number.isInteger) || runs < 1 || parallel < 1) {
  console.error(
    "--runs and --parallel take a positive whole number, --seed a whole number, and --only a list of them.",
  );
  process.exit(2);
}

let done = 0;
function onResult(result: Result): void {
  if (++done % 25 === 0) console.log(`${done} done`);
  const isCompared = !result.counts.some((count) => count.endsWith("not compared"));
  if (result.disagreements.length === 0 && isCompared) return;
  const reasons = result.played?.report.unchecked.map(({ reason }: any) => `\n  Not checked: ${reason}`) ?? [];
  console.log(`${describeResult(result)}${reasons.join("")}\n`);
  if (values.keep) writeFiles(values.keep, { [`${result.history.index}.json`]: JSON.stringify(result, null, 2) });
}

process.once("SIGINT", () => process.exit(130)).once("SIGTERM", () => process.exit(143));
const results = await runSyncs(seed, indexes, parallel, onResult);
const counts = results.flatMap((result) => [
  ...result.counts,
  ...(result.disagreements.length > 0 ? ["with a disagreement"] : []),
]);
for (const name of [...new Set(counts)].sort())
  console.log(`${name.padEnd(44)}${String(counts.filter((one) => one === name).length).padStart(6)}`);
process.exit(counts.includes("with a disagreement") ? 1 : 0);
