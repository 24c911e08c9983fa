import { arrayAt, field, stringAt, stringsAt, textAt, type Json, type JsonObject } from "../../base/json";
import { ClusterError, failedWith } from "../failure";
import type { Transport } from "../http/transport";
import { groupVersionPath, type Resource } from "../reader";
import { mayBeAnExtension, ofKind } from "../reply-shapes";

export interface Discovery {
  readonly resources: readonly Resource[];
  /** Those that can be listed and patched. The others, such as reviews and metrics, have no owners. */
  readonly stored: readonly Resource[];
  /** The group versions that could not say what they serve. */
  readonly unavailable: readonly string[];
}

const AGGREGATED = "APIGroupDiscoveryList";
const ROOTS = [
  { path: "/api", shape: ofKind(AGGREGATED, "APIVersions") },
  { path: "/apis", shape: ofKind(AGGREGATED, "APIGroupList") },
];
// Servers before 1.30 know only the beta version, and those before 1.27 answer with the plain list.
const ACCEPT = [
  `application/json;g=apidiscovery.k8s.io;v=v2;as=${AGGREGATED}`,
  `application/json;g=apidiscovery.k8s.io;v=v2beta1;as=${AGGREGATED}`,
  "application/json",
].join(",");

export async function discover(transport: Transport): Promise<Discovery> {
  const { name, server } = transport.context;
  try {
    const roots = ROOTS.map(async (root) => {
      const { body } = await transport.send({ ...root, accept: ACCEPT });
      return body.kind === AGGREGATED ? fromAggregated(body) : fromPlainLists(body, transport);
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

function fromAggregated(list: JsonObject): Discovery[] {
  return arrayAt(list, "items").flatMap((group) =>
    arrayAt(group, "versions").map((version) => {
      const groupName = textAt(group, "metadata", "name");
      const versionName = stringAt(version, "version") ?? "";
      const apiVersion = groupName === undefined ? versionName : `${groupName}/${versionName}`;
      const listed = arrayAt(version, "resources");
      const resources = listed.map((resource) => ({
        apiVersion,
        kind: stringAt(resource, "responseKind", "kind") ?? "",
        plural: stringAt(resource, "resource") ?? "",
        shortNames: stringsAt(resource, "shortNames"),
        namespaced: field(resource, "scope") === "Namespaced",
        subresources: arrayAt(resource, "subresources").map((sub) => stringAt(sub, "subresource") ?? ""),
      }));
      const stored = resources.filter((_, index) => isStored(listed[index]));
      return { resources, stored, unavailable: field(version, "freshness") === "Stale" ? [apiVersion] : [] };
    }),
  );
}

function fromPlainLists(root: JsonObject, transport: Transport): Promise<Discovery[]> {
  const grouped = arrayAt(root, "groups").flatMap((group) => arrayAt(group, "versions"));
  const apiVersions = [
    ...stringsAt(root, "versions"),
    ...grouped.map((version) => stringAt(version, "groupVersion") ?? ""),
  ];
  const lists = apiVersions.map(async (apiVersion): Promise<Discovery> => {
    try {
      const request = { path: `/${groupVersionPath(apiVersion)}`, shape: ofKind("APIResourceList") };
      const { body } = await transport.send(request);
      return fromPlainList(apiVersion, arrayAt(body, "resources"));
    } catch (error) {
      // One extension that is down must not hide the other APIs.
      if (error instanceof ClusterError && mayBeAnExtension(apiVersion))
        return { resources: [], stored: [], unavailable: [apiVersion] };
      throw error;
    }
  });
  return Promise.all(lists);
}

/** A subresource is listed as an entry of its own, named like `deployments/scale`. */
function fromPlainList(apiVersion: string, listed: readonly Json[]): Discovery {
  const entries = listed.map((entry) => {
    const [plural = "", subresource] = (stringAt(entry, "name") ?? "").split("/");
    return { entry, plural, subresource };
  });
  const kinds = entries.filter(({ subresource }) => subresource === undefined);
  const resources = kinds.map(({ entry, plural }) => ({
    apiVersion,
    kind: stringAt(entry, "kind") ?? "",
    plural,
    shortNames: stringsAt(entry, "shortNames"),
    namespaced: field(entry, "namespaced") === true,
    subresources: entries.filter((other) => other.plural === plural).flatMap(({ subresource }) => subresource ?? []),
  }));
  return { resources, stored: resources.filter((_, index) => isStored(kinds[index]?.entry)), unavailable: [] };
}

function isStored(entry: Json | undefined): boolean {
  return ["list", "patch"].every((verb) => stringsAt(entry, "verbs").includes(verb));
}
