// Asks the server what the user may do. A review stores nothing, and every signed-in user may ask for one.
import type { V1ResourceAttributes, V1ResourceRule } from "@kubernetes/client-node";
import * as z from "zod/mini";
import { splitApiVersion } from "../../fields/identity";
import { arrayOf, FLAG, STRINGS } from "../go-values";
import type { Collection } from "../reader";
import { decodedBy } from "../reply-shapes";
import type { Transport } from "./transport";

export type WriteVerb = "patch" | "create" | "delete";

/** Which objects of a collection the user may write: all of them, or at most those with these names. */
export type Permission = "all" | { readonly names: readonly string[] };

export async function permissionFor(
  transport: Transport,
  verb: WriteVerb,
  collection: Collection,
): Promise<Permission> {
  const { resource, namespace } = collection;
  const { group } = splitApiVersion(resource.apiVersion);
  const resourceAttributes = { verb, group, resource: resource.plural, namespace: namespace ?? "" };
  if ((await review(transport, "SelfSubjectAccessReview", { resourceAttributes })).allowed) return "all";

  // A role can be limited to some names. The rules of any namespace include those of the whole cluster.
  const { resourceRules } = await review(transport, "SelfSubjectRulesReview", { namespace: namespace ?? "default" });
  const has = (values: readonly string[], wanted: string): boolean => values.includes("*") || values.includes(wanted);
  const fitting = resourceRules.filter(
    (rule) => has(rule.verbs, verb) && has(rule.apiGroups, group) && has(rule.resources, resource.plural),
  );
  return { names: fitting.flatMap((rule) => rule.resourceNames) };
}

async function review(
  transport: Transport,
  kind: string,
  spec: { resourceAttributes: Readonly<V1ResourceAttributes> } | { namespace: string },
): Promise<{ allowed: boolean; resourceRules: Required<V1ResourceRule>[] }> {
  const apiVersion = "authorization.k8s.io/v1";
  const rule = z.object({ verbs: STRINGS, apiGroups: STRINGS, resources: STRINGS, resourceNames: STRINGS });
  const status = z.object({ allowed: FLAG, resourceRules: arrayOf(rule) });
  const { body } = await transport.send({
    path: `/apis/${apiVersion}/${kind.toLowerCase()}s`,
    // This shows an audit log, and the transport's retries, that the request changes nothing.
    query: { dryRun: "All" },
    write: { method: "POST", contentType: "application/json", body: JSON.stringify({ apiVersion, kind, spec }) },
    shape: decodedBy(z.object({ kind: z.literal(kind), status })),
  });
  return body.status;
}
