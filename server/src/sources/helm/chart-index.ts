import { join, resolve } from "node:path";
import { stringsAt, textAt, type JsonObject } from "../../fields/json";
import { shellWords } from "../../fields/wording";
import { displayPath } from "../disk";
import { includesPath, samePath, type PathMap } from "../paths";
import { SourceError, type Source } from "../source";
import type { SourceIndex, SourceSearch } from "../source-kind";
import { chartOf, isChart, isValuesFile } from "./chart";
import { findReleases } from "./installed-releases";
import { releaseSource } from "./release";
import type { Release } from "./template";

/** Tells which chart a file belongs to, and finds the releases of that chart. */
export class ChartIndex implements SourceIndex {
  constructor(
    /** The releases of each chart. They outlast changes on disk, since finding them takes requests and renders. */
    private readonly searches: PathMap<Promise<Release[]>>,
  ) {}

  holds(file: string): boolean {
    return chartOf(file) !== undefined;
  }

  markerIn(folder: string): string | undefined {
    return isChart(folder) ? join(folder, "Chart.yaml") : undefined;
  }

  whyNotAlone(file: string, cwd: string): string {
    const flag = shellWords(["--helm", displayPath(chartOf(file) ?? file, cwd)]);
    return `is part of a Helm chart; check that with ${flag} --release NAME`;
  }

  fromSetting(entry: JsonObject, root: string, file: string, namespace: string): Source | undefined {
    const [path, release] = [textAt(entry, "helm"), textAt(entry, "release")];
    if (path === undefined || release === undefined) return undefined;
    const chart = resolve(root, path);
    const values = stringsAt(entry, "values").map((valuesFile) => resolve(root, valuesFile));
    const ownChart = chartOf(file);
    const isInChart = ownChart !== undefined && samePath(ownChart, chart);
    const isOfEveryRelease = isInChart && (!isValuesFile(file) || file.endsWith("values.yaml"));
    if (!isChart(chart) || !(isOfEveryRelease || includesPath(values, file))) return undefined;
    return releaseSource({ chart, release, namespace: textAt(entry, "namespace") ?? namespace, values });
  }

  /** Where the settings state a release, no other is looked for. */
  async sourcesOf(file: string, stated: readonly Source[], search: SourceSearch): Promise<readonly Source[]> {
    const chart = chartOf(file);
    if (chart === undefined || stated.length > 0) return stated;
    const found = await this.installedReleases(chart, search);
    const usingFile = found.filter(({ values }) => includesPath(values, file));
    return (usingFile.length > 0 ? usingFile : found).map(releaseSource);
  }

  afterChangeOnDisk(): SourceIndex {
    return this;
  }

  private async installedReleases(chart: string, search: SourceSearch): Promise<Release[]> {
    if (search.isSnapshot)
      throw new SourceError(
        "A snapshot does not say which release this chart is. State it in the fieldwise.sources setting.",
      );
    const cluster = search.requireCluster();
    const running = this.searches.get(chart) ?? findReleases(cluster, chart, search.namespace, search.tools);
    this.searches.set(chart, running);
    try {
      const found = await running;
      if (found.length > 0) return found;
      throw new SourceError(
        `No release of this chart was found in context "${cluster.origin.context}". State one in the fieldwise.sources setting, or choose another context.`,
      );
    } catch (error) {
      // Only a success is remembered, so that the next search tries again.
      this.searches.delete(chart);
      throw error;
    }
  }
}
