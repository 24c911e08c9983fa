// A source that is a chart. Argo CD runs `helm template`, and keeps no release.
import { join } from "node:path";
import { arrayAt, isObject, objectAt, stringAt, stringsAt, textAt, type JsonObject } from "../../../base/json";
import { quoted } from "../../../base/wording";
import { attempt, ClusterError } from "../../../cluster/failure";
import type { ClusterReader } from "../../../cluster/reader";
import { nameOf } from "../../../cluster/reply-shapes";
import { OPAQUE } from "../../../fields/opaque";
import { ARGO_CONTROLLER } from "../../../managers/deployer";
import { isFile } from "../../../system/files";
import { ChartRunner, HELD, withoutCredentials } from "../../helm/render/chart-runner";
import { buildDependencies } from "../../helm/render/dependencies";
import { fetchRemoteChart, HOW_TO_FETCH } from "../../helm/render/remote-chart";
import { renderRelease } from "../../helm/render/render-release";
import { ReleaseRendering } from "../../helm/trace/rendering";
import { isUrl, type Setting, type Upgrade } from "../../helm/upgrade";
import { valuesIn } from "../../helm/values";
import { NotAtHand, SourceError } from "../../source";
import { fileWith } from "../../trace/changes";
import type { Rendering } from "../../trace/rendering";
import { placeOrName, type Maker } from "../definition";
import type { Repository } from "../repository";
import type { PartJob } from "./part-job";
import { valueFilePath, type Part } from "./parts";

/** The files of this repository that the chart is given. */
export function valueFilesOf(part: Part, application: JsonObject, repository: Repository): string[] {
  const entries = [
    ...stringsAt(part.spec, "helm", "valueFiles"),
    ...arrayAt(part.spec, "helm", "fileParameters").flatMap((parameter) => stringAt(parameter, "path") ?? []),
  ];
  return entries.flatMap((entry) => valueFilePath(entry, part, application, repository) ?? []);
}

export async function renderChartPart(job: PartJob): Promise<{ rendering: Rendering; maker: Maker }> {
  const { part, definition, tools } = job;
  const { disk } = job.repository;
  const application = definition.value;
  const helm = objectAt(part.spec, "helm");
  const values = stringsAt(helm, "valueFiles").flatMap((entry) => {
    const path = fileOf(entry, job);
    if (isFile(disk, path)) return [path];
    if (helm.ignoreMissingValueFiles === true) return [];
    throw new SourceError(
      `Its value file ${quoted(entry)} does not exist. Correct the path, or set ignoreMissingValueFiles.`,
    );
  });
  const upgrade: Upgrade = {
    disk,
    ...(part.folder === undefined
      ? await fetched(job)
      : { chart: part.folder, addedFiles: await buildDependencies(disk, part.folder, tools) }),
    release: textAt(helm, "releaseName") ?? nameOf(application),
    namespace: textAt(helm, "namespace") ?? textAt(application, "spec", "destination", "namespace") ?? "default",
    values,
    driver: {
      manager: ARGO_CONTROLLER,
      tool: job.tool,
      place: placeOrName(definition),
      sites: job.sites,
      templateFlags: await templateFlags(helm, job.reader),
      valuesWith: async (changed) => inlineValues(objectAt(await job.specWith(changed), "helm"), job),
      finish: (manifest) => Promise.resolve(job.finish(manifest)),
    },
  };
  const render = await renderRelease(await ChartRunner.open(upgrade, tools), undefined, true);
  const rendering = new ReleaseRendering(upgrade, render);
  const maker: Maker = {
    manifest: render.manifest,
    place: placeOrName(definition),
    sites: rendering.sites,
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
  const [url = "", name = ""] = [stringAt(spec, "repoURL"), stringAt(spec, "chart")];
  if (!tools.fetchCharts) throw new NotAtHand(`Its chart ${quoted(name)} is not in this repository. ${HOW_TO_FETCH}`);
  // Argo CD writes a registry without a scheme.
  const remote = { repository: isUrl(url) ? url : `oci://${url}`, name, version: textAt(spec, "targetRevision") };
  return { chart: join(HELD, "chart"), heldChart: await fetchRemoteChart(remote, tools) };
}

function inlineValues(helm: JsonObject, job: PartJob): { values: JsonObject; settings: Setting[] } {
  const { valuesObject } = helm;
  const values = isObject(valuesObject) ? valuesObject : valuesIn(fileWith("", stringAt(helm, "values") ?? ""));
  const parameters = arrayAt(helm, "parameters").map((parameter): Setting => {
    const value = withBuildVariables(stringAt(parameter, "value") ?? "", job);
    // A comma would start another setting, except in a list.
    const escaped = /^\{.*\}$/s.test(value) ? value : value.replace(/(?<!\\),/g, "\\,");
    const flag = objectAt(parameter).forceString === true ? "--set-string" : "--set";
    return { flag, argument: `${stringAt(parameter, "name") ?? ""}=${escaped}` };
  });
  const files = arrayAt(helm, "fileParameters").map((parameter) => ({
    flag: "--set-file",
    argument: `${stringAt(parameter, "name") ?? ""}=${fileOf(stringAt(parameter, "path") ?? "", job)}`,
  }));
  return { values, settings: [...parameters, ...files] };
}

/** Argo CD fills in variables about the build. Those that only it knows, such as the commit, are opaque. */
function withBuildVariables(text: string, { definition: { value }, part: { spec } }: PartJob): string {
  const known: Readonly<Record<string, string | undefined>> = {
    ARGOCD_APP_NAME: nameOf(value),
    ARGOCD_APP_NAMESPACE: stringAt(value, "spec", "destination", "namespace"),
    ARGOCD_APP_PROJECT_NAME: stringAt(value, "spec", "project"),
    ARGOCD_APP_SOURCE_PATH: stringAt(spec, "path"),
    ARGOCD_APP_SOURCE_REPO_URL: stringAt(spec, "repoURL"),
    ARGOCD_APP_SOURCE_TARGET_REVISION: stringAt(spec, "targetRevision"),
  };
  return text.replace(/\$(?:\$|(\w+)|\{(\w+)\})/g, (_, bare?: string, braced?: string) => {
    const name = bare ?? braced;
    if (name === undefined) return "$";
    return /^(ARGOCD_|KUBE_)/.test(name) ? (known[name] ?? OPAQUE) : "";
  });
}

async function templateFlags(helm: JsonObject, reader: ClusterReader): Promise<string[]> {
  const [version, resources] = await Promise.all([attempt(reader.version()), attempt(reader.resources())]);
  const kubeVersion =
    textAt(helm, "kubeVersion") ?? (version instanceof ClusterError ? undefined : /\d+\.\d+\.\d+/.exec(version)?.[0]);
  const served =
    resources instanceof ClusterError
      ? []
      : resources.flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`]);
  const stated = stringsAt(helm, "apiVersions");
  return [
    ...(helm.skipCrds === true ? [] : ["--include-crds"]),
    ...(helm.skipSchemaValidation === true ? ["--skip-schema-validation"] : []),
    ...(kubeVersion === undefined ? [] : [`--kube-version=${kubeVersion}`]),
    // One argument with all of them can be too long to start a program with.
    ...Array.from(new Set(stated.length > 0 ? stated : served), (api) => `--api-versions=${api}`),
  ];
}
