import { distance } from "fastest-levenshtein";
import type { Cluster } from "../../cluster/cluster";
import { attempt, ClusterError } from "../../cluster/failure";
import type { Resource } from "../../cluster/reader";
import { differences, type Difference } from "../../fields/differences";
import { stringAt, type JsonObject } from "../../fields/json";
import { isSecretKind } from "../../fields/secret";
import type { ManifestObject } from "../../manifest/document";
import { SourceError, type Tools } from "../source";
import { objectsOf } from "../trace/prober";
import { chartName, extraValuesFiles } from "./chart";
import { capabilitiesOf, helmTemplate, type Release } from "./template";

const MAX_TRIALS = 24;
const MAX_KINDS = 4;

/**
 * The installed releases of a chart, each with the values files that it may use; the best fit with the live objects
 * comes first. It reads Helm's annotations on objects, since a read-only role seldom may read Helm's own Secrets.
 */
export async function findReleases(
  cluster: Cluster,
  chart: string,
  namespace: string,
  tools: Tools,
): Promise<Release[]> {
  await cluster.refreshKinds();
  const [resources, capabilities] = await Promise.all([cluster.resources(), capabilitiesOf(cluster)]);
  const valuesChoices = [[], ...extraValuesFiles(chart).map((file) => [file])];
  const render = async (release: Release): Promise<ManifestObject[] | SourceError> =>
    helmTemplate(release, capabilities, tools).then(objectsOf, (error: unknown) =>
      error instanceof SourceError ? error : Promise.reject(error as Error),
    );

  // A chart with required values renders only with some of the files.
  let sample: ManifestObject[] | SourceError = [];
  for (const values of valuesChoices) {
    sample = await render({ chart, release: "release-name", namespace, values });
    if (!(sample instanceof SourceError)) break;
  }
  if (sample instanceof SourceError) throw sample;
  const used = sample;
  const kinds = resources.filter(
    (resource) =>
      !isSecretKind(resource) &&
      used.some(({ apiVersion, kind }) => apiVersion === resource.apiVersion && kind === resource.kind),
  );
  const installed = (
    await Promise.all(kinds.slice(0, MAX_KINDS).map((resource) => helmObjects(cluster, resource, namespace)))
  ).flat();

  const name = chartName(chart);
  const releaseOf = (object: JsonObject): string =>
    ["name", "namespace"]
      .map((part) => stringAt(object, "metadata", "annotations", `meta.helm.sh/release-${part}`) ?? "")
      .join("/");
  const isOfChart = (object: JsonObject): boolean | undefined =>
    stringAt(object, "metadata", "labels", "helm.sh/chart")?.startsWith(`${name}-`);
  const likely = [
    ...installed.filter((object) => isOfChart(object) === true),
    ...installed.filter((object) => isOfChart(object) === undefined),
  ];
  const trials = [...new Set(likely.map(releaseOf))]
    .filter((key) => key !== "/")
    .flatMap((key) => valuesChoices.map((values) => ({ key, values })))
    .slice(0, MAX_TRIALS)
    .map(async ({ key, values }) => {
      const [release = "", releaseNamespace = ""] = key.split("/");
      const source: Release = { chart, release, namespace: releaseNamespace, values };
      const objects = await render(source);
      const misfits = (objects instanceof SourceError ? [] : objects).flatMap(({ kind, value }) => {
        const live = installed.find(
          (other) =>
            releaseOf(other) === key &&
            other.kind === kind &&
            stringAt(other, "metadata", "name") === stringAt(value, "metadata", "name"),
        );
        return live ? [differences(value, live).reduce((sum, difference) => sum + weightOf(difference), 0)] : [];
      });
      return misfits.length > 0 ? [{ source, found: misfits.length, misfit: misfits.reduce((a, b) => a + b) }] : [];
    });
  return (await Promise.all(trials))
    .flat()
    .sort((a, b) => b.found - a.found || a.misfit - b.misfit)
    .map(({ source }) => source);
}

/** How much a difference counts, from 0 to 1. A hotfix usually changes a value only a little, so a near miss counts for less. */
function weightOf({ left, right }: Difference): number {
  if (left === undefined) return 0;
  if (typeof left !== "string" || typeof right !== "string" || left.length + right.length > 1000) return 1;
  return distance(left, right) / Math.max(left.length, right.length);
}

/** Helm's objects of one kind: in all namespaces if that is allowed, else in the current one. */
async function helmObjects(cluster: Cluster, resource: Resource, namespace: string): Promise<readonly JsonObject[]> {
  const firstPage = async (scope: string | undefined): Promise<readonly JsonObject[]> => {
    for await (const { items } of cluster.pages(
      { resource, namespace: scope },
      { labelSelector: "app.kubernetes.io/managed-by=Helm" },
    ))
      return items;
    return [];
  };
  const everywhere = await attempt(firstPage(undefined));
  const found =
    everywhere instanceof ClusterError && resource.namespaced ? await attempt(firstPage(namespace)) : everywhere;
  if (found instanceof ClusterError && found.kind !== "forbidden") throw found;
  return found instanceof ClusterError ? [] : found;
}
