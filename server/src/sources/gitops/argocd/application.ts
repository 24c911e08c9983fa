import { arrayAt, stringAt, textAt, type JsonObject } from "../../../base/json";
import { isFile, type Files } from "../../../system/files";
import { filesWithDependencies } from "../../helm/render/dependencies";
import { filesOf } from "../../kustomize/kustomization";
import { editedLayers } from "../../kustomize/recipe";
import type { Outline, Source } from "../../source";
import { typeIn } from "../catalog";
import { OTHER_CLUSTER, type Controller, type Resolution } from "../controller";
import { digestOf, namespaceOf, qualifiedName } from "../definition";
import { outlineOfLayers } from "../outline";
import { onlyByController } from "../rules";
import { buildApplication, type ArgoApplication } from "./application-build";
import { valueFilesOf } from "./chart-part";
import { filesOfDirectory, layerOfDirectory } from "./directory";
import { editedByArgo } from "./kustomize-edits";
import { partsOf, type Part } from "./parts";
import { syncRules } from "./sync-rules";
import { isTrackedBy } from "./tracking";

const TITLE = "Argo CD Application";

export const ARGO_APPLICATION: Controller = {
  type: typeIn("argoproj.io", "Application"),
  kind: "argocd",
  title: TITLE,
  usualNamespace: "argocd",
  hasDeployed: (definition, object) => isTrackedBy(definition, object),
  resolve(definition, { repository }): Promise<Resolution> {
    const { value } = definition;
    const parts = partsOf(value, repository);
    const paths = parts.flatMap((part) => part.folder ?? valueFilesOf(part, value, repository));
    const source = isForThisCluster(value)
      ? applicationSource({ definition, repository }, parts, paths)
      : OTHER_CLUSTER;
    return Promise.resolve({ paths, source });
  },
};

function isForThisCluster(application: JsonObject): boolean {
  const name = textAt(application, "spec", "destination", "name");
  const server = stringAt(application, "spec", "destination", "server") ?? "";
  return name === undefined
    ? /^https:\/\/kubernetes\.default\.svc(\.cluster\.local)?(:443)?\/?$/.test(server)
    : name === "in-cluster";
}

function applicationSource(application: ArgoApplication, parts: readonly Part[], paths: readonly string[]): Source {
  const { definition, repository } = application;
  const { value } = definition;
  const { disk } = repository;
  const label = `${TITLE} ${qualifiedName(value)}`;
  const definedIn = definition.place()?.file;
  const unread = {
    namespace: namespaceOf(value),
    trackingMethod: undefined,
    instanceLabel: undefined,
    buildFlags: [],
    ignoreDifferences: [],
  };
  const filesOfPart = (part: Part): string[] => [
    ...part.overrideFiles,
    ...valueFilesOf(part, value, repository),
    ...filesInFolder(disk, part),
  ];
  const source: Source = {
    id: `${label} ${digestOf(disk, definition)}`,
    deployId: label,
    noun: "Application",
    path: paths[0] ?? definedIn ?? repository.root,
    definedIn,
    deployer: syncRules(value, unread),
    writePolicy: parts.some(({ tool }) => tool === "helm")
      ? onlyByController("Fieldwise never applies a chart, since it would not run the hooks as Argo CD does.")
      : { kind: "allowed" },
    label: () => label,
    isRepresentedBy: () => true,
    files: () => [...new Set([...parts.flatMap(filesOfPart), ...definition.files()])],
    outline: () => outlineOf(disk, parts),
    build: (reader, tools) => buildApplication(source, application, reader, tools),
  };
  return source;
}

function outlineOf(disk: Files, parts: readonly Part[]): Outline | undefined {
  const layers = parts.map(({ folder, tool, spec }) => {
    // A component that only the Application names may be a remote one.
    if (folder === undefined || arrayAt(spec, "kustomize", "components").length > 0) return undefined;
    if (tool === "directory") return [layerOfDirectory(disk, folder, spec)];
    return tool === "kustomize" ? editedLayers(editedByArgo(disk, folder, spec)) : undefined;
  });
  const patches = parts.flatMap(({ spec }) => arrayAt(spec, "kustomize", "patches"));
  return layers.every((some) => some !== undefined) ? outlineOfLayers(layers.flat(), patches) : undefined;
}

function filesInFolder(disk: Files, { folder, tool, spec }: Part): string[] {
  if (folder === undefined) return [];
  if (tool === "directory") return filesOfDirectory(disk, folder, spec);
  return tool === "kustomize"
    ? filesOf(editedLayers(editedByArgo(disk, folder, spec))).filter((path) => isFile(disk, path))
    : filesWithDependencies(disk, folder);
}
