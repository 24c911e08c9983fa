import { expect, inject, onTestFinished, test } from "vitest";
import { OWN_OBJECTS, runRefusals, type Options } from "../../refusals/refusals";
import { startControlPlane } from "../../support/control-plane";
import { kubernetesPrograms, oldestKubernetesPrograms, orSkip, type KubernetesPrograms } from "../../support/programs";
import { Sandbox } from "../../support/sandbox";

const current = inject("cluster") && (await kubernetesPrograms());
const oldest = current && (await orSkip("the tests of the oldest Kubernetes", oldestKubernetesPrograms()));

/** On a server of its own, since the objects include classes and a webhook. */
async function tallyOn(programs: KubernetesPrograms, options: Omit<Options, "files">) {
  const plane = await startControlPlane(programs);
  onTestFinished(() => plane.stop());
  return runRefusals(await Sandbox.create(plane), { files: [OWN_OBJECTS], ...options });
}

test.for([
  { release: "the current", programs: current },
  { release: "the oldest", programs: oldest },
])("generated edits are refused as on $release Kubernetes, with no false alarm", async ({ programs }, { skip }) => {
  if (!programs) return skip();
  const { edits, refused, predicted, unchanged, unknown, falseAlarms, wrongVerdicts } = await tallyOn(programs, {
    seed: 1001,
    edits: 1000,
  });
  expect({ edits, falseAlarms, wrongVerdicts }).toEqual({ edits: 1000, falseAlarms: [], wrongVerdicts: [] });
  expect(predicted / refused).toBeGreaterThanOrEqual(0.95);
  expect(Math.min(refused / 3, unchanged)).toBeGreaterThan(100);
  expect(unknown / edits).toBeLessThanOrEqual(0.02);
});

test.skipIf(!current)("the comparison fails when the defaults and the rules of the schemas are lost", async () => {
  const { falseAlarms, missed } = await tallyOn(current!, {
    seed: 1002,
    edits: 100,
    tamper(viewer) {
      const read = viewer.definitions.bind(viewer);
      viewer.definitions = async (...args) =>
        JSON.parse(JSON.stringify(await read(...args)).replace(/"(default|enum)":/g, '"no-$1":'));
    },
  });
  expect(falseAlarms.join()).toContain("Queue/orders");
  expect(falseAlarms.length + missed.length).toBeGreaterThan(3);
});
