import { basename, dirname, join, relative, sep } from "node:path";
import { arrayAt, stringAt } from "../../fields/json";
import { ancestorsOf, filesBelow, isFile, readSourceFile, regionsOf } from "../disk";
import { isInside, samePath } from "../paths";

export function isChart(folder: string): boolean {
  return isFile(join(folder, "Chart.yaml"));
}

export function chartName(chart: string): string {
  return stringAt(regionsOf(readSourceFile(join(chart, "Chart.yaml")))[0]?.root.value, "name") ?? basename(chart);
}

export function isValuesFile(file: string): boolean {
  return /values.*\.ya?ml$/i.test(basename(file)) || /^values$/i.test(basename(dirname(file)));
}

/** The chart that a template, values file or Chart.yaml belongs to. For a subchart's file, that is its parent. */
export function chartOf(file: string): string | undefined {
  let chart = ancestorsOf(file).find(isChart);
  if (chart === undefined) return undefined;
  if (!isInside(file, join(chart, "templates")) && !isValuesFile(file) && basename(file) !== "Chart.yaml")
    return undefined;
  while (basename(dirname(chart)) === "charts" && isChart(dirname(dirname(chart)))) chart = dirname(dirname(chart));
  return chart;
}

/** The values files in a chart's folder, other than the defaults. */
export function extraValuesFiles(chart: string): string[] {
  const isOwn = (file: string): boolean => !["templates", "charts"].includes(relative(chart, file).split(sep)[0] ?? "");
  return filesBelow(chart, "search").filter(
    (file) => isValuesFile(file) && isOwn(file) && !samePath(file, join(chart, "values.yaml")),
  );
}

/** The file behind a `# Source: shop/charts/db/templates/x.yaml` comment, in which charts go by name or alias. */
export function templatePath(chart: string, source: string): string | undefined {
  const [, ...parts] = source.split("/");
  if (parts[0] !== "charts") {
    const path = join(chart, ...parts);
    return isFile(path) ? path : undefined;
  }
  const dependencies = arrayAt(regionsOf(readSourceFile(join(chart, "Chart.yaml")))[0]?.root.value, "dependencies");
  const name =
    stringAt(
      dependencies.find((dependency) => stringAt(dependency, "alias") === parts[1]),
      "name",
    ) ?? parts[1];
  const subcharts = filesBelow(join(chart, "charts"), "search")
    .filter((file) => basename(file) === "Chart.yaml")
    .map(dirname);
  const subchart = subcharts.find((folder) => dirname(folder) === join(chart, "charts") && chartName(folder) === name);
  return subchart === undefined ? undefined : templatePath(subchart, parts.slice(1).join("/"));
}
