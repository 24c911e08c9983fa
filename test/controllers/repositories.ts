// Three repositories that are in sync with the cluster, each with the deployer that keeps it so.
import { stringify } from "yaml";
import { deployChart, mustHelm, template, writeChart } from "../support/charts";
import { configMap, deployment } from "../support/objects";
import type { Sandbox } from "../support/sandbox";
import { application, deploy, installArgo, sync } from "./argocd";
import { bootstrap, installFlux, kustomization, reconcileAll } from "./flux";
import { commit, initRepository, runIn } from "./replay";

export interface Deployed {
  /** Deploys the work tree. It rejects if the deploy fails. */
  deploy(): Promise<unknown>;
  /** The file of each definition, by its kind. */
  definitions: Record<string, string>;
}

function writeWorkloads(box: Sandbox): void {
  box.write("shop/base/web.yaml", deployment({ image: "example.com/web:v1" }));
  box.write("shop/base/extra.yaml", configMap({ mode: "v1" }, "extra"));
  box.write("shop/base/kustomization.yaml", {
    resources: ["web.yaml", "extra.yaml"],
    commonAnnotations: { base: "v1" },
  });
  box.write("shop/prod/app.env", "LEVEL=v1\n");
  box.write("shop/prod/patch.yaml", { ...configMap({ patched: "v1" }, "extra") });
  box.write("shop/prod/kustomization.yaml", {
    resources: ["../base"],
    patches: [{ path: "patch.yaml" }],
    configMapGenerator: [{ name: "generated", envs: ["app.env"], literals: ["OWN=v1"] }],
  });
  const data =
    'data:\n  fixed: v1\n  size: {{ .Values.size }}\n  tier: {{ .Values.tier }}\n  label: {{ include "label" . }}';
  const templates = {
    "settings.yaml": template("ConfigMap", "charted", data),
    "second.yaml": template("ConfigMap", "second", "data: { a: v1 }"),
    "_helpers.tpl": '{{- define "label" }}v1{{ end }}\n',
  };
  writeChart(box, { size: "v1", tier: "none" }, templates, "shop/chart");
  box.write("README.md", "This is v1 of the shop.\n");
}

async function byPipeline(box: Sandbox): Promise<Deployed> {
  box.write("shop/plain/map.yaml", configMap({ a: "v1" }, "plain"));
  box.write("shop/values/prod.yaml", "tier: v1\n");
  box.write("shop/values/vendor.yaml", "colour: v1\n");
  // Someone else's chart, of which the repository has only the values.
  writeChart(
    box,
    {},
    { "map.yaml": template("ConfigMap", "vendor", "data: { colour: {{ .Values.colour }} }") },
    "../vendor",
  );
  box.write("../vendor/Chart.yaml", stringify({ apiVersion: "v2", name: "vendor", version: "1.0.0" }));
  const apply = (path: string, text?: string) => box.kubectl(`apply --server-side --field-manager=ci -f ${path}`, text);
  // kubectl has an older kustomize built in, which refuses some overlays that the one on the PATH builds.
  const build = () => runIn(box, box.render!.kustomize, ["build", "shop/prod"]);
  const deploy = () =>
    settled([
      build()
        .then((built) => apply("-", built))
        .then(() => apply("shop/plain")),
      deployChart(box, "-f shop/values/prod.yaml", "shop/chart"),
      mustHelm(box, "upgrade --install vendor ../vendor -f shop/values/vendor.yaml --disable-openapi-validation"),
    ]);
  await commit(box);
  await deploy();
  return { deploy, definitions: {} };
}

async function byFlux(box: Sandbox): Promise<Deployed> {
  await installFlux(box);
  const { namespace } = box;
  const postBuild = { substitute: { INLINE: "v1" }, substituteFrom: [{ kind: "ConfigMap", name: "variables" }] };
  box.write("shop/base/extra.yaml", configMap({ mode: "v1", inline: "${INLINE}", outer: "${OUTER}" }, "extra"));
  box.write("shop/cluster/a-variables.yaml", configMap({ OUTER: "v1" }, "variables", { namespace }));
  box.write(
    "shop/cluster/app.yaml",
    kustomization("app", namespace, { path: "./shop/prod", targetNamespace: namespace, postBuild }),
  );
  box.write("shop/cluster/release.yaml", {
    apiVersion: "helm.toolkit.fluxcd.io/v2",
    kind: "HelmRelease",
    metadata: { name: "charted", namespace },
    spec: {
      interval: "10m",
      chart: {
        spec: {
          chart: "./shop/chart",
          reconcileStrategy: "Revision",
          sourceRef: { kind: "GitRepository", name: "deploy" },
        },
      },
      values: { tier: "v1" },
    },
  });
  await commit(box);
  const root = await bootstrap(box, { path: "./shop/cluster" });
  const definitions = { Kustomization: "shop/cluster/app.yaml", HelmRelease: "shop/cluster/release.yaml" };
  return { deploy: () => reconcileAll(box, root), definitions };
}

async function byArgo(box: Sandbox): Promise<Deployed> {
  await installArgo(box);
  box.write("shop/chart/prod.yaml", "tier: v1\n");
  box.write(
    "shop/apps/web.yaml",
    application(box, "web", { path: "shop/prod", kustomize: { commonAnnotations: { app: "v1" } } }),
  );
  box.write(
    "shop/apps/charted.yaml",
    application(box, "charted", { path: "shop/chart", helm: { valueFiles: ["prod.yaml"] } }),
  );
  await commit(box);
  const root = application(box, "root", { path: "shop/apps" });
  const all = async () => settled((await deploy(box, root)).map((child) => sync(box, child)));
  await all();
  return { deploy: all, definitions: { Application: "shop/apps/web.yaml" } };
}

/** Nothing may still be writing when a failed deploy is looked at. */
async function settled(work: Promise<unknown>[]): Promise<void> {
  await Promise.allSettled(work);
  await Promise.all(work);
}

export const DEPLOYERS = { pipeline: byPipeline, Flux: byFlux, "Argo CD": byArgo };

export async function deployedRepository(box: Sandbox, deployer: keyof typeof DEPLOYERS): Promise<Deployed> {
  await initRepository(box);
  writeWorkloads(box);
  return DEPLOYERS[deployer](box);
}
