// Asks the server what the user may do. A review stores nothing, and every signed-in user may ask for one.
import { arrayAt, dig, stringifyJson, stringsAt, type JsonObject } from "../../base/json";
import { splitApiVersion } from "../../fields/kind-schema";
import type { Transport } from "../http/transport";
import type { Collection } from "../reader";
import { ofKind } from "../reply-shapes";

export type WriteVerb = "patch" | "create";

/** Which objects of a collection the user may write: all of them, or at most those with these names. */
export type Permission = "all" | { readonly names: readonly string[] };

export async function permissionFor(
  transport: Transport,
  verb: WriteVerb,
  { resource, namespace }: Collection,
): Promise<Permission> {
  const { group } = splitApiVersion(resource.apiVersion);
  const resourceAttributes = { verb, group, resource: resource.plural, namespace: namespace ?? "" };
  const access = await review(transport, "SelfSubjectAccessReview", { resourceAttributes });
  if (dig(access, "status", "allowed") === true) return "all";

  // A role can be limited to some names. The rules of any namespace include those of the whole cluster.
  const rules = await review(transport, "SelfSubjectRulesReview", { namespace: namespace ?? "default" });
  const wanted = { verbs: verb, apiGroups: group, resources: resource.plural };
  const fitting = arrayAt(rules, "status", "resourceRules").filter((rule) =>
    Object.entries(wanted).every(([key, value]) => stringsAt(rule, key).some((one) => one === "*" || one === value)),
  );
  return { names: fitting.flatMap((rule) => stringsAt(rule, "resourceNames")) };
}

async function review(transport: Transport, kind: string, spec: JsonObject): Promise<JsonObject> {
  const apiVersion = "authorization.k8s.io/v1";
  const { body } = await transport.send({
    path: `/apis/${apiVersion}/${kind.toLowerCase()}s`,
    // This shows an audit log, and the transport's retries, that the request changes nothing.
    query: { dryRun: "All" },
    write: { method: "POST", contentType: "application/json", body: stringifyJson({ apiVersion, kind, spec }) },
    shape: ofKind(kind),
  });
  return body;
}
