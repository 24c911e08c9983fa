// Where the chart of a HelmRelease can be had: in this repository, in the release's record, or from its own repository.
import { join, relative } from "node:path";
import { dig, equal, objectAt, stringAt, stringsAt, textAt, type Json, type JsonObject } from "../../../base/json";
import { ClusterError } from "../../../cluster/failure";
import type { ClusterReader } from "../../../cluster/reader";
import { isOpaqueText } from "../../../fields/opaque";
import { filesBelow, isFile, type Files } from "../../../system/files";
import { samePath } from "../../../system/paths";
import type { Revision } from "../../helm/record/record";
import { HELD } from "../../helm/render/chart-runner";
import { buildDependencies } from "../../helm/render/dependencies";
import { fetchRemoteChart, HOW_TO_FETCH, isExactVersion, type RemoteChart } from "../../helm/render/remote-chart";
import type { Upgrade } from "../../helm/upgrade";
import { mergeValues, valueLeaves, valuesIn } from "../../helm/values";
import { SourceError, type Definition, type Tools } from "../../source";
import { readSourceFile } from "../../source-file";
import { readLive, referenceTo, typeIn, type Catalog } from "../catalog";
import { folderIn, sourceReference } from "./artifact";
import { SOURCE_GROUP } from "./marks";

/** What a HelmRelease says about its chart. */
export interface ChartSpec {
  /** As in the spec of a HelmChart. */
  readonly spec: JsonObject;
  /** The object that `spec.chartRef` names, if it could be read. */
  readonly referenced?: Definition;
  readonly folder?: string;
  /** Files in the repository that take the place of the chart's defaults. */
  readonly valuesFiles: readonly string[];
}

export async function chartSpecOf(owner: JsonObject, catalog: Catalog, reader: ClusterReader): Promise<ChartSpec> {
  const ref = dig(owner, "spec", "chartRef");
  const reference = sourceReference(ref, owner);
  if (reference.type === typeIn(SOURCE_GROUP, "ExternalArtifact"))
    return { spec: {}, folder: await folderIn(reference, ".", catalog, reader), valuesFiles: [] };
  const found = ref === undefined ? undefined : await catalog.find(reader, reference);
  const referenced = found instanceof ClusterError ? undefined : found;
  const spec = referenced ? objectAt(referenced.value, "spec") : objectAt(owner, "spec", "chart", "spec");
  const source = sourceReference(spec.sourceRef, referenced?.value ?? owner);
  const inSource = (path: string): Promise<string | undefined> => folderIn(source, path, catalog, reader);
  const folder = await inSource(stringAt(spec, "chart") ?? ".");
  const files = folder === undefined ? [] : await Promise.all(stringsAt(spec, "valuesFiles").map(inSource));
  const valuesFiles = files.filter((file) => file !== undefined);
  return {
    spec,
    referenced,
    folder,
    valuesFiles:
      spec.ignoreMissingValuesFiles === true
        ? valuesFiles.filter((path) => isFile(catalog.repository.disk, path))
        : valuesFiles,
  };
}

export type FoundChart = Pick<Upgrade, "chart" | "heldChart" | "addedFiles" | "values">;

export interface ChartSearch {
  readonly owner: JsonObject;
  readonly chart: ChartSpec;
  readonly deployed: Revision | undefined;
  readonly catalog: Catalog;
  readonly reader: ClusterReader;
  readonly tools: Tools;
}

