import { join } from "node:path";
import { writeFiles } from "../support/process";
import type { Sandbox } from "../support/sandbox";
import {
  absorb,
  checkout,
  documentsIn,
  forceApply,
  groupOf,
  isNamespaced,
  remoteOf,
  runIn,
  setEntries,
  type Hooks,
} from "./replay";

export const KUSTOMIZE_API = "kustomize.toolkit.fluxcd.io/v1";
const MANAGER = "kustomize-controller";
/** What every SOPS value decrypts to. */
export const DECRYPTED = "walnut-finch-58";

/** Installs the real CRDs, which the flux program carries inside. */
export async function installFlux(box: Sandbox): Promise<void> {
  const flags = [
    "install",
    "--export",
    "--components=source-controller,kustomize-controller,helm-controller",
    "--components-extra=source-watcher",
  ];
  const crds = documentsIn(await runIn(box, "flux", flags)).filter(({ kind }) => kind === "CustomResourceDefinition");
  await Promise.all(crds.map((crd) => box.api.install(crd)));
}

export function kustomization(name: string, namespace: string, spec: object): any {
  const common = { interval: "10m", prune: true, sourceRef: { kind: "GitRepository", name: "deploy" } };
  return {
    apiVersion: KUSTOMIZE_API,
    kind: "Kustomization",
    metadata: { name, namespace },
    spec: { ...common, ...spec },
  };
}

/** Creates a root Kustomization on the cluster only, as the Flux Operator does, and deploys all that it leads to. */
export async function bootstrap(box: Sandbox, spec: object, name = "root"): Promise<any> {
  const source = { interval: "1m", url: remoteOf(box), ref: { branch: "main" } };
  await box.apply(
    { apiVersion: "source.toolkit.fluxcd.io/v1", kind: "GitRepository", metadata: { name: "deploy" }, spec: source },
    "flux",
  );
  const root = kustomization(name, box.namespace, spec);
  await box.apply(root, "flux");
  await reconcileAll(box, root);
  return root;
}

/** Reconciles a Kustomization, and the Kustomizations and HelmReleases of this repository that it deploys. */
export async function reconcileAll(box: Sandbox, root: any): Promise<void> {
  for (const object of await reconcile(box, root)) {
    if (object.kind === "Kustomization" && object.metadata.name !== root.metadata.name) await reconcileAll(box, object);
    if (object.kind === "HelmRelease" && object.spec.chart?.spec.sourceRef.kind === "GitRepository")
      await upgradeRelease(box, object, object.spec.chart.spec.chart);
  }
}

/** The objects that the real `flux build` gives for a Kustomization whose variables are all inline. */
export async function fluxBuild(box: Sandbox, owner: any, root = checkout(box)): Promise<any[]> {
  const file = `${root}-kustomization.json`;
  writeFiles("/", { [file]: JSON.stringify(owner) });
  const { name, namespace } = owner.metadata;
  const flags = [
    `--namespace=${namespace}`,
    `--path=${join(root, owner.spec.path ?? ".")}`,
    `--kustomization-file=${file}`,
  ];
  return documentsIn(await runIn(box, "flux", ["build", "kustomization", name, ...flags, "--dry-run"], { cwd: root }));
}

export async function dataOf(box: Sandbox, { kind, name }: any, namespace: string): Promise<Record<string, string>> {
  const { data = {} } = (await box.live({ apiVersion: "v1", kind, metadata: { name, namespace } })) ?? {};
  const decode = (text: any) => (kind === "Secret" ? Buffer.from(text, "base64").toString() : text);
  return Object.fromEntries(Object.entries(data).map(([key, text]) => [key, decode(text)]));
}

const policyOf = (object: any, key: string) =>
  ({ ...object?.metadata.labels, ...object?.metadata.annotations })[
    `kustomize.toolkit.fluxcd.io/${key}`
  ]?.toLowerCase();
const isIgnored = (object: any) => policyOf(object, "ssa") === "ignore" || policyOf(object, "reconcile") === "disabled";

