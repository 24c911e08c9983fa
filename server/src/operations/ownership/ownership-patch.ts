import { equal, type Json, type JsonObject } from "../../base/json";
import { quoted } from "../../base/wording";
import type { Cluster } from "../../cluster/cluster";
import { attempt, ClusterError } from "../../cluster/failure";
import { hasStatus } from "../../cluster/reader";
import { difference, isEmpty, setOf, unionOf } from "../../fields/field-set";
import { describeIdentity, identityOfRef } from "../../fields/identity";
import { isClientSideEntry, LAST_APPLIED, LAST_APPLIED_PATH, withoutNoise } from "../../fields/last-applied";
import { isApplierEntry, recordedOwners, withOwners, type Owner } from "../../fields/managed-fields";
import { redact } from "../../fields/secret";
import { KUBECTL_CLIENT_SIDE } from "../../managers/client-side-entries";
import { writtenFields } from "../../predict/server-side/migration";
import { despiteStatusChanges, isStale, ownersPatch } from "../bound-write";
import { sameOwners } from "../effects";
import { StoppedWrite, UsageError } from "../errors";
import type { LiveObject } from "../named-object";
import { differsFromPreview, type WriteDraft } from "../write-draft";

/** A change of owners that leaves every value in place. */
export interface Reassignment {
  readonly owners: readonly Owner[];
  /** The new text of the last-applied annotation, if that changes too. */
  readonly lastApplied?: string;
  readonly notes: readonly string[];
}

/** Gives the entries' fields to the heir's Apply entry. The defaults that a client-side entry owns stay unowned. */
export function transferOwnership(
  object: LiveObject,
  owners: readonly Owner[],
  leaving: readonly Owner[],
  heir: string,
): Owner[] {
  const staying = owners.filter((owner) => !leaving.includes(owner));
  const existing = staying.find((owner) => isApplierEntry(owner, heir));
  const givers = leaving.filter(({ subresource }) => subresource !== "status");
  const template = existing ?? givers[0];
  if (!template) return staying;
  requireSamePaths(object, givers, template);
  const inherited = givers.map((owner) =>
    isClientSideEntry(owner) ? writtenFields(owner, object.live, object.target.schema.type) : owner.fields,
  );
  const fields = unionOf([...(existing ? [existing.fields] : []), ...inherited]);
  return [
    { ...template, manager: heir, operation: "Apply", subresource: "", fields },
    ...staying.filter((owner) => owner !== existing),
  ];
}

/** Throws unless the paths of each giver mean the same in the version of the receiving entry. */
export function requireSamePaths({ live, target }: LiveObject, givers: readonly Owner[], receiver: Owner): void {
  const samePaths = (apiVersion: string): boolean =>
    apiVersion === live.apiVersion || target.otherVersions.get(apiVersion)?.kind === "same-paths";
  const foreign = givers.find(
    ({ apiVersion }) =>
      apiVersion !== receiver.apiVersion && !(samePaths(apiVersion) && samePaths(receiver.apiVersion)),
  );
  if (!foreign) return;
  throw new UsageError(
    `${quoted(foreign.manager)} is recorded in ${foreign.apiVersion} and ${quoted(receiver.manager)} in ${receiver.apiVersion}, so their fields cannot be merged. Have both managers write in the same API version first.`,
  );
}

