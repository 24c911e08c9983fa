import { equal, stringAt, stringifyJson, textAt, type JsonObject } from "../../../base/json";
import { unlessFailed } from "../../../cluster/failure";
import type { ClusterReader } from "../../../cluster/reader";
import { namespaceOf, qualifiedName } from "../../../fields/identity";
import type { Files } from "../../../system/files";
import { dependenciesOf, filesOfChart } from "../../helm/chart";
import { filesWithDependencies } from "../../helm/render/dependencies";
import { inputsOfLayers } from "../../kustomize/kustomization";
import type { Source } from "../../source";
import { readSourceFile } from "../../source-file";
import { readLive, typeIn } from "../catalog";
import { controlledSource, OTHER_CLUSTER, refusingFaults, type Controller, type Following } from "../controller";
import { referenceTo } from "../definition";
import { outlineOfChart, outlineOfLayers } from "../outline";
import { isThisRepository, type Repository } from "../repository";
import { onlyByController } from "../rules";
import { buildApplication, type ArgoApplication } from "./application-build";
import { valueFilesOf } from "./chart-part";
import { deletedWith } from "./deletions";
import { IN_CLUSTER, serverOf } from "./destination";
import { layersOfPart, partsOf, sourcesOf, type Part } from "./parts";
import { projectOf } from "./project";
import { defaultSettings } from "./settings";
import { decodeApplication } from "./specs";
import { syncRules } from "./sync-rules";
import { isTrackedBy } from "./tracking";
import { uncheckedApplication } from "./unmodelled";

const TITLE = "Argo CD Application";

export const ARGO_APPLICATION: Controller = {
  type: typeIn("argoproj.io", "Application"),
  kind: "argocd",
  title: TITLE,
  usualNamespace: "argocd",
  hasDeployed: (definition, object) => isTrackedBy(definition, object),
  onDeletion: (live) => Promise.resolve(deletedWith(live)),
  resolve: refusingFaults(TITLE, async (definition, catalog, hub) => {
    const { value } = definition;
    const { repository } = catalog;
    const parts = partsOf(value, repository);
    const paths = pathsOfApplication(value, repository, parts);
    const isWanted = paths.length + definition.files().length > 0;
    const home = textAt(value, "status", "controllerNamespace") ?? namespaceOf(value);
    const server = isWanted ? await serverOf(value, home, catalog, hub) : undefined;
    const destination =
      server === IN_CLUSTER.server ? {} : catalog.destinationOf(server, [...definition.files(), ...paths]);
    const source = destination
      ? applicationSource({ definition, catalog, hub, ...destination }, parts, paths)
      : OTHER_CLUSTER;
    const problems = [decodeApplication(value), ...sourcesOf(value), ...parts].map(({ problem }) => problem);
    return { paths, source, problem: problems.find((one) => one !== undefined) };
  }),
};

export function pathsOfApplication(
  application: JsonObject,
  repository: Repository,
  parts = partsOf(application, repository),
): string[] {
  return parts.flatMap((part) => part.folder ?? valueFilesOf(part, application, repository));
}

function applicationSource(application: ArgoApplication, parts: readonly Part[], paths: readonly string[]): Source {
  const { definition, catalog, hub, context } = application;
  const { repository } = catalog;
  const { value } = definition;
  const filesOfPart = (disk: Files, part: Part): string[] => {
    const { folder, tool } = part;
    const layers = layersOfPart(disk, part);
    const given = [...part.overrideFiles, ...valueFilesOf(part, value, { ...repository, disk })];
    if (layers || folder === undefined) return [...given, ...inputsOfLayers(disk, layers ?? [])];
    // A plugin may read any file of its folder.
    return [...given, ...(tool === "helm" ? filesWithDependencies : filesOfChart)(disk, folder)];
  };
  const project = catalog.inRepository(projectOf(value, namespaceOf(value)));
  return controlledSource(TITLE, definition, catalog, {
    path: paths[0],
    context,
    deployer: syncRules(value, defaultSettings(namespaceOf(value))),
    writePolicy: parts.some(({ tool }) => tool === "helm")
      ? onlyByController("Fieldwise never applies a chart, since it would not run the hooks as Argo CD does.")
      : { kind: "allowed" },
    referenced: project && [project],
    inputs: (disk) => partsOf(value, { ...repository, disk }).flatMap((part) => filesOfPart(disk, part)),
    outline: () => {
      const { disk } = repository;
      const [only, ...others] = parts;
      // What a dependency renders is in no file.
      if (only?.tool === "helm" && only.folder !== undefined && others.length === 0) {
        const files = filesOfPart(disk, only);
        if (dependenciesOf(disk, only.folder).length > 0 || files.some((file) => file.endsWith(".tgz")))
          return undefined;
        return outlineOfChart([
          stringifyJson(only.spec.helm.valuesObject ?? only.spec.helm.values),
          ...files.map((file) => readSourceFile(disk, file).text),
        ]);
      }
      const layers = parts.map((part) => layersOfPart(disk, part));
      const patches = parts.flatMap(({ spec }) => spec.kustomize.patches);
      return layers.every((some) => some !== undefined) ? outlineOfLayers(layers.flat(), patches) : undefined;
    },
    following: () => followingOf(value, repository, hub),
    build: (source, reader, tools, disk) =>
      buildApplication(source, application, { ...repository, disk }, reader, tools),
    unmodelled: () => uncheckedApplication(definition, parts, hub),
  });
}

/** The revision at which the Application reads this repository. */
async function followingOf(
  application: JsonObject,
  repository: Repository,
  hub: ClusterReader,
): Promise<Following | undefined> {
  const revisionsOf = (one: JsonObject): string[] => [
    ...new Set(
      sourcesOf(one)
        .filter(({ chart, repoURL, path }) => chart === undefined && isThisRepository(repository, repoURL, path ?? "."))
        .map(({ targetRevision = "HEAD" }) => targetRevision),
    ),
  ];
  const names = revisionsOf(application);
  if (names.length === 0) return undefined;
  const live = unlessFailed(await readLive(hub, referenceTo(application)));
  const isMoved = !live || !equal(revisionsOf(live), names);
  const commit = isMoved ? undefined : stringAt(live, "status", "sync", "revision");
  return {
    revisions: names.map((name) => ({ kind: "name", name, commit })),
    isMoved,
    subject: `The ${TITLE} ${qualifiedName(application)}`,
  };
}