/** One run of kustomize-controller on the live Kustomization. It gives the objects that were built. */
export async function reconcile(box: Sandbox, named: any, hooks: Hooks & { root?: string } = {}): Promise<any[]> {
  const { apiVersion, kind, metadata, spec, status } = await box.live(named);
  const { name, namespace } = metadata;
  const { substituteFrom = [], substitute } = spec.postBuild ?? {};
  const referenced = await Promise.all(substituteFrom.map((entry: any) => dataOf(box, entry, namespace)));
  const postBuild = spec.postBuild && { substitute: Object.assign({}, ...referenced, substitute) };
  const built = await fluxBuild(
    box,
    { apiVersion, kind, metadata: { name, namespace }, spec: { ...spec, postBuild } },
    hooks.root,
  );
  const comesFirst = (object: any) => Number(["Namespace", "CustomResourceDefinition"].includes(object.kind));
  const entries: any[] = [];
  for (const object of built.toSorted((a, b) => comesFirst(b) - comesFirst(a))) {
    await hooks.prepare?.(object);
    if (!(await isNamespaced(box, object))) delete object.metadata.namespace;
    const id = [object.metadata.namespace, object.metadata.name.replaceAll(":", "__"), groupOf(object), object.kind];
    entries.push({ id: id.join("_"), v: object.apiVersion.split("/").at(-1) });
    const live = await box.live(object);
    if (isIgnored(object) || isIgnored(live) || (live && policyOf(object, "ssa") === "ifnotpresent")) continue;
    if (live && ![object, live].some((one) => policyOf(one, "ssa") === "merge"))
      await absorb(
        box,
        live,
        MANAGER,
        ({ manager }) => manager.startsWith("kubectl") || manager === "before-first-apply",
      );
    const sent = await normalized(box, object);
    if (live && (spec.force || [object, live].some((one) => policyOf(one, "force") === "enabled"))) {
      const url = `${await box.urlOf(sent)}?fieldManager=${MANAGER}&force=true&dryRun=All`;
      if ([409, 422].includes((await box.api.send("PATCH", url, sent, "apply")).status)) await remove(box, live);
    }
    await forceApply(box, sent, MANAGER);
  }
  const inventory: any[] = spec.prune ? (status?.inventory?.entries ?? []) : [];
  await prune(
    box,
    metadata,
    inventory.filter(({ id }) => !entries.some((entry) => entry.id === id)),
  );
  await box.patch(named, MANAGER, { status: { inventory: { entries } } }, "status");
  return built;
}

async function prune(box: Sandbox, owner: any, entries: any[]): Promise<void> {
  for (const { id, v } of entries) {
    const [, namespace, name, group, kind] = /^([^_]*)_(.+)_([^_]*)_([^_]+)$/.exec(id)!;
    const metadata = { name: name.replaceAll("__", ":"), namespace };
    const live = await box.live({ apiVersion: [group, v].filter(Boolean).join("/"), kind, metadata });
    const isOwn = policyOf(live, "name") === owner.name && policyOf(live, "namespace") === owner.namespace;
    if (isOwn && policyOf(live, "prune") !== "disabled" && !isIgnored(live)) await remove(box, live);
  }
}

/** Deletes an object, and does what the finalizers of Flux and of a claim do. */
async function remove(box: Sandbox, live: any): Promise<void> {
  const { kind, metadata, spec, status } = live;
  if (kind === "HelmRelease" && !spec.suspend) await uninstall(box, live);
  if (kind === "Kustomization" && !spec.suspend) {
    const { deletionPolicy = "MirrorPrune" } = spec;
    if (deletionPolicy === "MirrorPrune" ? spec.prune : deletionPolicy !== "Orphan")
      await prune(box, metadata, status?.inventory?.entries ?? []);
  }
  if (kind === "PersistentVolumeClaim") await box.patch(live, MANAGER, { metadata: { finalizers: null } });
  await box.api.must("DELETE", await box.urlOf(live));
}