/** Dry-runs a rewrite of `managedFields`. The server answers 200 to many mistakes, so its reply is compared. */
export async function draftReassignment(
  cluster: Cluster,
  read: () => Promise<LiveObject>,
  manager: string,
  reassign: (object: LiveObject, owners: readonly Owner[]) => Reassignment,
): Promise<WriteDraft> {
  for (let attempts = 1; ; attempts++) {
    const object = await read();
    const { ref } = object;
    const subject = describeIdentity(identityOfRef(ref));
    const patch = (live: JsonObject, dryRun: boolean): Promise<Patched> =>
      patchOwners(cluster, { ref, live }, reassign({ ...object, live }, recordedOwners(live)), manager, dryRun);

    let live = object.live;
    // Status churn between the read and the dry run needs only a fresher version, not a new preview.
    const tried = await attempt(despiteStatusChanges(cluster, ref, live, (now) => patch((live = now), true)));
    if (isStale(tried) && attempts < 5) continue;
    if (tried instanceof ClusterError) {
      const refusal = `The server refuses the change to ${subject}: ${redact(tried.message, live)}`;
      throw new ClusterError(tried.kind, tried.kind === "refused" ? refusal : tried.message);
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
      secrecy: object,
      send: async (now) =>
        (await patch(now ?? live, false)).asIntended ? undefined : differsFromPreview("show-owners"),
      renew: () => draftReassignment(cluster, read, manager, reassign),
    };
  }
}

interface Patched {
  readonly reply: JsonObject;
  readonly asIntended: boolean;
}

async function patchOwners(
  cluster: Cluster,
  { ref, live }: Pick<LiveObject, "ref" | "live">,
  { owners, lastApplied }: Reassignment,
  manager: string,
  dryRun: boolean,
): Promise<Patched> {
  const wanted = owners.filter(({ fields }) => !isEmpty(fields));
  if (wanted.length === 0 && recordedOwners(live).length > 0) {
    throw new UsageError(
      `That would leave ${describeIdentity(identityOfRef(ref))} with no manager at all, and the server would then stop tracking owners. Have another manager apply it or inherit its fields first.`,
    );
  }
  const send = async (operations: Json[], writer: string): Promise<JsonObject> =>
    (await cluster.write(ref, operations, { type: "json", manager: writer, dryRun })).body;
  const isIntended = (reply: JsonObject): boolean =>
    equal(withoutNoise(live, hasStatus(ref)), withoutNoise(reply, hasStatus(ref))) &&
    sameOwners(withoutRecord(wanted), withoutRecord(recordedOwners(reply)));
  if (lastApplied === undefined) {
    const reply = await send(ownersPatch(live, wanted), manager);
    return { reply, asIntended: isIntended(reply) };
  }

  // Whoever changes the annotation comes to own it, so that is done in the name of client-side apply.
  const clientSide = wanted.find(isClientSideEntry);
  const path = `/metadata/annotations/${LAST_APPLIED.replace("/", "~1")}`;
  const operations = [...ownersPatch(live, wanted), { op: "replace", path, value: lastApplied }];
  const reply = await send(operations, clientSide?.manager ?? KUBECTL_CLIENT_SIDE);
  const asIntended = isIntended(reply);
  if (clientSide || wanted.length === 0) return { reply, asIntended };
  if (dryRun) return { reply: withOwners(reply, wanted), asIntended };

  // The object had no client-side entry, and would pass for client-side if that one stayed.
  const handBack = (now: JsonObject): Promise<JsonObject> => {
    const isStatus = ({ subresource }: Owner): boolean => subresource === "status";
    const owners = [...wanted.filter((owner) => !isStatus(owner)), ...recordedOwners(now).filter(isStatus)];
    return send(ownersPatch(now, owners), manager);
  };
  const restored = await attempt(despiteStatusChanges(cluster, ref, reply, handBack));
  if (!(restored instanceof ClusterError)) return { reply: restored, asIntended };
  throw new StoppedWrite(
    "unfinished",
    `written, but ${quoted(KUBECTL_CLIENT_SIDE)} may now own its last-applied annotation. The next kubectl apply --server-side repairs that. ${restored.message}`,
  );
}

function withoutRecord(owners: readonly Owner[]): Owner[] {
  const record = setOf(LAST_APPLIED_PATH, LAST_APPLIED_PATH.slice(0, -1));
  return owners
    .map((owner) => ({ ...owner, fields: difference(owner.fields, record) }))
    .filter(({ fields }) => !isEmpty(fields));
}
