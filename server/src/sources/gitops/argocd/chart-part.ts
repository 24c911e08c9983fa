// A source that is a chart. Argo CD runs `helm template`, and keeps no release.
import { join } from "node:path";
import { arrayAt, type JsonObject } from "../../../base/json";
import { quoted } from "../../../base/wording";
import { attempt, ClusterError, unlessFailed } from "../../../cluster/failure";
import type { ClusterReader } from "../../../cluster/reader";
import { nameOf } from "../../../fields/identity";
import { ARGO_CONTROLLER } from "../../../managers/deployer";
import { filesBelow, isFile } from "../../../system/files";
import { displayPath } from "../../../system/paths";
import { ChartRunner, HELD } from "../../helm/render/chart-runner";
import { buildDependencies } from "../../helm/render/dependencies";
import { fetchRemoteChart, withoutCredentials } from "../../helm/render/remote-chart";
import { renderRelease } from "../../helm/render/render-release";
import { ReleaseRendering } from "../../helm/trace/rendering";
import { isUrl, valuesIn, type Setting, type Upgrade } from "../../helm/upgrade";
import { NotAtHand, SourceError } from "../../program";
import { sourceFileOf } from "../../source-file";
import type { Rendering } from "../../trace/rendering";
import { placeOrName, type Maker } from "../definition";
import { pathIn, type Repository } from "../repository";
import { valueFilePath, type Part, type PartJob } from "./parts";
import { fixedPartOf, matchesPath } from "./patterns";
import { decodeApplication, type ArgoSource } from "./specs";

/** The files of this repository that the chart is given. */
export function valueFilesOf(part: Part, application: JsonObject, repository: Repository): string[] {
  const { valueFiles, fileParameters } = part.spec.helm;
  const entries = [...valueFiles, ...fileParameters.map(({ path }) => path)];
  return entries
    .flatMap((entry) => valueFilePath(entry, part, application, repository) ?? [])
    .flatMap((path) => filesMatching(path, repository));
}

/** The matches of a pattern in their lexical order, or the path itself if it is none. */
function filesMatching(path: string, repository: Repository): string[] {
  const { root, disk } = repository;
  const pattern = displayPath(path, root);
  if (!/[*?[]/.test(pattern)) return [path];
  const all = filesBelow(disk, pathIn(repository, fixedPartOf(pattern)), "search");
  return all.filter((file) => matchesPath(pattern, displayPath(file, root)));
}

export async function renderChartPart(job: PartJob): Promise<{ rendering: Rendering; maker: Maker }> {
  const { part, definition, tools } = job;
  const { disk } = job.repository;
  const application = definition.value;
  const { helm } = part.spec;
  const named = helm.valueFiles.map((entry) => fileOf(entry, job));
  const values = helm.valueFiles.flatMap((entry) => {
    const path = fileOf(entry, job);
    const found = filesMatching(path, job.repository).filter((file) => isFile(disk, file));
    // A file that is listed by its name keeps that place.
    if (found.length > 0) return found.filter((file) => file === path || !named.includes(file));
    if (helm.ignoreMissingValueFiles) return [];
    throw new SourceError(
      `Its value file ${quoted(entry)} does not exist. Correct the path, or set ignoreMissingValueFiles.`,
    );
  });
  const upgrade: Upgrade = {
    disk,
    ...(part.folder === undefined
      ? await fetched(job)
      : { chart: part.folder, addedFiles: await buildDependencies(disk, part.folder, tools) }),
    release: helm.releaseName ?? nameOf(application),
    namespace: helm.namespace ?? decodeApplication(application).spec.destination.namespace ?? "default",
    values,
    driver: {
      manager: ARGO_CONTROLLER,
      tool: job.tool,
      place: placeOrName(definition),
      sites: job.sites,
      templateFlags: await templateFlags(helm, job.reader),
      valuesWith: async (changed) => inlineValues(await job.specWith(changed), job),
      settingValue: (keys, value) => {
        const source = arrayAt(application, "spec", "sources").length > 0 ? ["sources", part.index] : ["source"];
        return definition.setting?.(["spec", ...source, "helm", "valuesObject", ...keys], value) ?? [];
      },
      finish: (manifest) => Promise.resolve(job.finish(manifest)),
    },
  };
  const render = await renderRelease(await ChartRunner.open(upgrade, tools), undefined, true);
  const rendering = new ReleaseRendering(upgrade, render);
  const maker: Maker = {
    manifest: render.manifest,
    place: placeOrName(definition),
    sites: () => rendering.sites,
    isInObject: () => false,
    filesAround: () => job.files(),
    render: (changed) => render.again({ changed }),
  };
  return { rendering, maker };
}

function fileOf(entry: string, { part, definition, repository }: PartJob): string {
  const path = valueFilePath(entry, part, definition.value, repository);
  if (path === undefined)
    throw new NotAtHand(`Its file ${quoted(withoutCredentials(entry))} is not in this repository.`);
  return path;
}

async function fetched({ part: { spec }, tools }: PartJob): Promise<Pick<Upgrade, "chart" | "heldChart">> {
  const { repoURL: url = "", chart: name = "", targetRevision: version } = spec;
  const lack = `Its chart ${quoted(name)} is not in this repository.`;
  // Argo CD writes a registry without a scheme.
  const remote = { repository: isUrl(url) ? url : `oci://${url}`, name, version };
  return { chart: join(HELD, "chart"), heldChart: await fetchRemoteChart(remote, tools, lack) };
}

function inlineValues({ helm }: ArgoSource, job: PartJob): { values: JsonObject; settings: Setting[] } {
  const parameters = helm.parameters.map(({ name, value, forceString }): Setting => {
    // A comma would start another setting, except in a list.
    const escaped = /^\{.*\}$/s.test(value) ? value : value.replace(/(?<!\\),/g, "\\,");
    return { flag: forceString ? "--set-string" : "--set", argument: `${name}=${escaped}` };
  });
  const { disk } = job.repository;
  const files = helm.fileParameters.map(({ name, path }) => {
    const file = fileOf(path, job);
    return disk.isAltered?.(file)
      ? { flag: "--set-literal", argument: `${name}=${disk.bytes(file).toString()}` }
      : { flag: "--set-file", argument: `${name}=${file}` };
  });
  return { values: helm.valuesObject ?? valuesIn(sourceFileOf("", helm.values)), settings: [...parameters, ...files] };
}

async function templateFlags(helm: ArgoSource["helm"], reader: ClusterReader): Promise<string[]> {
  const [version, resources] = await Promise.all([attempt(reader.version()), attempt(reader.resources())]);
  // Without the kinds, no object is predicted at all. Without the version alone, wrong ones would be.
  if (version instanceof ClusterError && !(resources instanceof ClusterError) && helm.kubeVersion === undefined)
    throw new SourceError(`Its chart needs the cluster's version. ${version.message}`);
  const kubeVersion = helm.kubeVersion ?? /\d+\.\d+\.\d+/.exec(unlessFailed(version) ?? "")?.[0];
  const served = (unlessFailed(resources) ?? []).flatMap(({ apiVersion, kind }) => [
    apiVersion,
    `${apiVersion}/${kind}`,
  ]);

  return [
    ...(helm.skipCrds ? [] : ["--include-crds"]),
    ...(helm.skipSchemaValidation ? ["--skip-schema-validation"] : []),
    ...(kubeVersion === undefined ? [] : [`--kube-version=${kubeVersion}`]),
    // One argument with all of them can be too long to start a program with.
    ...Array.from(new Set(helm.apiVersions.length > 0 ? helm.apiVersions : served), (api) => `--api-versions=${api}`),
  ];
}
