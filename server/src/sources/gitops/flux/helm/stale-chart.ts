// Flux packs a chart from Git only when its version changes, unless it is told to do so at each commit.
import { join } from "node:path";
import { dig, equal, stringAt, type JsonObject } from "../../../../base/json";
import { quoted, shortListOf } from "../../../../base/wording";
import { qualifiedName } from "../../../../fields/identity";
import { fillOpaque } from "../../../../fields/opaque";
import { isFile, type Files } from "../../../../system/files";
import { displayPath } from "../../../../system/paths";
import { filesOfChart } from "../../../helm/chart";
import { blobIdOf, chartOfRecord } from "../../../helm/find/chart-identity";
import type { Revision } from "../../../helm/record/record";
import { valueLeaves, valuesIn } from "../../../helm/upgrade";
import type { Build } from "../../../source";
import { readSourceFile, valueOfFile } from "../../../source-file";
import { withHold, withUnchecked } from "../../settings";
import type { ChartSpec } from "./release-chart";

export interface NextUpgrade {
  readonly owner: JsonObject;
  readonly live: JsonObject | undefined;
  readonly chart: ChartSpec;
  readonly values: JsonObject;
  readonly deployed: Revision;
}

/** The build renders the work tree's chart. This says what becomes of it if Flux goes on using the old one. */
export function withStaleChart(build: Build, next: NextUpgrade, disk: Files): Build {
  const because = whyStale(next, disk);
  if (because === undefined) return build;
  if (!startsUpgrade(next)) return withHold(build, { because, until: "once the chart's version is raised" });
  const what = `what the changes to the Flux HelmRelease ${qualifiedName(next.owner)} do with the old chart`;
  return withUnchecked(build, [{ cause: "not-at-hand", what, reason: because }]);
}

/** Whether Flux upgrades the release even with the chart that it has. */
function startsUpgrade({ owner, live = owner, values, deployed }: NextUpgrade): boolean {
  const hasChanged = (key: string): boolean => !equal(dig(owner, "spec", key), dig(live, "spec", key));
  return (
    !equal(fillOpaque(values, deployed.values).value, deployed.values) ||
    ["postRenderers", "commonMetadata"].some(hasChanged)
  );
}

function whyStale({ chart: { folder, spec, valuesFiles }, deployed }: NextUpgrade, disk: Files): string | undefined {
  if (folder === undefined || spec.sourceRef.kind !== "GitRepository" || spec.reconcileStrategy === "Revision")
    return undefined;
  const version = stringAt(valueOfFile(disk, join(folder, "Chart.yaml")), "version");
  if (version === undefined || version !== stringAt(deployed.chart.metadata, "version")?.replace(/\+.*/, ""))
    return undefined;
  const recorded = chartOfRecord(deployed).templates;
  const inFolder = filesOfChart(disk, join(folder, "templates")).map((file) => displayPath(file, folder));
  const edited = [...new Set([...recorded.keys(), ...inFolder.filter((name) => /\.(ya?ml|tpl)$/.test(name))])].filter(
    (name) => {
      const file = join(folder, name);
      return !isFile(disk, file) || recorded.get(name) !== blobIdOf(disk.bytes(file));
    },
  );
  // Helm records the defaults of subcharts among the chart's own.
  const defaults = valuesIn(readSourceFile(disk, join(folder, "values.yaml")));
  const hasOtherDefaults = valueLeaves(defaults).some(
    (keys) =>
      typeof dig(defaults, ...keys) !== "object" && !equal(dig(defaults, ...keys), dig(deployed.chart.values, ...keys)),
  );
  if (valuesFiles.length === 0 && hasOtherDefaults) edited.push("values.yaml");
  if (edited.length === 0) return undefined;
  return `The chart has changed in ${shortListOf(edited, 2)}, but its version is still ${quoted(version)}, so Flux goes on using the old chart. Raise the version in Chart.yaml, or set reconcileStrategy: Revision.`;
}
