import { namespaceOf } from "../../../fields/identity";
import type { Files } from "../../../system/files";
import { filesOfChart } from "../../helm/chart";
import { filesWithDependencies } from "../../helm/render/dependencies";
import { inputsOfLayers } from "../../kustomize/kustomization";
import type { Source } from "../../source";
import { typeIn } from "../catalog";
import { controlledSource, OTHER_CLUSTER, refusingFaults, type Controller } from "../controller";
import { outlineOfLayers } from "../outline";
import { onlyByController } from "../rules";
import { buildApplication, type ArgoApplication } from "./application-build";
import { valueFilesOf } from "./chart-part";
import { layersOfPart, partsOf, sourcesOf, type Part } from "./parts";
import { decodeApplication } from "./specs";
import { syncRules } from "./sync-rules";
import { isTrackedBy } from "./tracking";
import { uncheckedApplication } from "./unmodelled";

const TITLE = "Argo CD Application";
const THIS_CLUSTER = /^https:\/\/kubernetes\.default\.svc(\.cluster\.local)?(:443)?\/?$/;

export const ARGO_APPLICATION: Controller = {
  type: typeIn("argoproj.io", "Application"),
  kind: "argocd",
  title: TITLE,
  usualNamespace: "argocd",
  hasDeployed: (definition, object) => isTrackedBy(definition, object),
  resolve: refusingFaults(TITLE, (definition, { repository }) => {
    const { value } = definition;
    const { spec, problem } = decodeApplication(value);
    const parts = partsOf(value, repository);
    const paths = parts.flatMap((part) => part.folder ?? valueFilesOf(part, value, repository));
    const { name, server } = spec.destination;
    const isHere = name === undefined ? THIS_CLUSTER.test(server) : name === "in-cluster";
    const source = isHere ? applicationSource({ definition, repository }, parts, paths) : OTHER_CLUSTER;
    const problems = [problem, ...[...sourcesOf(value), ...parts].map((one) => one.problem)];
    return Promise.resolve({ paths, source, problem: problems.find((one) => one !== undefined) });
  }),
};

function applicationSource(application: ArgoApplication, parts: readonly Part[], paths: readonly string[]): Source {
  const { definition, repository } = application;
  const { value } = definition;
  const filesOfPart = (disk: Files, part: Part): string[] => {
    const { folder, tool } = part;
    const layers = layersOfPart(disk, part);
    const given = [...part.overrideFiles, ...valueFilesOf(part, value, repository)];
    if (layers || folder === undefined) return [...given, ...inputsOfLayers(disk, layers ?? [])];
    // A plugin may read any file of its folder.
    return [...given, ...(tool === "helm" ? filesWithDependencies : filesOfChart)(disk, folder)];
  };
  return controlledSource(TITLE, definition, repository, {
    path: paths[0],
    deployer: syncRules(value, { namespace: namespaceOf(value), buildFlags: [], ignoreDifferences: [] }),
    writePolicy: parts.some(({ tool }) => tool === "helm")
      ? onlyByController("Fieldwise never applies a chart, since it would not run the hooks as Argo CD does.")
      : { kind: "allowed" },
    inputs: (disk) => parts.flatMap((part) => filesOfPart(disk, part)),
    outline: () => {
      const layers = parts.map((part) => layersOfPart(repository.disk, part));
      const patches = parts.flatMap(({ spec }) => spec.kustomize.patches);
      return layers.every((some) => some !== undefined) ? outlineOfLayers(layers.flat(), patches) : undefined;
    },
    build: (source, reader, tools) => buildApplication(source, application, reader, tools),
    unmodelled: (reader) => uncheckedApplication(definition, parts, reader),
  });
}
