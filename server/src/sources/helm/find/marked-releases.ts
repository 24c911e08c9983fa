import { distinctBy } from "../../../base/groups";
import { stringAt, type JsonObject, type Pointer } from "../../../base/json";
import { liveClusterOf } from "../../../cluster/cluster";
import { attempt, ClusterError, unlessForbidden } from "../../../cluster/failure";
import type { ClusterReader, Resource } from "../../../cluster/reader";
import { listLabelled } from "../../../cluster/watch/listings";
import { findKind, labelOf, nameOf } from "../../../fields/identity";
import { kindSchemaOf } from "../../../fields/kind-schema";
import { ownersOf } from "../../../fields/managed-fields";
import { startsWith } from "../../../fields/path";
import { isSecretKind } from "../../../fields/secret";
import { pathTo } from "../../../fields/typed-value";
import type { ManifestObject } from "../../../manifest/document";
import { objectsOf } from "../../../manifest/manifest-file";
import { unreproducedFields } from "../../../predict/reproduction";
import type { Files } from "../../../system/files";
import { ProgramFailure } from "../../program";
import type { SourceSearch } from "../../source-kind";
import { chartNamesIn, kindsNamedIn } from "../chart";
import { HELM_MANAGER } from "../helm-rules";
import { hasHelmMarks, MANAGED_BY, markedRelease, withHelmMarks, type ReleaseName } from "../record/marks";
import { ChartRunner } from "../render/chart-runner";
import { Lookups } from "../render/lookups";
import { renderRelease } from "../render/render-release";
import type { Upgrade } from "../upgrade";

const MAX_RELEASES = 6;
const MAX_VALUES_FILES = 6;
const MAX_KINDS = 5;
/** Nearly every release has one of these, so they are looked at before the chart's other kinds. */
const USUAL_KINDS = ["Deployment", "StatefulSet", "DaemonSet", "CronJob", "Service"];

/** The releases that Helm's marks on live objects name, where the objects may come from this chart. */
export async function markedReleaseNames(
  disk: Files,
  reader: ClusterReader,
  chart: string,
  namespace: string,
): Promise<ReleaseName[]> {
  const named = kindsNamedIn(disk, chart);
  const wanted =
    named.length === 0 ? USUAL_KINDS : [...new Set([...USUAL_KINDS.filter((kind) => named.includes(kind)), ...named])];
  const served = (await reader.resources()).filter((resource) => !isSecretKind(resource));
  const resources = wanted
    .flatMap((kind) => served.find((resource) => resource.kind === kind) ?? [])
    .slice(0, MAX_KINDS);
  const objects = (await Promise.all(resources.map((resource) => helmObjects(reader, resource, namespace)))).flat();
  const charts = chartNamesIn(disk, chart);
  const isOfChart = (object: JsonObject): boolean | undefined => {
    const label = labelOf(object, "helm.sh/chart");
    return label === undefined ? undefined : charts.some((name) => label.startsWith(`${name}-`));
  };
  const names = [true, undefined]
    .flatMap((likelihood) => objects.filter((object) => isOfChart(object) === likelihood))
    .flatMap((object) => markedRelease(object) ?? []);
  return distinctBy(names, ({ namespace, release }) => `${namespace}/${release}`);
}

/** Helm's objects of one kind: in all namespaces if that is allowed, else in the current one. */
async function helmObjects(
  reader: ClusterReader,
  resource: Resource,
  namespace: string,
): Promise<readonly JsonObject[]> {
  const listIn = (scope: string | undefined): Promise<readonly JsonObject[] | undefined> =>
    unlessForbidden(listLabelled(reader, { resource, namespace: scope, labelSelector: `${MANAGED_BY}=Helm` }));
  return (await listIn(undefined)) ?? (resource.namespaced ? await listIn(namespace) : undefined) ?? [];
}

/**
 * For someone who may not read Helm's records: the releases whose objects the chart renders. A values file counts as a
 * release's if it is the only choice with which the render reproduces every field that Helm still owns.
 */
export async function confirmReleases(
  disk: Files,
  names: readonly ReleaseName[],
  chart: string,
  valuesFiles: readonly string[],
  search: SourceSearch,
): Promise<Upgrade[]> {
  const choices = [[], ...valuesFiles.slice(0, MAX_VALUES_FILES).map((file) => [file])];
  const byRelease = names.slice(0, MAX_RELEASES).map(async (name) => {
    const upgrades = choices.map((values): Upgrade => ({ disk, chart, ...name, values }));
    const trials = await Promise.all(upgrades.map((upgrade) => tryOut(upgrade, search)));
    const [first] = trials;
    if (first instanceof ProgramFailure && trials.every((trial) => trial instanceof ProgramFailure)) throw first;
    const reproducing = upgrades.filter((_, index) => trials[index] === "reproduces");
    if (reproducing.length === 1) return reproducing;
    // With no file singled out, the defaults stand in. The check says so if they do not reproduce the release.
    return trials.some((trial) => trial === "reproduces" || trial === "differs") ? upgrades.slice(0, 1) : [];
  });
  return (await Promise.all(byRelease)).flat();
}

type Trial = "reproduces" | "differs" | "unrelated";

async function tryOut(upgrade: Upgrade, search: SourceSearch): Promise<Trial | ProgramFailure> {
  const reader = liveClusterOf(search.requireCluster()) ?? search.requireCluster();
  const [kubeVersion, resources] = await Promise.all([reader.version(), reader.resources()]);
  const standIn = { kubeVersion, resources, lookups: new Lookups(reader), previous: { number: 1 } };
  try {
    const { manifest, unstable } = await renderRelease(await ChartRunner.open(upgrade, search.tools), standIn, false);
    const trials = await Promise.all(
      objectsOf(manifest).map((object) => compareWithLive(object, unstable.get(object) ?? [], upgrade, reader)),
    );
    return trials.includes("differs") ? "differs" : trials.includes("reproduces") ? "reproduces" : "unrelated";
  } catch (error) {
    // A chart with required values renders only with some of the files.
    if (error instanceof ProgramFailure) return error;
    throw error;
  }
}

async function compareWithLive(
  { apiVersion, kind, value }: ManifestObject,
  unstable: readonly Pointer[],
  upgrade: Upgrade,
  reader: ClusterReader,
): Promise<Trial> {
  const resource = findKind(await reader.resources(), { apiVersion, kind });
  if (!resource || isSecretKind(resource)) return "unrelated";
  const namespace = resource.namespaced ? stringAt(value, "metadata", "namespace") : undefined;
  const read = await attempt(
    Promise.all([reader.get({ resource, namespace, name: nameOf(value) }), reader.definitions(apiVersion, kind)]),
  );
  const [live, definitions = {}] = read instanceof ClusterError ? [] : read;
  const schema = kindSchemaOf(definitions, apiVersion, kind);
  if (!live || !schema || !hasHelmMarks(live, upgrade)) return "unrelated";
  const opaque = unstable.map((pointer) => pathTo(value, schema.type, pointer));
  const target = { live, schema, owners: ownersOf(live, schema) };
  const differing = unreproducedFields(withHelmMarks(value, upgrade), target, HELM_MANAGER);
  return differing.every((path) => opaque.some((other) => startsWith(path, other))) ? "reproduces" : "differs";
}
