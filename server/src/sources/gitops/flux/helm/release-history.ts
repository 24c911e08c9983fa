// What Flux does about the release that is there: it may uninstall it first, or go on using its chart.
import { join } from "node:path";
import { dig, equal, stringAt, textAt, type JsonObject } from "../../../../base/json";
import { quoted, shortListOf } from "../../../../base/wording";
import type { ClusterReader } from "../../../../cluster/reader";
import { identityOfObject, nameOf, namespaceOf, objectKey, qualifiedName } from "../../../../fields/identity";
import { objectValuesOf } from "../../../../manifest/manifest-file";
import { sha256 } from "../../../../system/digest";
import { isFile, type Files } from "../../../../system/files";
import { displayPath } from "../../../../system/paths";
import { filesOfChart } from "../../../helm/chart";
import type { RecordName, Revision } from "../../../helm/record/record";
import { uninstall } from "../../../helm/uninstall";
import { valueLeaves, valuesIn } from "../../../helm/upgrade";
import type { Build, Definition, DeployerRules, Hold } from "../../../source";
import { readSourceFile, valueOfFile } from "../../../source-file";
import { droppedFrom } from "../../inventory";
import { withUnchecked } from "../../settings";
import { decodeHelmRelease } from "../specs";
import type { ChartSpec } from "./release-chart";

const MAX_NAME_LENGTH = 53;

export function recordNameOf(owner: JsonObject): RecordName {
  const { targetNamespace: target, releaseName, storageNamespace } = decodeHelmRelease(owner).spec;
  const name = releaseName ?? [target, nameOf(owner)].filter(Boolean).join("-");
  const hash = sha256(name);
  return {
    release: name.length > MAX_NAME_LENGTH ? `${name.slice(0, 40)}-${hash.slice(0, 12)}` : name,
    namespace: target ?? namespaceOf(owner),
    recordNamespace: storageNamespace ?? namespaceOf(owner),
  };
}

/** The release that a live HelmRelease has installed. */
export function installedBy(live: JsonObject): RecordName {
  const [usual, last] = [recordNameOf(live), dig(live, "status", "history", 0)];
  return {
    release: textAt(last, "name") ?? usual.release,
    namespace: textAt(last, "namespace") ?? usual.namespace,
    recordNamespace: textAt(live, "status", "storageNamespace") ?? usual.recordNamespace,
  };
}

/** What has changed, in words, if that makes Flux uninstall the release before it installs it anew. */
export function whyReinstalled(
  owner: JsonObject,
  live: JsonObject | undefined,
  chart: ChartSpec,
  disk: Files,
): string | undefined {
  if (!live) return undefined;
  const [now, before] = [recordNameOf(owner), installedBy(live)];
  const chartName =
    chart.folder === undefined
      ? (chart.spec.chart ?? chart.spec.url)?.replace(/.*\//, "")
      : stringAt(valueOfFile(disk, join(chart.folder, "Chart.yaml")), "name");
  // An OCI artifact need not be named as its chart is.
  const isNamed =
    chart.spec.url === undefined && decodeHelmRelease(owner).spec.upgrade.chartNameChangeStrategy !== "InPlaceUpdate";
  const changes: [string, unknown, unknown][] = [
    ["release name", now.release, before.release],
    ["target namespace", now.namespace, before.namespace],
    ["storage namespace", now.recordNamespace, before.recordNamespace],
    ["chart name", isNamed ? chartName : undefined, textAt(live, "status", "history", 0, "chartName")],
  ];
  return changes.find(([, one, other]) => one !== undefined && other !== undefined && one !== other)?.[0];
}

/** The build of a first install, with the old release uninstalled before it. */
export async function afterUninstall(
  build: Build,
  definition: Definition,
  live: JsonObject,
  changed: string,
  hub: ClusterReader,
): Promise<Build> {
  const tool = `the Flux HelmRelease ${qualifiedName(definition.value)}`;
  const deletions = await uninstall(installedBy(live), hub);
  if ("reason" in deletions)
    return withUnchecked(build, [{ ...deletions, what: `what the new ${changed} of ${tool} uninstalls` }]);
  const setting = `the new ${changed} of ${tool}, which makes Flux uninstall the old release first`;
  const old = new Set(deletions.dropped.map(objectKey));
  const recreating = (rules: DeployerRules): DeployerRules => ({
    ...rules,
    prepare(...args) {
      const prepared = rules.prepare(...args);
      const { target } = prepared;
      const goes = target.live && old.has(objectKey(identityOfObject(target.live))) && !deletions.spares(target.live);
      return goes ? { ...prepared, target: { ...target, recreation: { setting, isCertain: true } } } : prepared;
    },
  });
  const sent = build.inputs.flatMap(({ manifest }) => objectValuesOf(manifest));
  return {
    ...build,
    inputs: build.inputs.map((input) => ({
      ...input,
      source: { ...input.source, deployer: recreating(input.source.deployer) },
    })),
    pruning: {
      ...deletions,
      dropped: droppedFrom(deletions.dropped, sent),
      why: `It goes because of ${setting}. To keep it, take that change back.`,
      place: definition.place(),
    },
  };
}

/** Flux packs a chart from Git only when its version changes, unless it is told to do so at each commit. */
export function staleChartHolds(
  { folder, spec, valuesFiles }: ChartSpec,
  deployed: Revision | undefined,
  disk: Files,
): Hold[] {
  if (
    folder === undefined ||
    !deployed ||
    spec.sourceRef.kind !== "GitRepository" ||
    spec.reconcileStrategy === "Revision"
  )
    return [];
  const version = stringAt(valueOfFile(disk, join(folder, "Chart.yaml")), "version");
  if (version === undefined || version !== stringAt(deployed.chart.metadata, "version")?.replace(/\+.*/, "")) return [];
  const recorded = deployed.templateFiles();
  const inFolder = filesOfChart(disk, join(folder, "templates")).map((file) => displayPath(file, folder));
  const edited = [...new Set([...recorded.keys(), ...inFolder.filter((name) => /\.(ya?ml|tpl)$/.test(name))])].filter(
    (name) => {
      const file = join(folder, name);
      return !isFile(disk, file) || !recorded.get(name)?.equals(disk.bytes(file));
    },
  );
  // Helm records the defaults of subcharts among the chart's own.
  const defaults = valuesIn(readSourceFile(disk, join(folder, "values.yaml")));
  const hasOtherDefaults = valueLeaves(defaults).some(
    (keys) =>
      typeof dig(defaults, ...keys) !== "object" && !equal(dig(defaults, ...keys), dig(deployed.chart.values, ...keys)),
  );
  if (valuesFiles.length === 0 && hasOtherDefaults) edited.push("values.yaml");
  if (edited.length === 0) return [];
  return [
    {
      because: `The chart has changed in ${shortListOf(edited, 2)}, but its version is still ${quoted(version)}, so Flux goes on using the old chart. Raise the version in Chart.yaml, or set reconcileStrategy: Revision.`,
      until: "once the chart's version is raised",
    },
  ];
}
