// Flux and Argo CD fetch the dependencies that a chart's folder lacks before they render it.
import { basename, join, relative, resolve } from "node:path";
import { distinctBy } from "../../../base/groups";
import { arrayAt, stringAt, textAt, type Json } from "../../../base/json";
import { quoted } from "../../../base/wording";
import { isFile, withRealPaths, type Files } from "../../../system/files";
import { filesToCopy, NotAtHand, type Tools } from "../../program";
import { valueOfFile } from "../../source-file";
import { chartFoldersAmong, chartName, dependenciesOf, filesOfChart, isChart } from "../chart";
import { isUrl } from "../upgrade";
import { fetchRemoteChart } from "./remote-chart";

interface Dependency {
  readonly name: string;
  readonly repository: string;
  readonly version: string | undefined;
  /** Set for one in another folder. */
  readonly folder: string | undefined;
}

function missingDependencies(disk: Files, chart: string): Dependency[] {
  const inside = filesOfChart(disk, join(chart, "charts"));
  const unpacked = chartFoldersAmong(inside).map((folder) => chartName(disk, folder));
  const isPresent = (name: string): boolean =>
    unpacked.includes(name) || inside.some((file) => file.endsWith(".tgz") && basename(file).startsWith(`${name}-`));
  const locked = arrayAt(valueOfFile(disk, join(chart, "Chart.lock")), "dependencies");
  const all = dependenciesOf(disk, chart).map((dependency): Dependency => {
    const [name = "", repository = ""] = [stringAt(dependency, "name"), stringAt(dependency, "repository")];
    const lock = locked.find((other) => stringAt(other, "name") === name);

    return { name, repository, folder: folderOf(chart, dependency), version: textAt(lock ?? dependency, "version") };
  });
  return distinctBy(all, ({ name }) => name).filter(({ name }) => !isPresent(name));
}

function folderOf(chart: string, dependency: Json): string | undefined {
  const path = /^file:\/\/(.*)/.exec(stringAt(dependency, "repository") ?? "")?.[1];
  return path === undefined ? undefined : resolve(chart, path);
}

/**
 * The chart's archive or files, and those of its `file://` dependencies at any depth. Such a folder counts even if
 * `charts/` has a copy, since that copy is mostly made anew before each deploy.
 */
export function filesWithDependencies(disk: Files, chart: string, seen = new Set<string>()): string[] {
  if (!isChart(disk, chart)) return [isFile(disk, chart) ? chart : join(chart, "Chart.yaml")];
  if (seen.has(disk.realPath(chart))) return [join(chart, "Chart.yaml")];
  seen.add(disk.realPath(chart));
  const own = filesOfChart(disk, chart);
  const charts = withRealPaths(disk, chartFoldersAmong(own));
  const folders = charts.flatMap((one) => dependenciesOf(disk, one).flatMap((entry) => folderOf(one, entry) ?? []));
  return [...own, ...folders.flatMap((folder) => filesWithDependencies(disk, folder, seen))];
}

/** The files that `helm dependency build` would add, by their paths. They are never written into the user's chart. */
export async function buildDependencies(disk: Files, chart: string, tools: Tools): Promise<Map<string, Buffer>> {
  const added = new Map<string, Buffer>();
  for (const { name, repository, version, folder } of missingDependencies(disk, chart)) {
    const target = join(chart, "charts", basename(name));
    const lack = `Its chart depends on ${quoted(name)}, which is not in this repository.`;
    if (folder !== undefined) {
      const files = filesToCopy(disk, isChart(disk, folder) ? filesOfChart(disk, folder) : []);
      for (const [file, content] of files) added.set(join(target, relative(folder, file)), Buffer.from(content));
    } else if (!isUrl(repository)) throw new NotAtHand(`${lack} Run "helm dependency build" in the chart's folder.`);
    else added.set(`${target}-fetched.tgz`, await fetchRemoteChart({ repository, name, version }, tools, lack));
  }
  return added;
}
