import type { Cluster } from "../cluster/cluster";
import { attempt, ClusterError } from "../cluster/failure";
import { difference, isEmpty, setOf, unionOf } from "../fields/field-set";
import { dig, equal, type Json, type JsonObject } from "../fields/json";
import {
  isApplierEntry,
  LAST_APPLIED,
  LAST_APPLIED_PATH,
  recordedOwners,
  toManagedFields,
  type Owner,
} from "../fields/managed-fields";
import { redact } from "../fields/secret";
import { quoted } from "../fields/wording";
import { describeIdentity, identityOfRef } from "../findings/identity";
import { KUBECTL_CLIENT_SIDE } from "../managers/deployer";
import { isClientSideEntry } from "../predict/last-applied";
import { writtenFields } from "../predict/migration";
import { sameButForStatus, sameOwners, withoutNoise } from "./effects";
import { UsageError } from "./errors";
import type { LiveObject } from "./named-object";
import { hasStatus, type Plan } from "./plan";

/** A change of owners that leaves every value in place. */
export interface Reassignment {
  readonly owners: readonly Owner[];
  /** The new text of the last-applied annotation, if that changes too. */
  readonly lastApplied?: string;
  readonly notes: readonly string[];
}

/** Gives the entries' fields to the heir's Apply entry. The defaults that a client-side entry owns stay unowned. */
export function transferOwnership(
  { live, target }: LiveObject,
  owners: readonly Owner[],
  leaving: readonly Owner[],
  heir: string,
): Owner[] {
  const staying = owners.filter((owner) => !leaving.includes(owner));
  const existing = staying.find((owner) => isApplierEntry(owner, heir));
  const givers = leaving.filter(({ subresource }) => subresource !== "status");
  const template = existing ?? givers[0];
  if (!template) return staying;
  const samePaths = (apiVersion: string): boolean =>
    apiVersion === live.apiVersion || target.otherVersions.get(apiVersion)?.kind === "same-paths";
  const foreign = givers.find(
    ({ apiVersion }) =>
      apiVersion !== template.apiVersion && !(samePaths(apiVersion) && samePaths(template.apiVersion)),
  );
  if (foreign) {
    throw new UsageError(
      `${quoted(foreign.manager)} is recorded in ${foreign.apiVersion} and ${quoted(template.manager)} in ${template.apiVersion}, so their paths cannot be united. Have both write in one version first.`,
    );
  }
  const inherited = givers.map((owner) =>
    isClientSideEntry(owner) ? writtenFields(owner, live, target.schema.type) : owner.fields,
  );
  const fields = unionOf([...(existing ? [existing.fields] : []), ...inherited]);
  return [
    { ...template, manager: heir, operation: "Apply", subresource: "", fields },
    ...staying.filter((owner) => owner !== existing),
  ];
}

/** Dry-runs a rewrite of `managedFields`. The server answers 200 to many mistakes, so its reply is compared. */
export async function planReassignment(
  cluster: Cluster,
  read: () => Promise<LiveObject>,
  manager: string,
  reassign: (object: LiveObject, owners: readonly Owner[]) => Reassignment,
): Promise<Plan> {
  for (let attempts = 1; ; attempts++) {
    const object = await read();
    const { ref } = object;
    const subject = describeIdentity(identityOfRef(ref));
    const patch = async (live: JsonObject, dryRun: boolean): Promise<{ reply: JsonObject; asIntended: boolean }> => {
      const before = recordedOwners(live);
      const { owners, lastApplied } = reassign({ ...object, live }, before);
      const wanted = owners.filter(({ fields }) => !isEmpty(fields));
      if (wanted.length === 0 && before.length > 0) {
        throw new UsageError(
          `That would leave ${subject} with no manager at all, and the server would then stop tracking owners. Have another manager apply it or inherit its fields first.`,
        );
      }
      const replace = (path: string, value: Json): Json => ({ op: "replace", path: `/metadata/${path}`, value });
      const operations = [
        ...(before.length > 0 ? [replace("managedFields", toManagedFields(wanted))] : []),
        replace("resourceVersion", dig(live, "metadata", "resourceVersion") ?? ""),
        ...(lastApplied === undefined ? [] : [replace(`annotations/${LAST_APPLIED.replace("/", "~1")}`, lastApplied)]),
      ];
      // Whoever changes the annotation comes to own it, so that is done in the name of client-side apply.
      const writer =
        lastApplied === undefined ? manager : (before.find(isClientSideEntry)?.manager ?? KUBECTL_CLIENT_SIDE);
      const reply = (await cluster.write(ref, operations, { type: "json", manager: writer, dryRun })).body;
      const sameValues = equal(withoutNoise(live, hasStatus(ref)), withoutNoise(reply, hasStatus(ref)));
      return {
        reply,
        asIntended: sameValues && sameOwners(withoutRecord(wanted), withoutRecord(recordedOwners(reply))),
      };
    };

    let live = object.live;
    let tried = await attempt(patch(live, true));
    // Status churn between the read and the dry run needs only a fresher version, not a new preview.
    for (let retries = 0; isStale(tried) && retries < 10; retries++) {
      const now = await cluster.getOne(ref);
      if (!now || !sameButForStatus(live, now, hasStatus(ref))) break;
      tried = await attempt(patch((live = now), true));
    }
    if (isStale(tried) && attempts < 5) continue;
    if (tried instanceof ClusterError) {
      throw new ClusterError(
        tried.kind,
        tried.kind === "refused"
          ? `The server refuses the change to ${subject}: ${redact(tried.message, live)}`
          : tried.message,
      );
    }
    if (!tried.asIntended) {
      throw new UsageError(
        `The dry run for ${subject} did not give the intended owners and unchanged values, so nothing is written. An admission webhook may be changing the object.`,
      );
    }
    return {
      kind: "ready",
      ref,
      manager,
      before: live,
      after: tried.reply,
      source: "server",
      notes: reassign({ ...object, live }, recordedOwners(live)).notes,
      consequences: [],
      send: async (now) =>
        (await patch(now ?? live, false)).asIntended
          ? []
          : ['The result is not quite what was previewed: look at it with "fieldwise blame".'],
      renew: () => planReassignment(cluster, read, manager, reassign),
    };
  }
}

function isStale(result: unknown): boolean {
  return result instanceof ClusterError && result.status?.code === 409;
}

function withoutRecord(owners: readonly Owner[]): Owner[] {
  const record = setOf(LAST_APPLIED_PATH, LAST_APPLIED_PATH.slice(0, -1));
  return owners
    .map((owner) => ({ ...owner, fields: difference(owner.fields, record) }))
    .filter(({ fields }) => !isEmpty(fields));
}
