// What Flux does about the release that is there: it may uninstall it first.
import { join } from "node:path";
import { dig, stringAt, textAt, type JsonObject } from "../../../../base/json";
import type { ClusterReader } from "../../../../cluster/reader";
import { identityOfObject, nameOf, namespaceOf, objectKey, qualifiedName } from "../../../../fields/identity";
import { objectValuesOf } from "../../../../manifest/manifest-file";
import { sha256 } from "../../../../system/digest";
import type { Files } from "../../../../system/files";
import type { RecordName } from "../../../helm/record/record";
import { uninstall } from "../../../helm/uninstall";
import type { Build, Definition, DeployerRules } from "../../../source";
import { valueOfFile } from "../../../source-file";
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
