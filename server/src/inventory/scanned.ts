import type { JsonObject } from "../base/json";
import type { Discovery } from "../cluster/live/discovery";
import type { Identity } from "../fields/identity";
import { recordedOwners } from "../fields/managed-fields";
import { clientSideApplies } from "../findings/codes/client-side";
import { handEdits } from "../findings/codes/hand-edit";
import { staleManagers } from "../findings/codes/stale-manager";
import type { ScanFinding, ScannedObject } from "../findings/scanned-object";
import { profileOf } from "../managers/catalog";
import type { Deployer } from "../managers/deployer";
import { deploymentOf, isKubectlRecord } from "../managers/live-deployer";
import { identityIn, isUnserved, type Scope } from "../cluster/scope";

/** What a scan keeps of one object. It holds no value and no set of fields, so a large cluster fits in memory. */
export interface Scanned {
  readonly identity: Identity;
  readonly scope: Scope;
  readonly deployer: Pick<Deployer, "manager" | "mode"> | undefined;
  readonly writers: readonly Writer[];
  readonly hasKubectlRecord: boolean;
  readonly findings: readonly ScanFinding[];
}

/** One entry of `managedFields`. */
export interface Writer {
  readonly manager: string;
  readonly who: string;
  readonly time: string | undefined;
}

export function scanObject(live: JsonObject, scope: Scope, discovery: Discovery): Scanned {
  const identity = identityIn(scope, live);
  const owners = recordedOwners(live);
  const deployment = deploymentOf(live, owners);
  const object: ScannedObject = {
    identity,
    owners,
    deployment,
    isUnserved: (apiVersion) => apiVersion !== identity.apiVersion && isUnserved(discovery, identity.kind, apiVersion),
  };
  return {
    identity,
    scope,
    deployer: deployment.deployer && { manager: deployment.deployer.manager, mode: deployment.deployer.mode },
    writers: owners.map((owner) => ({ manager: owner.manager, who: profileOf(owner).who, time: owner.time })),
    hasKubectlRecord: owners.some(isKubectlRecord),
    findings: [...handEdits(object), ...staleManagers(object), ...clientSideApplies(object)],
  };
}
