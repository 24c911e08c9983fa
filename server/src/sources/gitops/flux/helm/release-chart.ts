// Where the chart of a HelmRelease can be had: in this repository, in the release's record, or from its own repository.
import { join, relative } from "node:path";
import { dig, equal, stringAt, type Json, type JsonObject } from "../../../../base/json";
import { unlessFailed } from "../../../../cluster/failure";
import type { ClusterReader } from "../../../../cluster/reader";
import { isOpaqueText } from "../../../../fields/opaque";
import { isFile, type Files } from "../../../../system/files";
import { samePath } from "../../../../system/paths";
import { filesOfChart } from "../../../helm/chart";
import type { Revision } from "../../../helm/record/record";
import { HELD } from "../../../helm/render/chart-runner";
import { buildDependencies } from "../../../helm/render/dependencies";
import { fetchRemoteChart, isExactVersion, type RemoteChart } from "../../../helm/render/remote-chart";
import { mergeValues, valueLeaves, valuesIn, type Upgrade } from "../../../helm/upgrade";
import { filesToCopy, SourceError, type Tools } from "../../../program";
import type { Definition } from "../../../source";
import { readSourceFile } from "../../../source-file";
import { readLive, typeIn, type Catalog } from "../../catalog";
import { referenceTo } from "../../definition";
import { folderIn, referenceIn } from "../artifact";
import { SOURCE_GROUP } from "../marks";
import { decodeFluxSource, decodeHelmRelease, type FluxSourceSpec } from "../specs";

/** What a HelmRelease says about its chart. */
export interface ChartSpec {
  /** As in the spec of a HelmChart. */
  readonly spec: FluxSourceSpec;
  /** The object that `spec.chartRef` names, if it could be read. */
  readonly referenced?: Definition;
  readonly folder?: string;
  /** Files in the repository that take the place of the chart's defaults. */
  readonly valuesFiles: readonly string[];
  /** Set where the spec of `referenced` does not decode. */
  readonly problem?: string;
}

export async function chartSpecOf(owner: JsonObject, catalog: Catalog, reader: ClusterReader): Promise<ChartSpec> {
  const { chartRef, chart } = decodeHelmRelease(owner).spec;
  const reference = chartRef && referenceIn(owner, chartRef);
  if (reference?.type === typeIn(SOURCE_GROUP, "ExternalArtifact"))
    return { spec: chart.spec, folder: await folderIn(reference, ".", catalog, reader), valuesFiles: [] };
  const referenced = reference && (await catalog.findIfReadable(reader, reference));
  const { spec, problem } = referenced
    ? decodeFluxSource(referenced.value, "chartRef's ")
    : { ...chart, problem: undefined };
  const source = referenceIn(referenced?.value ?? owner, spec.sourceRef);
  const inSource = (path: string): Promise<string | undefined> => folderIn(source, path, catalog, reader);
  const folder = await inSource(spec.chart ?? ".");
  const files = folder === undefined ? [] : await Promise.all(spec.valuesFiles.map(inSource));
  const valuesFiles = files
    .filter((file) => file !== undefined)
    .filter((file) => !spec.ignoreMissingValuesFiles || isFile(catalog.repository.disk, file));
  return { spec, referenced, folder, valuesFiles, problem };
}

export type FoundChart = Pick<Upgrade, "chart" | "heldChart" | "addedFiles" | "values">;

export interface ChartSearch {
  readonly owner: JsonObject;
  readonly chart: ChartSpec;
  readonly deployed: Revision | undefined;
  readonly catalog: Catalog;
  readonly disk: Files;
  readonly reader: ClusterReader;
  readonly tools: Tools;
}

/** Rejects with a SourceError that says why the chart is not at hand. */
export async function findChart(search: ChartSearch): Promise<FoundChart> {
  const { chart, deployed, disk, tools } = search;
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
  return { ...held, heldChart: await fetchRemoteChart(remote, tools, lack) };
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
  const kept = filesOfChart(disk, chart).filter((file) => !samePath(file, own));
  const others = filesToCopy(disk, kept);
  const heldChart = new Map([...others, ...addedFiles].map(([file, content]) => [relative(chart, file), content]));
  return { chart, values: files, heldChart };
}

function versionIn({ version, ref }: FluxSourceSpec): string | undefined {
  return version ?? ref.semver ?? ref.tag;
}

/** A range counts as met if the cluster has the same one, since that is how the deployed version was chosen. */
async function isDeployedChart(
  { owner, chart: { spec, referenced }, reader }: ChartSearch,
  deployed: Revision,
): Promise<boolean> {
  const { metadata } = deployed.chart;
  const plain = (version: string | undefined): string | undefined => version?.replace(/^v|[+_].*/g, "");
  const version = versionIn(spec);
  const name = (spec.chart ?? spec.url)?.replace(/.*\//, "");
  if (isExactVersion(version) && plain(version) !== plain(stringAt(metadata, "version"))) return false;
  if (isExactVersion(version) && name === metadata.name && spec.valuesFiles.length === 0) return true;
  const live = unlessFailed(await readLive(reader, referenceTo(referenced?.value ?? owner)));
  if (!live) return false;
  const liveSpec = referenced ? decodeFluxSource(live).spec : decodeHelmRelease(live).spec.chart.spec;
  const choiceIn = (of: FluxSourceSpec): Json => [versionIn(of) ?? "*", of.chart ?? "", of.url ?? "", of.valuesFiles];
  return name !== undefined && equal(choiceIn(spec), choiceIn(liveSpec));
}

async function remoteChartOf({ owner, chart, catalog, reader }: ChartSearch): Promise<RemoteChart | undefined> {
  const { spec, referenced } = chart;
  const version = versionIn(spec);
  if (referenced?.value.kind === "OCIRepository")
    return { repository: spec.url ?? "", name: "", version, isPlainHttp: spec.insecure };
  if (spec.sourceRef.kind !== "HelmRepository" || spec.valuesFiles.length > 0) return undefined;
  const found = await catalog.findIfReadable(reader, referenceIn(referenced?.value ?? owner, spec.sourceRef));
  const { spec: repository, problem } = decodeFluxSource(found?.value ?? {}, "HelmRepository's ");
  const { url, insecure } = repository;
  if (problem !== undefined) throw new SourceError(problem);
  if (url === undefined || isOpaqueText(url)) return undefined;
  return { repository: url, name: spec.chart ?? "", version, isPlainHttp: insecure };
}
