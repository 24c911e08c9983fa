import { join } from "node:path";
import { listOf, quoted, shellWords } from "../../../base/wording";
import type { Files } from "../../../system/files";
import { coveredBy, includesPath, PathMap } from "../../../system/paths";
import { NotDeployed, SourceError } from "../../program";
import type { Source } from "../../source";
import type { Claim, DiskChange, Part, SourceIndex, SourceSearch } from "../../source-kind";
import { chartFoldersAmong, chartOf, isChart, isInEveryRelease, isLibrary, topChartOf } from "../chart";
import { RecordStore } from "../record/record";
import { releaseSource } from "../release";
import type { Upgrade } from "../upgrade";
import { confirmReleases, markedReleaseNames } from "./marked-releases";
import { RecordedReleases, type RecordedSearch } from "./recorded-releases";
import type { ValuesFiles } from "./values-files";

/** What was found without the records, and for which releases. */
interface Confirmation {
  readonly names: string;
  readonly releases: Promise<Upgrade[]>;
}

/** Tells which chart a file belongs to, and finds the releases of that chart. */
export class ChartIndex implements SourceIndex {
  constructor(
    private readonly disk: Files,
    private readonly valuesFiles: ValuesFiles,
    // These two outlast changes on disk: they take requests and renders, and know what the files held before an edit.
    private readonly recorded = new RecordedReleases(disk),
    private readonly confirmations = new PathMap<Confirmation>(),
  ) {}

  holds(file: string): boolean {
    return this.chartsOf(file).length > 0;
  }

  markerIn(folder: string): string | undefined {
    return isChart(this.disk, folder) ? join(folder, "Chart.yaml") : undefined;
  }

  partOf(file: string): Part {
    const isOwn = chartOf(this.disk, file) !== undefined;
    const role = `${isOwn ? "is part of" : "looks like values for"} a Helm chart`;
    const flagsFor = (chart: string): string => `${shellWords(["--helm", chart])} --release NAME`;
    return { role, noun: isOwn ? "chart" : undefined, folders: this.chartsOf(file).slice(0, 1), flagsFor };
  }

  claimAmong(files: readonly string[], isFree: (file: string) => boolean): Omit<Claim, "kind"> {
    const charts = [
      ...new Set(
        chartFoldersAmong(files)
          .filter((chart) => isFree(join(chart, "Chart.yaml")))
          .map((chart) => topChartOf(this.disk, chart)),
      ),
    ];
    return {
      noun: "chart",
      why: "The cluster has this release of the chart.",
      folders: charts.filter((chart) => !isLibrary(this.disk, chart)),
      widestAt: (chart) =>
        releaseSource({
          disk: this.disk,
          chart,
          release: "",
          namespace: "",
          values: this.valuesFiles.candidatesFor(chart),
        }),
      covers: coveredBy(charts),
      unused: () => [],
    };
  }

  async sourcesOf(file: string, search: SourceSearch, among?: readonly string[]): Promise<readonly Source[]> {
    const charts = this.chartsOf(file).filter((chart) => !among || includesPath(among, chart));
    if (charts.length === 0) return [];
    if (search.isSnapshot)
      throw new SourceError(
        "A snapshot does not say which release this chart is. Declare the release in .fieldwise.yaml or the fieldwise.sources setting.",
      );
    const searches = await Promise.all(charts.map((chart) => this.releasesOf(chart, search)));
    const found = searches.flatMap(({ releases }) => releases);
    const using = isInEveryRelease(this.disk, file) ? found : found.filter(({ values }) => includesPath(values, file));
    if (using.length > 0) return using.map((upgrade) => releaseSource(upgrade));
    const why = whyNoRelease(found, search.requireCluster().origin.context);
    if (searches.every(({ isComplete }) => isComplete)) throw new NotDeployed(why);
    throw new SourceError(`${why} Not all of Helm's records, which are Secrets, could be read.`);
  }

  afterChangeOnDisk(change: DiskChange): SourceIndex {
    return new ChartIndex(this.disk, this.valuesFiles.afterChangeOnDisk(change), this.recorded, this.confirmations);
  }

  private chartsOf(file: string): string[] {
    const chart = chartOf(this.disk, file);
    return chart === undefined ? this.valuesFiles.chartsFor(file) : [chart];
  }

  private async releasesOf(chart: string, search: SourceSearch): Promise<RecordedSearch> {
    const reader = search.requireCluster();
    const store = RecordStore.open(reader, search.tools.env);
    const { releases = [], isComplete = false } =
      typeof store === "string" ? {} : await this.recorded.find(store, chart, this.valuesFiles, search);
    if (isComplete) return { releases, isComplete };
    const unrecorded = (await markedReleaseNames(this.disk, reader, chart, search.namespace)).filter(
      (name) => !releases.some(({ release, namespace }) => release === name.release && namespace === name.namespace),
    );
    const names = JSON.stringify(unrecorded);
    const known = this.confirmations.get(chart);
    const confirmation =
      known?.names === names
        ? known
        : { names, releases: confirmReleases(this.disk, unrecorded, chart, this.valuesFiles.suiting(chart), search) };
    this.confirmations.set(chart, confirmation);
    try {
      return { releases: [...releases, ...(await confirmation.releases)], isComplete };
    } catch (error) {
      // Only a success is remembered, so that the next search tries again.
      this.confirmations.delete(chart);
      throw error;
    }
  }
}

const MAX_NAMED_RELEASES = 3;

function whyNoRelease(ofChart: readonly Upgrade[], context: string): string {
  const remedy = "in .fieldwise.yaml or the fieldwise.sources setting, or choose another context.";
  if (ofChart.length === 0)
    return `No release of this chart was found in context ${quoted(context)}. Declare one ${remedy}`;
  const names = [...new Set(ofChart.map(({ release }) => quoted(release)))].slice(0, MAX_NAMED_RELEASES);
  return `No release in context ${quoted(context)} is known to use this values file: it does not match the stored values of ${listOf(names)}, or another file matches them equally well. Declare its release ${remedy}`;
}
