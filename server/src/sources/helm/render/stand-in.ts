// `helm template` claims API versions that the cluster lacks, finds nothing with `lookup`, and knows no stored values.
// Helm's server dry run has none of these faults, but it needs the deployer's rights and stops at the first refusal.
// So that dry run is made against this stand-in for the API server, which answers from what Fieldwise has read.
import { groupBy } from "../../../base/groups";
import { stringifyJson, type JsonObject } from "../../../base/json";
import { groupVersionPath } from "../../../cluster/api-paths";
import { ClusterError } from "../../../cluster/failure";
import type { LoopbackHandler, LoopbackReply } from "../../../cluster/http/loopback";
import type { Resource } from "../../../cluster/reader";
import { splitApiVersion } from "../../../fields/identity";
import type { Revision } from "../record/record";
import type { Upgrade } from "../upgrade";
import type { Lookup, Lookups } from "./lookups";

/** The cluster as one render sees it. */
export interface StandIn {
  readonly kubeVersion: string;
  readonly resources: readonly Resource[];
  readonly lookups: Lookups;
  /** The revision to upgrade from; undefined for a first install. */
  readonly previous: (Pick<Revision, "number"> & Partial<Pick<Revision, "values" | "chart">>) | undefined;
  /** Gives a lookup that cannot be answered an empty object in place of none, to see which fields depend on it. */
  readonly fillsGaps?: boolean;
}

const OBJECT_PATH = /^\/(?:api\/([^/]+)|apis\/([^/]+\/[^/]+))(?:\/namespaces\/([^/]+))?\/([^/]+)(?:\/([^/]+))?$/;

export function standInHandler(standIn: StandIn, upgrade: Upgrade): LoopbackHandler {
  const { kubeVersion, resources } = standIn;
  // Each `lookup` first asks for the kinds of one version. Any other read is Helm's adoption check, which is told that
  // nothing exists: Fieldwise makes that check itself, for every object.
  let isLookingUp = false;
  return async ({ path, query, accept }) => {
    if (path === "/version") return { body: versionInfo(kubeVersion) };
    if (path === "/api" || path === "/apis") return discovery(resources, path === "/api", accept);
    const inVersion = resources.filter(({ apiVersion }) => path === `/${groupVersionPath(apiVersion)}`);
    if (inVersion.length > 0) {
      isLookingUp = true;
      return { body: resourceList(inVersion) };
    }
    if (query.has("labelSelector")) return { body: recordList(standIn, upgrade) };
    const lookup = isLookingUp ? lookupAt(path, resources) : undefined;
    isLookingUp = false;
    const body = lookup && (await answerTo(lookup, standIn));
    return body && { body };
  };
}

function versionInfo(gitVersion: string): JsonObject {
  const [, major = "", minor = ""] = /^v?(\d+)\.(\d+)/.exec(gitVersion) ?? [];
  return { gitVersion, major, minor };
}

/** All kinds in one answer, however many groups there are. */
function discovery(resources: readonly Resource[], isCore: boolean, accept: string): LoopbackReply | undefined {
  const format = /;v=(\w+);as=APIGroupDiscoveryList/.exec(accept)?.[1];
  if (format === undefined) return undefined;
  const entries = resources.map(({ apiVersion, kind, plural, namespaced }) => ({
    resource: plural,
    responseKind: { ...splitApiVersion(apiVersion), kind },
    scope: namespaced ? "Namespaced" : "Cluster",
    verbs: ["get", "list"],
  }));
  const groups = [...groupBy(entries, ({ responseKind }) => responseKind.group)].filter(
    ([name]) => isCore === (name === ""),
  );
  const items = groups.map(([name, inGroup]) => {
    const versions = [...groupBy(inGroup, ({ responseKind }) => responseKind.version)];
    return {
      metadata: { name },
      versions: versions.map(([version, served]) => ({ version, resources: served, freshness: "Current" })),
    };
  });
  return {
    body: { apiVersion: `apidiscovery.k8s.io/${format}`, kind: "APIGroupDiscoveryList", items },
    contentType: `application/json;g=apidiscovery.k8s.io;v=${format};as=APIGroupDiscoveryList`,
  };
}

function resourceList(resources: readonly Resource[]): JsonObject {
  return {
    apiVersion: "v1",
    kind: "APIResourceList",
    groupVersion: resources[0]?.apiVersion ?? "",
    resources: resources.map(({ plural, kind, namespaced }) => ({ name: plural, kind, namespaced, verbs: ["get"] })),
  };
}

/** One deployed revision with no objects, so that only its values bear on the render. */
function recordList({ previous }: StandIn, { release, namespace }: Upgrade): JsonObject {
  if (!previous) return { apiVersion: "v1", kind: "SecretList", items: [] };
  const record = {
    name: release,
    namespace,
    version: previous.number,
    info: { status: "deployed" },
    chart: { metadata: previous.chart?.metadata ?? {}, values: previous.chart?.values ?? {} },
    config: previous.values ?? {},
  };
  const base64 = (text: string): string => Buffer.from(text).toString("base64");
  const secret = { metadata: { name: release, namespace }, data: { release: base64(base64(stringifyJson(record))) } };
  return { apiVersion: "v1", kind: "SecretList", items: [secret] };
}

function lookupAt(path: string, resources: readonly Resource[]): Lookup | undefined {
  const [, core, grouped, namespace, plural, name] = OBJECT_PATH.exec(path) ?? [];
  const resource = resources.find((served) => served.apiVersion === (core ?? grouped) && served.plural === plural);
  return resource && { resource, namespace, name: name && decodeURIComponent(name) };
}

async function answerTo(lookup: Lookup, { lookups, fillsGaps }: StandIn): Promise<JsonObject | undefined> {
  const { resource, name } = lookup;
  const { apiVersion, kind } = resource;
  const answer = await lookups.answer(lookup);
  const filler = { apiVersion, kind, metadata: { name: name ?? "unknown" }, data: {}, spec: {}, status: {} };
  const found = answer instanceof ClusterError ? (fillsGaps ? [filler] : []) : answer;
  return name === undefined ? { apiVersion, kind: `${kind}List`, metadata: {}, items: [...found] } : found[0];
}
