// Records examples/snapshot.json from a real API server.
import { writeFileSync } from "node:fs";
import { startControlPlane } from "../test/support/control-plane";
import { kubernetesPrograms } from "../test/support/programs";
import { Sandbox } from "../test/support/sandbox";
import { exampleText, playStory } from "../test/support/story";

const plane = await startControlPlane(await kubernetesPrograms());
try {
  const box = await Sandbox.create(plane, undefined, "shop");
  await playStory(box);
  await box.kubectl("config rename-context viewer example");
  const { code, stdout, stderr } = await box.fieldwise([
    "snapshot",
    box.write("web.yaml", exampleText()),
    "--context",
    "example",
  ]);
  if (code !== 0) throw new Error(stderr);
  writeFileSync("examples/snapshot.json", stdout);
} finally {
  await plane.stop();
}
