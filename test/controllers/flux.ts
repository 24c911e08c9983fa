import { join } from "node:path";
import { writeFiles } from "../support/process";
import type { Sandbox } from "../support/sandbox";
import { artifactOf, SOURCE_API } from "./flux-artifact";
import { chartFromGit, uninstall, upgradeRelease } from "./flux-helm";
import {
  absorb,
  checkout,
  dataOf,
  documentsIn,
  forceApply,
  groupOf,
  isNamespaced,
  remoteOf,
  runIn,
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
    { apiVersion: SOURCE_API, kind: "GitRepository", metadata: { name: "deploy" }, spec: source },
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
      await upgradeRelease(box, object, await chartFromGit(box, object));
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

const policyOf = (object: any, key: string) =>
  ({ ...object?.metadata.labels, ...object?.metadata.annotations })[
    `kustomize.toolkit.fluxcd.io/${key}`
  ]?.toLowerCase();
const isIgnored = (object: any) => policyOf(object, "ssa") === "ignore" || policyOf(object, "reconcile") === "disabled";

/** The last-applied annotation goes with kubectl's entry. */
const isTakenOver = ({ manager, operation }: any) =>
  manager.startsWith("kubectl") || (operation === "Update" && ["before-first-apply", MANAGER].includes(manager));

/** One run of kustomize-controller on the live Kustomization. It gives the objects that were built. */
export async function reconcile(box: Sandbox, named: any, hooks: Hooks & { root?: string } = {}): Promise<any[]> {
  const { apiVersion, kind, metadata, spec, status } = await box.live(named);
  const { name, namespace } = metadata;
  if (spec.suspend) return [];
  const root = hooks.root ?? (await artifactOf(box, spec.sourceRef.name, spec.sourceRef.namespace ?? namespace));
  const { substituteFrom = [], substitute } = spec.postBuild ?? {};
  const referenced = await Promise.all(substituteFrom.map((entry: any) => dataOf(box, entry, namespace)));
  const postBuild = spec.postBuild && { substitute: Object.assign({}, ...referenced, substitute) };
  const built = await fluxBuild(
    box,
    { apiVersion, kind, metadata: { name, namespace }, spec: { ...spec, postBuild } },
    root,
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
      await absorb(box, live, MANAGER, isTakenOver);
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
