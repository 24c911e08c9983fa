import { dirname, relative, sep } from "node:path";
import { arrayAt, field } from "../../../base/json";
import { definedResource, type Resource } from "../../../cluster/reader";
import { groupKindOf, nameOf } from "../../../fields/identity";
import { objectsOf, type ManifestFile } from "../../../manifest/manifest-file";
import { ProgramFailure } from "../../program";
import { readSourceFile, regionsOf } from "../../source-file";
import { fixedRendering, type RenderedField, type Rendering, type Trace } from "../../trace/rendering";
import { placeOfSite, spanIn } from "../../trace/site";
import type { Unchecked } from "../../unchecked";
import { filesOfChart, placeOfChart } from "../chart";
import type { Upgrade } from "../upgrade";
import type { ChartRunner } from "./chart-runner";
import { inNamespace } from "./dry-run";

/** What a first install sends before it renders the templates. An upgrade never sends these. */
export async function readCrdsFolder(runner: ChartRunner): Promise<ManifestFile> {
  const { namespace } = runner.upgrade;
  const all = await runner.allCrds();
  if (all.trim() === "") return inNamespace("", namespace);
  try {
    // Only this command leaves out the subcharts that are switched off. It prints the crds before the first template.
    const output = await runner.run({ command: ["template", "--include-crds", "--no-hooks"] });
    const end = output.search(/^# Source: .*\/templates\//m);
    return inNamespace(end < 0 ? output : output.slice(0, end), namespace);
  } catch (error) {
    // The chart may render only with the cluster's APIs, which that command lacks.
    if (error instanceof ProgramFailure) return inNamespace(all, namespace);
    throw error;
  }
}

/** The kinds that the cluster serves once these are installed. */
export function resourcesDefinedIn(crds: ManifestFile): Resource[] {
  return objectsOf(crds).flatMap(({ value }) =>
    arrayAt(value, "spec", "versions")
      .filter((version) => field(version, "served") === true)
      .map((version) => definedResource(value, version)),
  );
}

/** The objects of the crds folder. They are no templates, so each field stands in its file as it is sent. */
export function crdsRendering({ disk, chart }: Upgrade, manifest: ManifestFile): Rendering {
  const inFile = ({ object, pointer }: RenderedField): Trace => {
    const region = filesOfChart(disk, chart)
      .filter((file) => relative(chart, dirname(file)).split(sep).includes("crds"))
      .map((path) => readSourceFile(disk, path))
      .filter(({ text }) => text.includes(nameOf(object.value)))
      .flatMap((file) => regionsOf(file))
      .find(({ root }) => nameOf(root.value) === nameOf(object.value));
    const role = { label: "the crds folder" };
    const place = region
      ? placeOfSite({ file: region.file, span: spanIn(region, pointer), role })
      : placeOfChart(disk, chart);
    return { place, confirmed: region !== undefined, related: [] };
  };
  return fixedRendering(manifest, inFile, "it is in the crds folder. Edit that file, or install with --skip-crds.");
}

/** Helm's own upgrade leaves the crds folder alone, but Flux's may send it. */
export async function uncheckedCrds(
  runner: ChartRunner,
  served: readonly Resource[] | undefined,
): Promise<Unchecked[]> {
  const { driver, disk, chart, heldChart, addedFiles } = runner.upgrade;
  if (driver?.upgradesCrds === undefined || !served) return [];
  const files = heldChart
    ? Buffer.isBuffer(heldChart)
      ? [".tgz"]
      : [...heldChart.keys()]
    : [...filesOfChart(disk, chart), ...(addedFiles?.keys() ?? [])];
  if (!files.some((file) => /(^|[/\\])crds[/\\]|\.tgz$/.test(file))) return [];
  const defined = resourcesDefinedIn(await readCrdsFolder(runner));
  const isSent = (crd: Resource): boolean =>
    driver.upgradesCrds === "CreateReplace" || !served.some((one) => groupKindOf(one) === groupKindOf(crd));
  if (!defined.some(isSent)) return [];
  const reason =
    "Flux sends the chart's crds folder in an upgrade, and Fieldwise does not predict that. Review the changes to that folder by hand.";
  return [{ cause: "setting", what: `spec.upgrade.crds of ${driver.tool}`, reason }];
}
