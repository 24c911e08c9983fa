import { arrayAt, field, stringAt, stringsAt, type Json, type JsonObject } from "../fields/json";
import { ClusterError, failedWith } from "./failure";
import { groupVersionPath, type Resource } from "./reader";
import type { Transport } from "./transport";

// Servers before 1.30 know only the beta version, and those before 1.27 answer with the plain list.
const ACCEPT = ["v2", "v2beta1"]
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`)
  .concat("application/json")
  .join(",");

export async function discover(transport: Transport): Promise<Resource[]> {
  const { name, server } = transport.context;
  try {
    const roots = await Promise.all(["/api", "/apis"].map((path) => transport.send({ path, accept: ACCEPT })));
    const lists = roots.map(async ({ body }) =>
      body.kind === "APIGroupDiscoveryList" ? fromAggregated(body) : fromPlainLists(body, transport),
    );
    return (await Promise.all(lists)).flat();
  } catch (error) {
    if (failedWith(error, "forbidden")) {
      throw new ClusterError(
        "unauthorized",
        `The cluster of context "${name}" does not let you read its API (403), as happens without credentials. Sign in, or choose another context.`,
      );
    }
    if (!failedWith(error, "not-found", "refused")) throw error;
    throw new ClusterError(
      "unreachable",
      `${server.origin} did not answer like a Kubernetes API server (${error.message}). Check the address of context "${name}".`,
    );
  }
}

function fromAggregated(list: JsonObject): Resource[] {
  return arrayAt(list, "items").flatMap((group) =>
    arrayAt(group, "versions").flatMap((version) => {
      const apiVersion = [stringAt(group, "metadata", "name"), stringAt(version, "version")].filter(Boolean).join("/");
      return arrayAt(version, "resources").map((resource) => ({
        apiVersion,
        kind: stringAt(resource, "responseKind", "kind") ?? "",
        plural: stringAt(resource, "resource") ?? "",
        shortNames: stringsAt(resource, "shortNames"),
        namespaced: field(resource, "scope") === "Namespaced",
        subresources: arrayAt(resource, "subresources").map((sub) => stringAt(sub, "subresource") ?? ""),
      }));
    }),
  );
}

async function fromPlainLists(root: JsonObject, transport: Transport): Promise<Resource[]> {
  const grouped = arrayAt(root, "groups").flatMap((group) => arrayAt(group, "versions"));
  const apiVersions = [
    ...stringsAt(root, "versions"),
    ...grouped.map((version) => stringAt(version, "groupVersion") ?? ""),
  ];
  const nameOf = (resource: Json): string => stringAt(resource, "name") ?? "";
  const lists = apiVersions.map(async (apiVersion) => {
    // One aggregated API that is down must not hide the others.
    const reply = await transport.send({ path: `/${groupVersionPath(apiVersion)}` }).catch(() => undefined);
    const all = arrayAt(reply?.body, "resources");
    return all
      .filter((resource) => !nameOf(resource).includes("/"))
      .map((resource) => ({
        apiVersion,
        kind: stringAt(resource, "kind") ?? "",
        plural: nameOf(resource),
        shortNames: stringsAt(resource, "shortNames"),
        namespaced: field(resource, "namespaced") === true,
        subresources: all
          .map(nameOf)
          .flatMap((name) => (name.startsWith(`${nameOf(resource)}/`) ? name.split("/").slice(1) : [])),
      }));
  });
  return (await Promise.all(lists)).flat();
}
