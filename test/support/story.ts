import { cpSync, readFileSync } from "node:fs";
import { parse } from "yaml";
import { bootstrap, installFlux } from "../controllers/flux";
import { commit, initRepository } from "../controllers/replay";
import { autoscaler, configMap } from "./objects";
import type { RenderPrograms } from "./programs";
import type { Sandbox } from "./sandbox";

/** The example as someone opens it: with the new image, and still `replicas: 2`. */
export function exampleText(): string {
  return readFileSync("examples/web.yaml", "utf8");
}

/** The pipeline `ci` deploys the previous image with 2 replicas, and an autoscaler goes to 10. */
export async function playStory(box: Sandbox): Promise<any> {
  const deployed = parse(exampleText().replace("web:1.5.0", "web:1.4.0"));
  deployed.metadata.namespace = box.namespace;
  await box.apply(deployed, "ci");
  await box.apply(autoscaler(), "ci");
  await box.autoscale(deployed, 10);
  return deployed;
}

/** Both overlays are deployed by `ci`; then production is changed by hand in five places. */
export async function playOverlayStory(box: Sandbox): Promise<void> {
  cpSync("examples/kustomize", `${box.cwd}/kustomize`, { recursive: true });
  for (const overlay of ["prod", "staging"])
    await box.kubectl(`apply --server-side --field-manager=ci -k kustomize/overlays/${overlay}`);
  await box.kubectl("scale deployment/prod-api --replicas=8");
  await box.kubectl("set image deployment/prod-api api=example.com/shop/api:2.1.1");
  await box.kubectl("set env deployment/prod-api LOG_LEVEL=debug");
  await box.kubectl("set resources deployment/prod-api --limits=memory=1Gi");
  await box.kubectl('patch configmap/prod-settings -p {"data":{"REGION":"us"}}');
}

/** The editor finds a chart's releases in every namespace, so a test of it gives the chart a `name` of its own. */
export async function installChart(box: Sandbox, flags = "", name = "checkout"): Promise<void> {
  cpSync("examples/chart", `${box.cwd}/chart`, { recursive: true });
  box.write("chart/Chart.yaml", box.read("chart/Chart.yaml").replace("checkout", name));
  const { code, stderr } = await box.helm(`install shop ./chart --values chart/values-prod.yaml ${flags}`.trim());
  if (code !== 0) throw new Error(stderr);
}

/** During an incident, someone changes the release's Deployment by hand. */
export async function hotfixRelease(box: Sandbox): Promise<void> {
  await box.kubectl("scale deployment/shop-checkout --replicas=6");
  await box.kubectl("set image deployment/shop-checkout checkout=example.com/shop/checkout:3.4.1");
  await box.kubectl("set env deployment/shop-checkout TIMEOUT=90s");
}

/** Flux deploys a Deployment and a HelmRelease. During an incident, someone changes both by hand. It gives the root. */
export async function playFluxStory(box: Sandbox): Promise<any> {
  cpSync("examples/flux", `${box.cwd}/flux`, { recursive: true });
  const definition = "flux/clusters/prod/storefront.yaml";
  box.write(definition, box.read(definition).replaceAll(": shop", `: ${box.namespace}`));
  await Promise.all([installFlux(box), initRepository(box)]);
  await commit(box);
  const root = await bootstrap(box, { path: "./flux/clusters/prod" });
  await box.kubectl("set env deployment/storefront MAINTENANCE=on");
  await box.kubectl("scale deployment/storefront --replicas=5");
  await box.kubectl("scale deployment/search --replicas=4");
  return root;
}

/** Every story at once: the state in which `npm run demo` starts, and in which the commands of the docs run. */
export async function playDemo(box: Sandbox, render: RenderPrograms | undefined): Promise<void> {
  await playStory(box);
  box.write("web.yaml", exampleText());
  // A ConfigMap that went through plain kubectl apply, and that a pipeline long gone still shares.
  box.write("settings.yaml", readFileSync("examples/settings.yaml"));
  await box.kubectl("apply -f settings.yaml");
  await box.apply(configMap({ "legacy-checkout": "enabled" }), "old-ci");
  await playOverlayStory(box);
  if (render) await installChart(box).then(() => hotfixRelease(box));
  if (render?.flux) await playFluxStory(box);
}
