import type { V1APIResource } from "@kubernetes/client-node";
import * as z from "zod/mini";
import { groupVersionPath } from "../api-paths";
import { ClusterError, failedWith } from "../failure";
import { arrayOf, FLAG, STRING, STRINGS, TEXT } from "../go-values";
import type { Resource } from "../reader";
import { decodedBy, mayBeAnExtension } from "../reply-shapes";
import type { Transport } from "./transport";

export interface Discovery {
  readonly resources: readonly Resource[];
  /** Those that can be listed and patched. The others, such as reviews and metrics, have no owners. */
  readonly stored: readonly Resource[];
  /** The group versions that could not say what they serve. */
  readonly unavailable: readonly string[];
}

const AGGREGATED = "APIGroupDiscoveryList";
// Servers before 1.30 know only the beta version, and those before 1.27 answer with the plain list.
const ACCEPT = [
  `application/json;g=apidiscovery.k8s.io;v=v2;as=${AGGREGATED}`,
  `application/json;g=apidiscovery.k8s.io;v=v2beta1;as=${AGGREGATED}`,
  "application/json",
].join(",");

const RESOURCE = z.object({
  resource: STRING,
  responseKind: z.nullish(z.object({ kind: STRING })),
  scope: STRING,
  shortNames: STRINGS,
  verbs: STRINGS,
  subresources: arrayOf(z.object({ subresource: STRING })),
});
const VERSION = z.object({ version: STRING, freshness: STRING, resources: arrayOf(RESOURCE) });
const GROUP = z.object({ metadata: z.nullish(z.object({ name: TEXT })), versions: arrayOf(VERSION) });
const ROOT = z.object({
  kind: z.literal([AGGREGATED, "APIVersions", "APIGroupList"]),
  items: arrayOf(GROUP),
  // The plain lists have these in place of items.
  versions: STRINGS,
  groups: arrayOf(z.object({ versions: arrayOf(z.object({ groupVersion: STRING })) })),
});

export async function discover(transport: Transport): Promise<Discovery> {
  const { name, server } = transport.context;
  try {
    const roots = ["/api", "/apis"].map(async (path) => {
      const { body } = await transport.send({ path, accept: ACCEPT, shape: decodedBy(ROOT) });
      const grouped = body.groups.flatMap(({ versions }) => versions.map(({ groupVersion }) => groupVersion));
      const plain = [...body.versions, ...grouped].map((apiVersion) => readPlainList(apiVersion, transport));
      return [...body.items.flatMap(fromAggregated), ...(await Promise.all(plain))];
    });
    const parts = (await Promise.all(roots)).flat();
    return {
      resources: parts.flatMap(({ resources }) => resources),
      stored: parts.flatMap(({ stored }) => stored),
      unavailable: parts.flatMap(({ unavailable }) => unavailable),
    };
  } catch (error) {
    if (failedWith(error, "forbidden")) {
      throw new ClusterError(
        "unauthorized",
        `The cluster of context "${name}" does not let you read its API (403). This happens when a request has no credentials. Sign in, or choose another context.`,
      );
    }
    if (!failedWith(error, "not-found", "refused")) throw error;
    throw new ClusterError(
      "unreachable",
      `${server.origin} did not answer like a Kubernetes API server (${error.message}). Check the address of context "${name}".`,
    );
  }
}

function fromAggregated({ metadata, versions }: z.infer<typeof GROUP>): Discovery[] {
  return versions.map(({ version, freshness, resources: listed }) => {
    const apiVersion = metadata?.name ? `${metadata.name}/${version}` : version;
    const resources = listed.map(({ resource, responseKind, scope, shortNames, subresources }) => ({
      apiVersion,
      kind: responseKind?.kind ?? "",
      plural: resource,
      shortNames,
      namespaced: scope === "Namespaced",
      subresources: subresources.map(({ subresource }) => subresource),
    }));
    return { resources, stored: storedOf(resources, listed), unavailable: freshness === "Stale" ? [apiVersion] : [] };
  });
}

async function readPlainList(apiVersion: string, transport: Transport): Promise<Discovery> {
  const entry = z.object({ name: STRING, kind: STRING, namespaced: FLAG, shortNames: STRINGS, verbs: STRINGS });
  const shape = decodedBy(z.object({ kind: z.literal("APIResourceList"), resources: arrayOf(entry) }));
  try {
    const { body } = await transport.send({ path: `/${groupVersionPath(apiVersion)}`, shape });
    // A subresource is listed as an entry of its own, named like `deployments/scale`.
    const paths = body.resources.map(({ name }) => name.split("/"));
    const listed = body.resources.filter(({ name }) => !name.includes("/"));
    const resources = listed.map(({ name: plural, kind, shortNames, namespaced }) => {
      const subresources = paths.flatMap(([parent, subresource = []]) => (parent === plural ? subresource : []));
      return { apiVersion, kind, plural, shortNames, namespaced, subresources };
    });
    return { resources, stored: storedOf(resources, listed), unavailable: [] };
  } catch (error) {
    // One extension that is down must not hide the other APIs.
    if (!(error instanceof ClusterError && mayBeAnExtension(apiVersion))) throw error;
    return { resources: [], stored: [], unavailable: [apiVersion] };
  }
}

function storedOf(resources: readonly Resource[], listed: readonly Pick<V1APIResource, "verbs">[]): Resource[] {
  return resources.filter((_, index) => ["list", "patch"].every((verb) => listed[index]?.verbs.includes(verb)));
}
