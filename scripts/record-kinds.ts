// Records test/fixtures/built-in-kinds.json from a real API server: the kinds of the in-memory cluster, with their schemas.
import { writeFileSync } from "node:fs";
import { startControlPlane } from "../test/support/control-plane";
import { kubernetesPrograms } from "../test/support/programs";
import { Sandbox } from "../test/support/sandbox";

const KINDS = [
  ["v1", "ConfigMap"],
  ["v1", "Namespace"],
  ["v1", "Secret"],
  ["v1", "Service"],
  ["apps/v1", "Deployment"],
  ["autoscaling/v2", "HorizontalPodAutoscaler"],
  ["apiextensions.k8s.io/v1", "CustomResourceDefinition"],
];

const plane = await startControlPlane(await kubernetesPrograms());
try {
  const box = await Sandbox.create(plane);
  const objects = KINDS.map(([apiVersion, kind]) => ({ apiVersion, kind, metadata: { name: "any" } }));
  const { code, stdout, stderr } = await box.fieldwise(["snapshot", box.write("kinds.yaml", ...objects)]);
  if (code !== 0) throw new Error(stderr);
  const { kubernetes, resources, schemas } = JSON.parse(stdout);
  const wanted = resources.filter((resource: any) =>
    KINDS.some(([apiVersion, kind]) => resource.apiVersion === apiVersion && resource.kind === kind),
  );
  writeFileSync("test/fixtures/built-in-kinds.json", `${JSON.stringify({ kubernetes, resources: wanted, schemas })}\n`);
} finally {
  await plane.stop();
}
