// npm run writes -- [--runs N] [--seed N] [--no-shrink] [--reasons]
import { parseArgs } from "node:util";
import { startControlPlane } from "../support/control-plane";
import { kubernetesPrograms } from "../support/programs";
import { Sandbox } from "../support/sandbox";
import { runWrites } from "./writes";

const { values } = parseArgs({
  options: {
    runs: { type: "string", default: "1000" },
    seed: { type: "string", default: "1" },
    "no-shrink": { type: "boolean", default: false },
    reasons: { type: "boolean", default: false },
  },
});
const [runs, seed] = [values.runs, values.seed].map(Number);
if (!Number.isInteger(runs) || runs < 1 || !Number.isInteger(seed)) {
  console.error("--runs takes a positive whole number, and --seed a whole number.");
  process.exit(2);
}
process.once("SIGINT", () => process.exit(130)).once("SIGTERM", () => process.exit(143));
const plane = await startControlPlane(await kubernetesPrograms());
try {
  const box = await Sandbox.create(plane);
  const { gitVersion } = await box.api.must("GET", "/version");
  console.log(`Seed ${seed}: ${runs} histories, on ${gitVersion}`);
  const { histories, ...tally } = await runWrites(box, {
    seed,
    runs,
    shrink: !values["no-shrink"],
    onHistory: (done) => done % 100 === 0 && console.log(`${done} done`),
    onOutcome: (outcome, reason) => values.reasons && reason && console.log(`${outcome}: ${reason}`),
  });
  for (const [name, amount] of Object.entries(tally)) console.log(`${name.padEnd(32)}${String(amount).padStart(6)}`);
  console.log(`${histories} histories, no failure`);
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 1;
} finally {
  await plane.stop();
}
