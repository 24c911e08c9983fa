import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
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
  standInCrd,
  type Hooks,
} from "./replay";

const API = "argoproj.io/v1alpha1";
const MANAGER = "argocd-controller";

export function installArgo(box: Sandbox): Promise<void> {
  return box.api.install(standInCrd(API, "Application"));
}

export function application(box: Sandbox, name: string, source: object, rest: object = {}): any {
  const destination = { server: "https://kubernetes.default.svc", namespace: box.namespace };
  const spec = { project: "default", destination, source: { repoURL: remoteOf(box), ...source }, ...rest };
  return { apiVersion: API, kind: "Application", metadata: { name, namespace: box.namespace }, spec };
}

/** What the repository server gives for one source, by the commands that it runs. */
async function render(box: Sandbox, app: any, source: any): Promise<any[]> {
  const root = checkout(box);
  const cwd = join(root, source.path ?? ".");
  const tool = (program: string, ...args: string[]) => runIn(box, program, args, { cwd });
  if (source.path === undefined && source.chart === undefined) return [];
  if (source.kustomize || existsSync(join(cwd, "kustomization.yaml"))) {
    const {
      namePrefix,
      nameSuffix,
      namespace,
      images = [],
      replicas = [],
      commonLabels = {},
      commonAnnotations = {},
      components = [],
      patches,
    } = source.kustomize ?? {};
    const pairs = (map: object) => Object.entries(map).map(([key, value]) => `${key}:${value}`);
    const edits = [
      ["set", "nameprefix", "--", namePrefix],
      ["set", "namesuffix", "--", nameSuffix],
      ["set", "namespace", "--", namespace],
      ...images.map((image: string) => ["set", "image", image]),
      ...replicas.map(({ name, count }: any) => ["set", "replicas", `${name}=${count}`]),
      ...pairs(commonLabels).map((pair) => ["add", "label", pair]),
      ...pairs(commonAnnotations).map((pair) => ["add", "annotation", pair]),
      ...components.map((path: string) => ["add", "component", path]),
    ];
    for (const edit of edits) if (edit.at(-1) !== undefined) await tool("kustomize", "edit", ...edit);
    const file = join(cwd, "kustomization.yaml");
    const [edited] = documentsIn(readFileSync(file, "utf8"));
    if (patches) writeFileSync(file, stringify({ ...edited, patches: [...(edited.patches ?? []), ...patches] }));
    return documentsIn(await tool("kustomize", "build", "."));
  }
  if (source.helm || existsSync(join(cwd, "Chart.yaml"))) {
    const {
      releaseName = app.metadata.name,
      valueFiles = [],
      values = "",
      valuesObject,
      parameters = [],
    } = source.helm ?? {};
    if (readFileSync(join(cwd, "Chart.yaml"), "utf8").includes("file://")) await tool("helm", "dependency", "build");
    writeFileSync(`${root}-values.yaml`, valuesObject ? JSON.stringify(valuesObject) : values);
    const files = [...valueFiles.map((file: string) => file.replace(/^\$\w+/, root)), `${root}-values.yaml`];
    const flags = [
      `--namespace=${app.spec.destination.namespace}`,
      ...files.map((file) => `--values=${file}`),
      ...parameters.map(({ name, value, forceString }: any) => `--set${forceString ? "-string" : ""}=${name}=${value}`),
    ];
    return documentsIn(await tool("helm", "template", releaseName, ".", "--include-crds", ...flags));
  }
  const names = (readdirSync(cwd, { recursive: source.directory?.recurse }) as string[]).filter((name) =>
    /\.(ya?ml|json)$/.test(name),
  );
  return names.sort().flatMap((name) => documentsIn(readFileSync(join(cwd, name), "utf8")).filter(({ kind }) => kind));
}

/** One sync of the live Application, with tracking by annotation. It gives the objects that were sent. */
export async function sync(box: Sandbox, named: any, hooks: Hooks = {}): Promise<any[]> {
  const app = await box.live(named);
  const { destination, sources = [app.spec.source], syncPolicy } = app.spec;
  const rendered = (await Promise.all(sources.map((source: any) => render(box, app, source)))).flat();
  const objects = rendered.filter(
    ({ metadata }) => !["argocd.argoproj.io/hook", "helm.sh/hook"].some((key) => metadata.annotations?.[key]),
  );
  for (const object of objects) {
    const { kind, metadata } = object;
    metadata.namespace ??= destination.namespace;
    await hooks.prepare?.(object);
    if (!(await isNamespaced(box, object))) delete metadata.namespace;
    const id = `${app.metadata.name}:${groupOf(object)}/${kind}:${metadata.namespace ?? destination.namespace}/${metadata.name}`;
    metadata.annotations = { ...metadata.annotations, "argocd.argoproj.io/tracking-id": id };
    const options = [
      ...(syncPolicy?.syncOptions ?? []),
      ...(metadata.annotations["argocd.argoproj.io/sync-options"]?.split(",") ?? []),
    ];
    const live = await box.live(object);
    if (options.includes("Replace=true"))
      await box.kubectl([live ? "replace" : "create", `--field-manager=${MANAGER}`, "--filename=-"], object);
    else if (!options.includes("ServerSideApply=true"))
      await box.kubectl(["apply", `--field-manager=${MANAGER}`, "--filename=-"], object);
    else {
      const former = options.includes("ClientSideApplyMigration=false")
        ? [MANAGER]
        : [MANAGER, "kubectl-client-side-apply"];
      if (live)
        await absorb(
          box,
          live,
          MANAGER,
          ({ manager, operation }) => former.includes(manager) && operation === "Update",
        );
      await forceApply(box, object, MANAGER);
    }
  }
  const resources = objects.map(({ apiVersion, kind, metadata: { name, namespace } }) => ({
    group: groupOf({ apiVersion }),
    version: apiVersion.split("/").at(-1),
    kind,
    name,
    namespace,
  }));
  await box.patch(named, "argocd-application-controller", { status: { resources } }, "status");
  return objects;
}

export async function deploy(box: Sandbox, app: any): Promise<any[]> {
  await box.apply(app, "argocd-server");
  return sync(box, app);
}