/** Rejects with a SourceError that says why the chart is not at hand. */
export async function findChart(search: ChartSearch): Promise<FoundChart> {
  const { chart, deployed, tools } = search;
  const { disk } = search.catalog.repository;
  if (chart.folder !== undefined)
    return withValuesFiles(disk, chart.folder, chart.valuesFiles, await buildDependencies(disk, chart.folder, tools));
  const held = { chart: join(HELD, "chart"), values: [] };
  const isDeployed = deployed !== undefined && (await isDeployedChart(search, deployed));
  const recorded = isDeployed ? deployed.chartFiles() : undefined;
  if (recorded) return { ...held, heldChart: recorded };
  const remote = await remoteChartOf(search);
  const cause = !deployed
    ? "no record of the release could be read"
    : isDeployed
      ? "the release's record does not include its subcharts"
      : "the release's record contains another chart or version";
  const lack = `Its chart is not in this repository, and ${cause}.`;
  if (!remote)
    throw new SourceError(
      `${lack} Fieldwise fetches only from a HelmRepository or OCIRepository that it can read, and only if valuesFiles is not set.`,
    );
  if (!tools.fetchCharts) throw new SourceError(`${lack} ${HOW_TO_FETCH}`);
  return { ...held, heldChart: await fetchRemoteChart(remote, tools) };
}

/** The files replace the chart's values.yaml. Laying them over it gives the same, if they list it or repeat its keys. */
function withValuesFiles(
  disk: Files,
  chart: string,
  files: readonly string[],
  addedFiles: ReadonlyMap<string, Buffer>,
): FoundChart {
  const own = join(chart, "values.yaml");
  const given = mergeValues(files.map((file) => valuesIn(readSourceFile(disk, file))));
  const dropped =
    files.length === 0
      ? []
      : valueLeaves(valuesIn(readSourceFile(disk, own))).filter((keys) => dig(given, ...keys) === undefined);
  if (dropped.length === 0) return { chart, values: files, addedFiles };
  const others = filesBelow(disk, chart).flatMap((file) =>
    samePath(file, own) ? [] : [[file, disk.bytes(file)] as const],
  );
  const heldChart = new Map([...others, ...addedFiles].map(([file, content]) => [relative(chart, file), content]));
  return { chart, values: files, heldChart };
}

function versionIn(spec: JsonObject): string | undefined {
  return textAt(spec, "version") ?? textAt(spec, "ref", "semver") ?? textAt(spec, "ref", "tag");
}

/** A range counts as met if the cluster has the same one, since that is how the deployed version was chosen. */
async function isDeployedChart(
  { owner, chart: { spec, referenced }, reader }: ChartSearch,
  deployed: Revision,
): Promise<boolean> {
  const { metadata } = deployed.chart;
  const plain = (version: string | undefined): string | undefined => version?.replace(/^v|[+_].*/g, "");
  const version = versionIn(spec);
  const name = (stringAt(spec, "chart") ?? stringAt(spec, "url"))?.replace(/.*\//, "");
  if (isExactVersion(version) && plain(version) !== plain(stringAt(metadata, "version"))) return false;
  if (isExactVersion(version) && name === metadata.name && spec.valuesFiles === undefined) return true;
  const live = await readLive(reader, referenceTo(referenced?.value ?? owner));
  if (live === undefined || live instanceof ClusterError) return false;
  const liveSpec = referenced ? objectAt(live, "spec") : objectAt(live, "spec", "chart", "spec");
  const choiceIn = (given: JsonObject): Json[] => [
    versionIn(given) ?? "*",
    ...["chart", "url", "valuesFiles"].map((key) => given[key] ?? null),
  ];
  return name !== undefined && equal(choiceIn(spec), choiceIn(liveSpec));
}

async function remoteChartOf({
  owner,
  chart: { spec, referenced },
  catalog,
  reader,
}: ChartSearch): Promise<RemoteChart | undefined> {
  const version = versionIn(spec);
  if (referenced?.value.kind === "OCIRepository")
    return { repository: stringAt(spec, "url") ?? "", name: "", version, isPlainHttp: spec.insecure === true };
  if (stringAt(spec, "sourceRef", "kind") !== "HelmRepository" || spec.valuesFiles !== undefined) return undefined;
  const found = await catalog.find(reader, sourceReference(spec.sourceRef, referenced?.value ?? owner));
  const repository = objectAt(found instanceof ClusterError ? undefined : found?.value, "spec");
  const url = textAt(repository, "url");
  if (url === undefined || isOpaqueText(url)) return undefined;
  return { repository: url, name: stringAt(spec, "chart") ?? "", version, isPlainHttp: repository.insecure === true };
}
