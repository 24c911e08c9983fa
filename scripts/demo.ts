// Starts a throw-away control plane with the example's story, in which every write can be tried safely.
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { startControlPlane } from "../test/support/control-plane";
import { fluxProgram, kubernetesPrograms, renderPrograms, Unavailable } from "../test/support/programs";
import { CLI, Sandbox } from "../test/support/sandbox";
import { playDemo } from "../test/support/story";

const programs = await kubernetesPrograms().catch((error) => {
  console.error(error instanceof Unavailable ? error.message : error);
  process.exit(2);
});
const flux = await fluxProgram().catch(() => undefined);
const render = await renderPrograms().then(
  (found) => ({ ...found, ...(flux && { flux }) }),
  () => undefined,
);
console.log("Starting etcd and kube-apiserver on loopback…");
const stopped = Promise.race(["SIGINT", "SIGTERM", "SIGHUP"].map((signal) => once(process, signal)));
const plane = await startControlPlane(programs);
try {
  const box = await Sandbox.create(plane, render, "shop");
  await playDemo(box, render);
  symlinkSync(CLI, join(box.home, "fieldwise"));
  const folders = [...new Set([box.home, ...[programs.kubectl, ...Object.values(render ?? {})].map(dirname)])];
  console.log(`
The cluster is up, with copies of the examples to edit. In another terminal:

  export KUBECONFIG="${box.kubeconfig}"
  export PATH="${folders.join(delimiter)}${delimiter}$PATH"
  cd "${box.cwd}"

  fieldwise check web.yaml
  fieldwise blame deployment/web
  fieldwise scan
  fieldwise apply web.yaml --force-field .spec.replicas
  fieldwise check -k kustomize/overlays/prod --field-manager ci
${render ? "  fieldwise check --helm chart --release shop --values chart/values-prod.yaml\n" : ""}${render?.flux ? "  fieldwise check flux/apps/storefront --field-manager auto\n" : ""}  fieldwise sources
  fieldwise check

For a guided tour, run the three lines at the top, and follow docs/tutorial.md.
For the editor, open that folder and set fieldwise.kubeconfig to the file above.
Press Ctrl+C to stop the cluster and delete all of it.`);
  await stopped;
} finally {
  await plane.stop();
}
