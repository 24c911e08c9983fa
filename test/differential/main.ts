// npm run differential -- [--runs N] [--seed N] [--crds N] [--client-side]
import { parseArgs } from "node:util";
import { startControlPlane } from "../support/control-plane";
import { kubernetesPrograms } from "../support/programs";
import { Sandbox } from "../support/sandbox";
import { BUILT_IN_KINDS } from "./built-in-kinds";
import { runDifferential } from "./differential";

const { values } = parseArgs({
  options: {
    runs: { type: "string", default: "10000" },
    seed: { type: "string", default: "1" },
    crds: { type: "string", default: "24" },
    "client-side": { type: "boolean", default: false },
  },
});
const [runs, seed, crds] = [values.runs, values.seed, values.crds].map(Number);
process.once("SIGINT", () => process.exit(130)).once("SIGTERM", () => process.exit(143));
const plane = await startControlPlane(await kubernetesPrograms());
try {
  const box = await Sandbox.create(plane);
  const { gitVersion } = await box.api.must("GET", "/version");
  console.log(
    `Seed ${seed}: ${runs} scenarios over ${BUILT_IN_KINDS.length} built-in kinds and ${crds} generated CRDs, on ${gitVersion}`,
  );
  const onScenario = ({ total }: { total: number }) => total % 1000 === 0 && console.log(`${total} done`);
  const onDisagreement = (description: string) => console.log(`Shrinking this disagreement:\n${description}`);
  const {
    total,
    plans,
    changes,
    "changes not known": notKnown,
    ...tally
  } = await runDifferential(box, {
    seed,
    runs,
    crds,
    onlyClientSide: values["client-side"],
    onScenario,
    onDisagreement,
  });
  for (const [name, amount] of Object.entries(tally))
    console.log(`${name.padEnd(16)}${String(amount).padStart(6)}  ${((100 * amount) / total).toFixed(1)}%`);
  console.log(`${plans} plans listed ${changes} changes, and marked ${notKnown} of them as not known`);
  console.log(`${total} scenarios, no disagreement`);
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 1;
} finally {
  await plane.stop();
}
