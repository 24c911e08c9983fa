import { basename, dirname, join, sep } from "node:path";
import { arrayAt, stringAt, type Json } from "../../base/json";
import { Lines } from "../../manifest/lines";
import { DISK, filesBelow, isFile } from "../../system/files";
import { ancestorsOf, isInside, samePath } from "../../system/paths";
import { readSourceFile, regionsOf } from "../source-file";
import type { Place } from "../trace/rendering";
import { placeOfSite, wholeLine } from "../trace/site";
import { valuesIn } from "./values";

export function isChart(folder: string): boolean {
  return isFile(DISK, join(folder, "Chart.yaml"));
}

export function chartName(chart: string): string {
  return stringAt(regionsOf(readSourceFile(DISK, join(chart, "Chart.yaml")))[0]?.root.value, "name") ?? basename(chart);
}

/** A library only lends its templates to other charts, and has no release. */
export function isLibrary(chart: string): boolean {
  return stringAt(regionsOf(readSourceFile(DISK, join(chart, "Chart.yaml")))[0]?.root.value, "type") === "library";
}

export function isValuesFile(file: string): boolean {
  return /values.*\.ya?ml$/i.test(basename(file)) || /^values$/i.test(basename(dirname(file)));
}

/** The chart that a template, values file or Chart.yaml belongs to. For a subchart's file, that is its parent. */
export function chartOf(file: string): string | undefined {
  const chart = ancestorsOf(file).find(isChart);
  return chart !== undefined && (isInEveryRelease(file) || isValuesFile(file)) ? topChartOf(chart) : undefined;
}

/** Whether the file is a chart's own: a template, its defaults or its Chart.yaml. */
export function isInEveryRelease(file: string): boolean {
  const chart = ancestorsOf(file).find(isChart);
  if (chart === undefined) return false;
  return (
    isInside(file, join(chart, "templates")) ||
    ["values.yaml", "Chart.yaml"].some((name) => samePath(file, join(chart, name)))
  );
}

export function topChartOf(chart: string): string {
  const parent = dirname(dirname(chart));
  return basename(dirname(chart)) === "charts" && isChart(parent) ? topChartOf(parent) : chart;
}

/** The names of the chart and of its subcharts, with their aliases. */
export function chartNamesIn(chart: string): string[] {
  const declared = dependenciesOf(chart).flatMap((dependency) =>
    ["name", "alias"].flatMap((key) => stringAt(dependency, key) ?? []),
  );
  const unpacked = filesBelow(DISK, chart, "search").filter((file) => basename(file) === "Chart.yaml");
  return [...new Set([...unpacked.map((file) => chartName(dirname(file))), ...declared])];
}

/** The top-level keys of values that the chart has a use for. */
export function keysKnownTo(chart: string): Set<string> {
  const defaults = Object.keys(valuesIn(readSourceFile(DISK, join(chart, "values.yaml"))));
  const used = matchesInTemplates(join(chart, "templates"), /\.Values\.(\w+)/g);
  return new Set(["global", ...defaults, ...used, ...chartNamesIn(chart).filter((name) => name !== chartName(chart))]);
}

export function kindsNamedIn(chart: string): string[] {
  return matchesInTemplates(chart, /^kind: "?(\w+)/gm);
}

function matchesInTemplates(folder: string, pattern: RegExp): string[] {
  return filesBelow(DISK, folder, "search")
    .filter((file) => file.includes(`${sep}templates${sep}`))
    .flatMap((file) => Array.from(readSourceFile(DISK, file).text.matchAll(pattern), ([, match = ""]) => match));
}

/** Where a finding stands that has no line of its own. A packed chart has no lines at all. */
export function placeOfChart(chart: string): Place {
  const file = isChart(chart)
    ? readSourceFile(DISK, join(chart, "Chart.yaml"))
    : { path: chart, text: "", lines: new Lines("") };
  return placeOfSite({ file, span: wholeLine(file, 1), role: { label: "the chart" } });
}

export function dependenciesOf(chart: string): Json[] {
  return arrayAt(regionsOf(readSourceFile(DISK, join(chart, "Chart.yaml")))[0]?.root.value, "dependencies");
}

/** The file behind a `# Source: shop/charts/db/templates/x.yaml` comment, in which charts go by name or alias. */
export function templatePath(chart: string, source: string): string | undefined {
  if (!isChart(chart)) return undefined;
  const [, ...parts] = source.split("/");
  if (parts[0] !== "charts") {
    const path = join(chart, ...parts);
    return isFile(DISK, path) ? path : undefined;
  }
  const name =
    stringAt(
      dependenciesOf(chart).find((dependency) => stringAt(dependency, "alias") === parts[1]),
      "name",
    ) ?? parts[1];
  const subcharts = filesBelow(DISK, join(chart, "charts"), "search")
    .filter((file) => basename(file) === "Chart.yaml")
    .map(dirname);
  const subchart = subcharts.find((folder) => dirname(folder) === join(chart, "charts") && chartName(folder) === name);
  return subchart === undefined ? undefined : templatePath(subchart, parts.slice(1).join("/"));
}
