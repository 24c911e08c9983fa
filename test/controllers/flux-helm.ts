// What helm-controller does with a HelmRelease. The real Helm upgrades, and its entries then take the controller's name.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { writeFiles } from "../support/process";
import type { Sandbox } from "../support/sandbox";
import { artifactOf } from "./flux-artifact";
import { dataOf, documentsIn, forceApply, runIn, setEntries, type Hooks } from "./replay";

const MANAGER = "helm-controller";
const packedCharts = new Map<string, string>();

const metadataOf = (folder: string) => documentsIn(readFileSync(join(folder, "Chart.yaml"), "utf8"))[0];

/** The folder of a chart from Git. It is packed again only for a new version, unless the strategy is Revision. */
export async function chartFromGit(box: Sandbox, named: any): Promise<string> {
  const { metadata, spec } = await box.live(named);
  const { chart, sourceRef, reconcileStrategy } = spec.chart.spec;
  const folder = join(await artifactOf(box, sourceRef.name, sourceRef.namespace ?? metadata.namespace), chart);
  const key = `${metadata.uid} ${chart} ${metadataOf(folder).version}`;
  if (reconcileStrategy === "Revision" || !packedCharts.has(key)) packedCharts.set(key, folder);
  return packedCharts.get(key)!;
}

function releaseNameOf({ metadata, spec }: any): string {
  const name = spec.releaseName ?? [spec.targetNamespace, metadata.name].filter(Boolean).join("-");
  return name.length > 53
    ? `${name.slice(0, 40)}-${createHash("sha256").update(name).digest("hex").slice(0, 12)}`
    : name;
}

function flagsOf({ install = {}, upgrade = {} }: any, lastMethod: string | undefined): string[] {
  const action = lastMethod === undefined ? install : upgrade;
  const asked = { enabled: true, disabled: false, auto: undefined }[upgrade.serverSideApply as string];
  const isServerSide = lastMethod === undefined ? install.serverSideApply !== false : (asked ?? lastMethod === "ssa");
  return [
    `--server-side=${isServerSide}`,
    isServerSide ? "--force-conflicts" : action.force && "--force-replace",
    action.preserveValues ? "--reuse-values" : "--reset-values",
    !action.disableTakeOwnership && "--take-ownership",
    action.crds === "Skip" && "--skip-crds",
  ].filter(Boolean);
}

/** Helm itself sends the crds folder only in a first install. */
async function upgradeCrds(box: Sandbox, chart: string, policy = "Create"): Promise<void> {
  for (const crd of policy === "Skip" ? [] : documentsIn(await runIn(box, "helm", ["show", "crds", chart])))
    if (policy === "CreateReplace" || !(await box.live(crd))) await forceApply(box, crd, MANAGER);
}

export async function uninstall(box: Sandbox, { status }: any): Promise<void> {
  const [last] = status?.history ?? [];
  if (!last) return;
  await runIn(box, "helm", ["uninstall", last.name, `--namespace=${last.namespace}`, "--no-hooks"]);
  // No controller runs that would release a deleted claim.
  for (const claim of JSON.parse(await box.kubectl(`get pvc -n ${last.namespace} -o json`)).items)
    if (claim.metadata.deletionTimestamp) await box.patch(claim, MANAGER, { metadata: { finalizers: null } });
  await box.kubectl(`delete secrets -n ${status.storageNamespace} -l owner=helm,name=${last.name}`);
}

