// One change of owners for many live objects. It passes over those that need none, so a second run finishes the first.
import type { JsonObject } from "../../base/json";
import type { Cluster } from "../../cluster/cluster";
import type { Discovery } from "../../cluster/live/discovery";
import type { Identity } from "../../fields/identity";
import { isApplierEntry, recordedOwners, type Owner } from "../../fields/managed-fields";
import { describeDeployer } from "../../findings/scanned-object";
import { identityIn, isUnserved, type Scope } from "../../cluster/scope";
import { deploymentOf, isKubectlRecord } from "../../managers/live-deployer";
import { inTurns, UNATTENDED } from "../../system/jobs";
import { isExpectedFailure } from "../errors";
import { refusalFor, type WriteDraft, type Refusal } from "../write-draft";
import { forEachObject } from "./live-selection";
import { draftLiveMigration, requireServerSideName } from "./migrate";
import { draftRetire } from "./retire";

export type OwnerChange =
  | { readonly verb: "retire"; readonly manager: string; readonly into?: string }
  | { readonly verb: "migrate-live"; readonly into: string };

export interface BulkDraft {
  readonly drafts: readonly (WriteDraft | Refusal)[];
  /** How many objects need no change. */
  readonly passedOver: number;
  /** The objects that a migration leaves alone, because it would give them a second deployer. */
  readonly spared: readonly { readonly identity: Identity; readonly deployer: string }[];
}

/** `isChosen` narrows the scopes to some of their objects. */
export async function draftBulk(
  cluster: Cluster,
  scopes: readonly Scope[],
  change: OwnerChange,
  job = UNATTENDED,
  isChosen?: (identity: Identity) => boolean,
): Promise<BulkDraft> {
  if (change.verb === "migrate-live") requireServerSideName(change.into);
  const discovery = await cluster.discover();
  const wanted: { identity: Identity; scope: Scope }[] = [];
  const spared: BulkDraft["spared"][number][] = [];
  let passedOver = 0;
  await forEachObject(cluster, scopes, (object, scope) => {
    const identity = identityIn(scope, object);
    if (isChosen && !isChosen(identity)) return;
    const deployer = change.verb === "migrate-live" ? otherDeployerOf(object, change.into) : undefined;
    if (!needsChange(change, identity, recordedOwners(object), discovery)) passedOver++;
    else if (deployer === undefined) wanted.push({ identity, scope });
    else spared.push({ identity, deployer });
  });

  /** Undefined if the object was deleted, or has come to need no change, since the list. */
  const draftOne = async (identity: Identity, { resource }: Scope): Promise<WriteDraft | Refusal | undefined> => {
    try {
      return await (change.verb === "retire"
        ? draftRetire(cluster, identity, change.manager, change.into)
        : draftLiveMigration(cluster, identity, change.into));
    } catch (error) {
      if (!isExpectedFailure(error)) throw error;
      const now = await cluster.getOne({ resource, namespace: identity.namespace, name: identity.name });
      if (!now || !needsChange(change, identity, recordedOwners(now), discovery)) return undefined;
      return refusalFor(identity, error);
    }
  };
  const drafted = await inTurns(job, { message: "Dry-running" }, wanted, ({ identity, scope }) =>
    draftOne(identity, scope),
  );
  const drafts = drafted.filter((draft) => draft !== undefined);
  return { drafts, passedOver: passedOver + drafted.length - drafts.length, spared };
}

function needsChange(change: OwnerChange, { kind }: Identity, owners: readonly Owner[], discovery: Discovery): boolean {
  if (change.verb === "migrate-live") return owners.some(isKubectlRecord);
  const { manager, into } = change;
  const named = owners.filter((owner) => owner.manager === manager);
  if (into !== manager) return named.length > 0;
  // A name that is retired into itself stays, so it needs something to move or to unite.
  const isUpdate = ({ operation, subresource }: Owner): boolean => operation === "Update" && subresource !== "status";
  return (
    named.some(({ apiVersion }) => isUnserved(discovery, kind, apiVersion)) ||
    (named.some(isUpdate) && named.some((owner) => isApplierEntry(owner, manager)))
  );
}

function otherDeployerOf(object: JsonObject, heir: string): string | undefined {
  const { deployer, entries } = deploymentOf(object, recordedOwners(object));
  return !deployer || deployer.manager === heir || entries.some(isKubectlRecord)
    ? undefined
    : describeDeployer(deployer);
}
