// The repository of a world. A root Application deploys the folder apps, which has the project and the other definitions.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { application, ARGO_API, PERMITS_ALL } from "../controllers/argocd";
import { originOf } from "../controllers/replay";
import type { Sandbox } from "../support/sandbox";
import type { App, World } from "./history";

const GROUPS: Record<string, string> = {
  Deployment: "apps",
  Role: "rbac.authorization.k8s.io",
  RoleBinding: "rbac.authorization.k8s.io",
};

/** All histories share Argo CD's namespace, `home`, so each name there starts with the history's own namespace. */
export function definitionOf(box: Sandbox, home: string, kind: string, name: string, spec?: object): any {
  return {
    apiVersion: ARGO_API,
    kind,
    metadata: { name: `${box.namespace}-${name}`, namespace: home, labels: { history: box.namespace } },
    spec,
  };
}

export function rootOf(box: Sandbox, home: string): any {
  return definitionOf(box, home, "Application", "root", application(box, "", { path: "apps" }).spec);
}

/** With an empty `retry`, an automated sync that fails is not tried again. */
function specOf(box: Sandbox, { folder, revision, syncOptions, automated, ignoresReplicas }: App): object {
  const ignoreDifferences = [{ group: "apps", kind: "Deployment", jsonPointers: ["/spec/replicas"] }];
  return application(
    box,
    "",
    { path: `work/${folder}`, targetRevision: revision },
    {
      project: `${box.namespace}-project`,
      syncPolicy: { ...(syncOptions.length > 0 && { syncOptions }), automated, retry: {} },
      ...(ignoresReplicas && { ignoreDifferences }),
    },
  ).spec;
}

function setSpecOf(
  box: Sandbox,
  { generator, goTemplate, preserves, pattern }: World["set"] & {},
  apps: App[],
): object {
  const key = generator === "list" ? "folder" : "path.basename";
  const folder = goTemplate ? `{{ .${key} }}` : `{{${key}}}`;
  const generators = {
    list: { list: { elements: apps.map((app) => ({ folder: app.folder })) } },
    directories: { git: { repoURL: originOf(box), revision: "main", directories: [{ path: "work/*" }] } },
  };
  return {
    ...(goTemplate && { goTemplate }),
    generators: [generators[generator]],
    ...(preserves && { syncPolicy: { preserveResourcesOnDeletion: true } }),
    template: {
      metadata: { name: `${box.namespace}-${folder}`, labels: { history: box.namespace } },
      spec: specOf(box, { ...pattern, folder }),
    },
  };
}

export function writeWorld(box: Sandbox, home: string, { apps, set, forbiddenKinds }: World): void {
  for (const folder of ["apps", "work"]) rmSync(join(box.cwd, folder), { recursive: true, force: true });
  const namespaceResourceBlacklist = forbiddenKinds.map((kind) => ({ group: GROUPS[kind] ?? "", kind }));
  box.write(
    "apps/project.yaml",
    definitionOf(box, home, "AppProject", "project", { ...PERMITS_ALL, namespaceResourceBlacklist }),
  );
  if (set) box.write("apps/set.yaml", definitionOf(box, home, "ApplicationSet", "set", setSpecOf(box, set, apps)));
  for (const app of apps) {
    const definition = definitionOf(box, home, "Application", app.name, specOf(box, app));
    if (app.hasFinalizer) definition.metadata.finalizers = ["resources-finalizer.argocd.argoproj.io"];
    if (!set) box.write(`apps/${app.name}.yaml`, definition);
    const write = (name: string, content: string | object) => box.write(`work/${app.folder}/${name}`, content);
    const resources = app.objects.map(
      ({ metadata }) => `${app.tool === "helm" ? "templates/" : ""}${metadata.name}.yaml`,
    );
    app.objects.forEach((object, index) => write(resources[index], object));
    // Git would drop a folder without files.
    write("README.md", "The manifests of one Application.\n");
    if (app.tool === "kustomize") write("kustomization.yaml", { resources });
    if (app.tool === "helm") write("Chart.yaml", { apiVersion: "v2", name: app.folder, version: "1.0.0" });
  }
}