export async function upgradeRelease(box: Sandbox, named: any, chart: string, hooks: Hooks = {}): Promise<void> {
  const owner = await box.live(named);
  const { metadata, spec, status } = owner;
  if (spec.suspend) return;
  const namespace = spec.targetNamespace ?? metadata.namespace;
  const storageNamespace = spec.storageNamespace ?? metadata.namespace;
  const release = releaseNameOf(owner);
  const [last] = status?.history ?? [];
  const chartName = chart.endsWith(".tgz") ? last?.chartName : metadataOf(resolve(box.cwd, chart)).name;
  const isSame = isDeepStrictEqual(
    [last?.name, last?.namespace, last?.chartName, status?.storageNamespace],
    [release, namespace, chartName, storageNamespace],
  );
  if (isSame) await upgradeCrds(box, chart, spec.upgrade?.crds);
  else await uninstall(box, owner);
  const folder = join(box.home, `release-${namespace}-${release}`);
  const pairs = {
    ...spec.commonMetadata?.labels,
    "helm.toolkit.fluxcd.io/name": metadata.name,
    "helm.toolkit.fluxcd.io/namespace": metadata.namespace,
  };
  const values: string[] = [];
  const settings: string[] = [];
  for (const entry of spec.valuesFrom ?? []) {
    const text = (await dataOf(box, entry, metadata.namespace))[entry.valuesKey ?? "values.yaml"];
    if (entry.targetPath) settings.push(`--set=${entry.targetPath}=${text}`);
    else values.push(text ?? "");
  }
  values.push(JSON.stringify(spec.values ?? {}));
  const command = { command: "sh", args: ["-c", `cat > ${folder}/all.yaml && kustomize build ${folder}`] };
  writeFiles(folder, {
    "kustomization.yaml": JSON.stringify({
      resources: ["all.yaml"],
      labels: [{ pairs }],
      ...spec.postRenderers?.[0].kustomize,
    }),
    "plugins/flux/plugin.yaml": JSON.stringify({
      apiVersion: "v1",
      type: "postrenderer/v1",
      name: "flux",
      version: "1.0.0",
      runtime: "subprocess",
      runtimeConfig: { platformCommand: [command] },
    }),
    ...Object.fromEntries(values.map((text, index) => [`values-${index}.yaml`, text])),
  });
  const env = { ...box.env, HELM_PLUGINS: join(folder, "plugins"), HELM_NAMESPACE: namespace };
  const helm = (...args: string[]) => runIn(box, "helm", args, { env });
  const given = [release, chart, ...values.map((_, index) => `--values=${folder}/values-${index}.yaml`), ...settings];
  if (hooks.prepare) {
    const rows = (await box.kubectl("api-resources --no-headers"))
      .trim()
      .split("\n")
      .map((row) => row.split(/ +/));
    const served = rows.map((row) => `--api-versions=${row.at(-3)}/${row.at(-1)}`);
    for (const object of documentsIn(await helm("template", ...given, ...served))) await hooks.prepare(object);
  }
  const rename = async (from: string, to: string) => {
    for (const object of documentsIn(await helm("get", "manifest", release).catch(() => ""))) {
      const live = await box.live({ ...object, metadata: { namespace, ...object.metadata } });
      const entries = live?.metadata.managedFields.map((entry: any) =>
        entry.manager === from ? { ...entry, manager: to } : entry,
      );
      if (entries) await setEntries(box, live, entries);
    }
  };
  await rename(MANAGER, "helm");
  const lastMethod = isSame
    ? JSON.parse(await helm("get", "metadata", release, "--output=json")).applyMethod
    : undefined;
  await helm("upgrade", "--install", ...given, "--post-renderer=flux", "--no-hooks", ...flagsOf(spec, lastMethod));
  await rename("helm", MANAGER);
  const deployed = JSON.parse(await helm("get", "metadata", release, "--output=json"));
  const times = { firstDeployed: deployed.deployedAt, lastDeployed: deployed.deployedAt };
  const digests = { digest: "sha256:0", configDigest: "sha256:0" };
  const ofChart = { chartName: deployed.chart, chartVersion: deployed.version };
  const history = [
    { name: release, namespace, version: deployed.revision, status: "deployed", ...ofChart, ...times, ...digests },
  ];
  await box.patch(named, MANAGER, { status: { storageNamespace, history } }, "status");
  if (namespace === storageNamespace) return;
  // Helm's command line keeps its record beside the release, and Flux keeps it beside the HelmRelease.
  const { items } = JSON.parse(await box.kubectl(`get secrets -n ${namespace} -l owner=helm,name=${release} -o json`));
  for (const {
    metadata: { name, labels },
    ...record
  } of items)
    await forceApply(box, { ...record, metadata: { name, labels, namespace: storageNamespace } }, MANAGER);
}

/** With drift detection enabled, it dry-runs the stored manifest, and writes the difference with an update. */
export async function correctDrift(box: Sandbox, named: any): Promise<void> {
  const { spec, status } = await box.live(named);
  if (spec.suspend || spec.driftDetection?.mode !== "enabled") return;
  const [{ name, namespace }] = status.history;
  for (const stored of documentsIn(await runIn(box, "helm", ["get", "manifest", name, `--namespace=${namespace}`]))) {
    const live = await box.live({ ...stored, metadata: { namespace, ...stored.metadata } });
    const marks = { ...stored.metadata.labels, ...stored.metadata.annotations };
    if (!live || marks["helm.toolkit.fluxcd.io/driftDetection"] === "disabled") continue;
    const wanted = await box.api.apply(stored, MANAGER, namespace, "&force=true&dryRun=All");
    const corrected = { ...wanted, metadata: live.metadata };
    if (!isDeepStrictEqual(corrected, live))
      await box.api.must("PUT", `${await box.urlOf(live)}?fieldManager=${MANAGER}`, corrected);
  }
}
