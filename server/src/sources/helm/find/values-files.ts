import { basename, dirname } from "node:path";
import { cached } from "../../../base/memo";
import { filesBelow, isFile, type Files } from "../../../system/files";
import { includesPath, isInside, PathMap, samePath } from "../../../system/paths";
import { readSourceFile } from "../../source-file";
import type { DiskChange } from "../../source-kind";
import { chartAround, chartFoldersAmong, isChart, isValuesFile, keysKnownTo, topChartOf } from "../chart";

const MAX_VALUES_BYTES = 2 ** 20;
/** Hidden folders are mostly caches and tools' own. These are the ones that hold deploy files. */
const HIDDEN_DEPLOY_FOLDER = /helm|chart|deploy|k8s|kube|^\.ci$|^\.git(hub|lab)$/;

/** Tells which YAML files of a repository look like values for which of its charts. It remembers what it has read. */
export class ValuesFiles {
  private readonly knownKeys = new PathMap<ReadonlySet<string>>();
  private readonly holders = new PathMap<{ readonly chart: string | undefined }>();

  constructor(
    private readonly disk: Files,
    private readonly roots: readonly string[],
    private yamlFiles?: readonly string[],
    private readonly topKeys = new PathMap<readonly string[]>(),
  ) {}

  /** One that lists only what has changed. It reads the other files anew only if they may have changed too. */
  afterChangeOnDisk({ paths, mayBeMore }: DiskChange): ValuesFiles {
    const isUnchanged = (file: string): boolean => !paths.some((path) => isInside(file, path));
    const unchanged = this.yamlFiles?.filter(isUnchanged);
    const topKeys = new PathMap(mayBeMore ? [] : [...this.topKeys].filter(([file]) => isUnchanged(file)));
    const yamlFiles = unchanged && [...unchanged, ...yamlFilesIn(this.disk, paths)].sort();
    return new ValuesFiles(this.disk, this.roots, yamlFiles, topKeys);
  }

  /** The repository is searched only for a file that could hold values. */
  chartsFor(file: string): string[] {
    if (this.keysOf(file).length === 0) return [];
    // Some editors do not report a new file before it is opened.
    if (this.yamlFiles && !includesPath(this.yamlFiles, file)) this.yamlFiles = [...this.yamlFiles, file];
    const holder = chartAround(this.disk, file);
    const charts = holder === undefined ? chartFoldersAmong(this.allYamlFiles()) : [holder];
    return [...new Set(charts.map((chart) => topChartOf(this.disk, chart)))].filter((chart) => this.suits(file, chart));
  }

  /** The files that may have given these top-level keys, or any, to the chart. A file in another chart's folder cannot have. */
  candidatesFor(chart: string, keys?: readonly string[]): string[] {
    return this.allYamlFiles().filter((file) => {
      if (!this.keysOf(file).some((key) => keys?.includes(key) ?? true)) return false;
      const holder = cached(this.holders, file, () => ({ chart: chartAround(this.disk, file) })).chart;
      return holder === undefined || samePath(holder, chart);
    });
  }

  /** The files that look like values for the chart, its defaults aside. */
  suiting(chart: string): string[] {
    return this.candidatesFor(chart, [...this.keysKnownTo(chart)]).filter(
      (file) => this.suits(file, chart) && !(basename(file) === "values.yaml" && isChart(this.disk, dirname(file))),
    );
  }

  /** A file such as docker-compose.yaml may share a key with a chart, but not most of its keys. */
  private suits(file: string, chart: string): boolean {
    const keys = this.keysOf(file);
    const known = keys.filter((key) => this.keysKnownTo(chart).has(key)).length;
    return isValuesFile(file) ? known > 0 : 2 * known > keys.length;
  }

  /** None for a file that cannot hold values, such as a manifest. */
  private keysOf(file: string): readonly string[] {
    return cached(this.topKeys, file, () => {
      const isSmallYaml = /\.ya?ml$/i.test(file) && (this.disk.stat(file)?.size ?? Infinity) <= MAX_VALUES_BYTES;
      const text = isSmallYaml ? readSourceFile(this.disk, file).text : "";
      const found = Array.from(text.matchAll(/^["']?(\w[\w./-]*)["']?[ \t]*:(?=\s|$)/gm), ([, key = ""]) => key);
      return found.includes("apiVersion") ? [] : found;
    });
  }

  private keysKnownTo(chart: string): ReadonlySet<string> {
    return cached(this.knownKeys, chart, () => keysKnownTo(this.disk, chart));
  }

  private allYamlFiles(): readonly string[] {
    return (this.yamlFiles ??= yamlFilesIn(this.disk, this.roots));
  }
}

function yamlFilesIn(disk: Files, paths: readonly string[]): string[] {
  const files = paths.flatMap((path) =>
    isFile(disk, path) ? [path] : filesBelow(disk, path, "search", HIDDEN_DEPLOY_FOLDER),
  );
  return [...new Set(files)].filter((file) => /\.ya?ml$/i.test(file));
}
