// Flux and Argo CD fetch the dependencies that a chart's folder lacks before they render it.
import { basename, dirname, join, relative, resolve } from "node:path";
import { arrayAt, stringAt, textAt } from "../../../base/json";
import { quoted } from "../../../base/wording";
import { filesBelow, type Files } from "../../../system/files";
import { NotAtHand, type Tools } from "../../source";
import { readSourceFile, regionsOf } from "../../source-file";
import { chartName, dependenciesOf, isChart } from "../chart";
import { isUrl } from "../upgrade";
import { fetchRemoteChart, HOW_TO_FETCH } from "./remote-chart";

interface Dependency {
  readonly name: string;
  readonly repository: string;
  readonly version: string | undefined;
  /** Set for one in another folder. */
  readonly folder: string | undefined;
}

function missingDependencies(disk: Files, chart: string): Dependency[] {
  const inside = filesBelow(disk, join(chart, "charts"), "search");
  const isPresent = (name: string): boolean =>
    inside.some((file) =>
      basename(file) === "Chart.yaml"
        ? chartName(disk, dirname(file)) === name
        : file.endsWith(".tgz") && basename(file).startsWith(`${name}-`),
    );
  const locked = arrayAt(regionsOf(readSourceFile(disk, join(chart, "Chart.lock")))[0]?.root.value, "dependencies");
  const all = dependenciesOf(disk, chart).map((dependency): Dependency => {
    const [name = "", repository = ""] = [stringAt(dependency, "name"), stringAt(dependency, "repository")];
    const lock = locked.find((other) => stringAt(other, "name") === name);
    const folder = repository.startsWith("file://") ? resolve(chart, repository.slice("file://".length)) : undefined;
    return { name, repository, folder, version: textAt(lock ?? dependency, "version") };
  });
  return all.filter(({ name }, index) => !isPresent(name) && all.findIndex((other) => other.name === name) === index);
}

/** The chart's own files, and those of its dependencies in other folders. */
export function filesWithDependencies(disk: Files, chart: string): string[] {
  const folders = missingDependencies(disk, chart).flatMap(({ folder }) =>
    folder !== undefined && isChart(disk, folder) ? [folder] : [],
  );
  return [chart, ...folders].flatMap((folder) => filesBelow(disk, folder, "search"));
}

/** The files that `helm dependency build` would add, by their paths. They are never written into the user's chart. */
export async function buildDependencies(disk: Files, chart: string, tools: Tools): Promise<Map<string, Buffer>> {
  const added = new Map<string, Buffer>();
  for (const { name, repository, version, folder } of missingDependencies(disk, chart)) {
    const target = join(chart, "charts", basename(name));
    const lack = `Its chart depends on ${quoted(name)}, which is not in this repository.`;
    if (folder !== undefined)
      for (const file of isChart(disk, folder) ? filesBelow(disk, folder) : [])
        added.set(join(target, relative(folder, file)), disk.bytes(file));
    else if (!isUrl(repository)) throw new NotAtHand(`${lack} Run "helm dependency build" in the chart's folder.`);
    else if (!tools.fetchCharts) throw new NotAtHand(`${lack} ${HOW_TO_FETCH}`);
    else added.set(`${target}-fetched.tgz`, await fetchRemoteChart({ repository, name, version }, tools));
  }
  return added;
}
