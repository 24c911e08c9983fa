import { join } from "node:path";
import { isFile } from "../../../system/files";
import { includesPath } from "../../../system/paths";
import { regionsAt } from "../../source-file";
import { sitesIn, type Site, type SiteRole } from "../../trace/site";
import { chartFoldersAmong, filesOfChart } from "../chart";
import type { Upgrade } from "../upgrade";

export const ROLES = {
  template: { label: "the template" },
  values: { label: "the values file" },
  defaults: { label: "the chart's defaults" },
} as const satisfies Record<string, SiteRole>;

/** Where the values of an upgrade are written: the last values file first, then the chart's defaults, then those of its subcharts. */
export function sitesOfUpgrade({ disk, chart, values, driver, feeder }: Upgrade): Site[] {
  const charts = chartFoldersAmong(filesOfChart(disk, chart)).sort((a, b) => a.length - b.length);
  const defaults = charts.map((folder) => join(folder, "values.yaml"));
  const sitesOf = (file: string, role: SiteRole): Site[] =>
    regionsAt(disk, file).flatMap((region) => sitesIn(region, role));
  const valuesFiles = values.filter((file) => isFile(disk, file) && !includesPath(defaults, file));
  return [
    ...((driver ?? feeder)?.sites ?? []),
    ...valuesFiles.toReversed().flatMap((file) => sitesOf(file, ROLES.values)),
    ...defaults.flatMap((file) => sitesOf(file, ROLES.defaults)),
  ];
}