async function uninstall(box: Sandbox, { status }: any): Promise<void> {
  const [last] = status?.history ?? [];
  if (!last) return;
  await runIn(box, "helm", ["uninstall", last.name, `--namespace=${last.namespace}`, "--no-hooks"]);
  await box.kubectl(`delete secrets -n ${status.storageNamespace} -l owner=helm,name=${last.name}`);
}

/** The object after a trip through its Go type, which `kubectl set --local` makes for workloads and Services. */
async function normalized(box: Sandbox, built: any): Promise<any> {
  const { kind, spec, stringData = {}, data = {} } = built;
  if (kind === "Secret") {
    const encode = (text: any) => Buffer.from(text === "**SOPS**" ? DECRYPTED : text).toString("base64");
    const isMasked = (text: any) => Buffer.from(text, "base64").toString() === "**SOPS**";
    const entries = [
      ...Object.entries(data).map(([key, text]) => [key, isMasked(text) ? encode(DECRYPTED) : text]),
      ...Object.entries(stringData).map(([key, text]) => [key, encode(text)]),
    ];
    return {
      ...built,
      stringData: undefined,
      sops: undefined,
      data: entries.length > 0 ? Object.fromEntries(entries) : undefined,
    };
  }
  const selector =
    kind === "Service" &&
    Object.entries(spec.selector ?? {})
      .map(([key, value]) => `${key}=${value}`)
      .join();
  const isWorkload = ["Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob"].includes(kind);
  if (!selector && !isWorkload) return built;
  const command = selector ? ["selector", selector] : ["env", "ROUND_TRIP=1"];
  const typed = JSON.parse(await box.kubectl(["set", ...command, "--local", "--filename=-", "--output=json"], built));
  const pod = (typed.spec.jobTemplate ?? typed).spec.template?.spec ?? {};
  for (const holder of [typed.spec, ...(pod.containers ?? []), ...(pod.initContainers ?? [])])
    for (const port of holder.ports ?? []) port.protocol ??= "TCP";
  // kubectl prints only an object that it has changed.
  for (const container of [...(pod.containers ?? []), ...(pod.initContainers ?? [])]) {
    const env = container.env?.filter(({ name }: any) => name !== "ROUND_TRIP");
    container.env = env?.length ? env : undefined;
  }
  return { ...typed, status: undefined };
}

/** What helm-controller does with the live HelmRelease. The real Helm upgrades, and its entries then take the controller's name. */
export async function upgradeRelease(box: Sandbox, named: any, chart: string, hooks: Hooks = {}): Promise<void> {
  const { metadata, spec } = await box.live(named);
  const namespace = spec.targetNamespace ?? metadata.namespace;
  const release = spec.releaseName ?? [spec.targetNamespace, metadata.name].filter(Boolean).join("-");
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
  await rename("helm-controller", "helm");
  await helm(
    "upgrade",
    "--install",
    ...given,
    "--post-renderer=flux",
    "--no-hooks",
    "--reset-values",
    "--server-side=true",
    "--force-conflicts",
  );
  await rename("helm", "helm-controller");
  const deployed = JSON.parse(await helm("get", "metadata", release, "--output=json"));
  const times = { firstDeployed: deployed.deployedAt, lastDeployed: deployed.deployedAt };
  const digests = { digest: "sha256:0", configDigest: "sha256:0" };
  const ofChart = { chartName: deployed.chart, chartVersion: deployed.version };
  const history = [
    { name: release, namespace, version: deployed.revision, status: "deployed", ...ofChart, ...times, ...digests },
  ];
  const storageNamespace = spec.storageNamespace ?? metadata.namespace;
  await box.patch(named, "helm-controller", { status: { storageNamespace, history } }, "status");
  if (namespace === storageNamespace) return;
  // Helm's command line keeps its record beside the release, and Flux keeps it beside the HelmRelease.
  const { items } = JSON.parse(await box.kubectl(`get secrets -n ${namespace} -l owner=helm,name=${release} -o json`));
  for (const {
    metadata: { name, labels },
    ...record
  } of items)
    await forceApply(
      box,
      { ...record, metadata: { name, labels, namespace: spec.storageNamespace ?? metadata.namespace } },
      "helm-controller",
    );
}
