// npm run refusals -- [--edits N] [--seed N] [--oldest] [--missed] [FILE...]
import { parseArgs } from "node:util";
import { startControlPlane } from "../support/control-plane";
import { kubernetesPrograms, oldestKubernetesPrograms } from "../support/programs";
import { Sandbox } from "../support/sandbox";
import { OWN_OBJECTS, runRefusals } from "./refusals";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    edits: { type: "string", default: "20000" },
    seed: { type: "string", default: "1" },
    oldest: { type: "boolean", default: false },
    missed: { type: "boolean", default: false },
  },
});
process.once("SIGINT", () => process.exit(130)).once("SIGTERM", () => process.exit(143));
const plane = await startControlPlane(await (values.oldest ? oldestKubernetesPrograms() : kubernetesPrograms()), [
  "--allow-privileged",
]);
try {
  const box = await Sandbox.create(plane);
  const files = positionals.length > 0 ? positionals : [OWN_OBJECTS];
  const tally = await runRefusals(box, { files, seed: Number(values.seed), edits: Number(values.edits) });
  const { edits, refused, predicted, unchanged, unknown, dropped, falseAlarms, missed, wrongVerdicts } = tally;
  for (const line of values.missed ? missed : []) console.log(`Missed: ${line}`);
  for (const line of falseAlarms) console.log(`False alarm: ${line}`);
  for (const line of wrongVerdicts) console.log(`Wrong verdict: ${line}`);
  const { gitVersion } = await box.api.must("GET", "/version");
  console.log(`Seed ${values.seed}: ${edits} edits on ${gitVersion}, ${unknown} of them unknown`);
  console.log(
    `${predicted} of ${refused} refusals predicted (${((100 * predicted) / refused).toFixed(1)}%), ${falseAlarms.length} false alarms`,
  );
  console.log(
    `${unchanged} checks of an object that would not change, ${dropped} of them behind a gate, ${wrongVerdicts.length} wrong verdicts`,
  );
  if (falseAlarms.length + wrongVerdicts.length > 0) process.exitCode = 1;
} finally {
  await plane.stop();
}
