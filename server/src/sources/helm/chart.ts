import { basename, dirname, join, sep } from "node:path";
import { arrayAt, stringAt, type Json } from "../../base/json";
import { filesThroughLinks, isFile, type Files } from "../../system/files";
import { ancestorsOf, isInside, samePath } from "../../system/paths";
import { readSourceFile, sourceFileOf, valueOfFile } from "../source-file";
import type { Place } from "../trace/rendering";
import { placeOfSite, wholeLine } from "../trace/site";
import { valuesIn, type Upgrade } from "./upgrade";

export function isChart(disk: Files, folder: string): boolean {
  return isFile(disk, join(folder, "Chart.yaml"));
}

/** The nearest chart above a file. */
export function chartAround(disk: Files, file: string): string | undefined {
  return ancestorsOf(file).find((folder) => isChart(disk, folder));
}

/** The charts whose Chart.yaml is among these files. */
export function chartFoldersAmong(files: readonly string[]): string[] {
  return files.filter((file) => basename(file) === "Chart.yaml").map(dirname);
}

/** The files that Helm may load from a folder. A packed chart has none. */
export function filesOfChart(disk: Files, chart: string): string[] {
  // Only a line with a plain name counts, so that no file is left out by mistake.
  const ignored = readSourceFile(disk, join(chart, ".helmignore")).text.split(/\/?\s*$\n?/m);
  return filesThroughLinks(disk, chart, (name) => name === ".git" || ignored.includes(name));
}

export function chartName(disk: Files, chart: string): string {
  return stringAt(valueOfFile(disk, join(chart, "Chart.yaml")), "name") ?? basename(chart);
}

/** A library only lends its templates to other charts, and has no release. */
export function isLibrary(disk: Files, chart: string): boolean {
  return stringAt(valueOfFile(disk, join(chart, "Chart.yaml")), "type") === "library";
}

export function isValuesFile(file: string): boolean {
  return /values.*\.ya?ml$/i.test(basename(file)) || /^values$/i.test(basename(dirname(file)));
}

/** The chart that a template, values file or Chart.yaml belongs to. For a subchart's file, that is its parent. */
export function chartOf(disk: Files, file: string): string | undefined {
  const chart = chartAround(disk, file);
  return chart !== undefined && (isInEveryRelease(disk, file) || isValuesFile(file))
    ? topChartOf(disk, chart)
    : undefined;
}

/** Whether the file is a chart's own: a template, its defaults or its Chart.yaml. */
export function isInEveryRelease(disk: Files, file: string): boolean {
  const chart = chartAround(disk, file);
  if (chart === undefined) return false;
  return (
    isInside(file, join(chart, "templates")) ||
    ["values.yaml", "Chart.yaml"].some((name) => samePath(file, join(chart, name)))
  );
}

export function topChartOf(disk: Files, chart: string): string {
  const parent = dirname(dirname(chart));
  return basename(dirname(chart)) === "charts" && isChart(disk, parent) ? topChartOf(disk, parent) : chart;
}

/** The names of the chart and of its subcharts, with their aliases. */
export function chartNamesIn(disk: Files, chart: string): string[] {
  const declared = dependenciesOf(disk, chart).flatMap((dependency) =>
    ["name", "alias"].flatMap((key) => stringAt(dependency, key) ?? []),
  );
  const unpacked = chartFoldersAmong(filesOfChart(disk, chart)).map((folder) => chartName(disk, folder));
  return [...new Set([...unpacked, ...declared])];
}

/** The top-level keys of values that the chart has a use for. */
export function keysKnownTo(disk: Files, chart: string): Set<string> {
  const defaults = Object.keys(valuesIn(readSourceFile(disk, join(chart, "values.yaml"))));
  const used = matchesInTemplates(disk, join(chart, "templates"), /\.Values\.(\w+)/g);
  const subcharts = chartNamesIn(disk, chart).filter((name) => name !== chartName(disk, chart));
  return new Set(["global", ...defaults, ...used, ...subcharts]);
}

export function kindsNamedIn(disk: Files, chart: string): string[] {
  return matchesInTemplates(disk, chart, /^kind: "?(\w+)/gm);
}

function matchesInTemplates(disk: Files, folder: string, pattern: RegExp): string[] {
  return filesOfChart(disk, folder)
    .filter((file) => file.includes(`${sep}templates${sep}`))
    .flatMap((file) => Array.from(readSourceFile(disk, file).text.matchAll(pattern), ([, match = ""]) => match));
}

/** Where a finding stands that has no line of its own. A packed chart has no lines at all. */
export function placeOfUpgrade({ disk, chart, driver, place }: Upgrade): Place {
  const given = driver?.place ?? (isChart(disk, chart) ? undefined : place);
  if (given) return given;
  const file = isChart(disk, chart) ? readSourceFile(disk, join(chart, "Chart.yaml")) : sourceFileOf(chart, "");
  return placeOfSite({ file, span: wholeLine(file, 1), role: { label: "the chart" } });
}

export function dependenciesOf(disk: Files, chart: string): Json[] {
  return ["Chart.yaml", "requirements.yaml"].flatMap((name) =>
    arrayAt(valueOfFile(disk, join(chart, name)), "dependencies"),
  );
}

/** The file behind a `# Source: shop/charts/db/templates/x.yaml` comment, in which charts go by name or alias. */
export function templatePath(disk: Files, chart: string, source: string): string | undefined {
  if (!isChart(disk, chart)) return undefined;
  const [, ...parts] = source.split("/");
  if (parts[0] !== "charts") {
    const path = join(chart, ...parts);
    return isFile(disk, path) ? path : undefined;
  }
  const aliased = dependenciesOf(disk, chart).find((dependency) => stringAt(dependency, "alias") === parts[1]);
  const name = stringAt(aliased, "name") ?? parts[1];
  const subchart = chartFoldersAmong(filesOfChart(disk, join(chart, "charts"))).find(
    (folder) => dirname(folder) === join(chart, "charts") && chartName(disk, folder) === name,
  );
  return subchart === undefined ? undefined : templatePath(disk, subchart, parts.slice(1).join("/"));
}
