import { quoted } from "../../base/wording";
import type { Owner } from "../../fields/managed-fields";
import { isKubectlRecord } from "../../managers/live-deployer";
import { describeOwners } from "../../managers/wording";
import type { LiveRemedy } from "../advice/remedy";
import { finding } from "../finding";
import { WITHOUT_APPLY, type FindingRule } from "../rule";
import { describeDeployer, heirOf, type ScanFinding, type ScannedObject } from "../scanned-object";
import { moveAdvice } from "../stuck-entries";

export const STALE_MANAGER: FindingRule = {
  severity: "warning",
  meaning: "A managedFields entry uses an API version that is no longer served, or belongs to a former deployer",
  standsOn: "object",
  countedAs: "stale manager",
  ...WITHOUT_APPLY,
};

/** One finding for each manager, however many entries it has. */
export function staleManagers(object: ScannedObject): ScanFinding[] {
  const unserved = object.owners.filter(({ apiVersion }) => object.isUnserved(apiVersion));
  const all = [
    ...unserved.map((owner) => [owner.manager, inUnservedVersion(object, owner)] as const),
    ...object.deployment.former.map((owner) => [owner.manager, formerDeployer(object, owner)] as const),
  ];
  return [...new Map(all).values()];
}

function inUnservedVersion(object: ScannedObject, { manager, apiVersion }: Owner): ScanFinding {
  const message = `${quoted(manager)} is recorded in ${apiVersion}, which the cluster no longer serves. Such an entry can make the server refuse a server-side apply.`;
  const advice = moveAdvice(object, manager);
  return { ...finding("stale-manager", "", [], message, [manager]), summary: message, advice };
}

function formerDeployer({ identity, deployment }: ScannedObject, owner: Owner): ScanFinding {
  const { manager } = owner;
  const { deployer } = deployment;
  const into = heirOf(deployment);
  const sentences = (present: string): string =>
    `${describeOwners([owner])} still owns fields, although ${present} now deploys the object. Those fields stay on the cluster when they are removed from the source, and changing them can conflict.`;
  const ifGone = `If ${quoted(manager)} no longer deploys it`;
  // A migration leaves out the defaults that a client-side entry owns, and also moves the last-applied annotation.
  const remedy: LiveRemedy =
    into !== undefined && deployer?.mode !== "client-side" && isKubectlRecord(owner)
      ? { verb: "migrate-live", object: identity, into }
      : { verb: "retire", object: identity, manager, into };
  const lead = `${ifGone}, ${into === undefined ? "remove its entry" : `transfer its fields to ${quoted(into)}`} with`;
  const found = finding("stale-manager", "", [], sentences(deployer ? describeDeployer(deployer) : "another"), [
    manager,
  ]);
  return { ...found, summary: sentences(quoted(deployer?.manager ?? "")), advice: { lead, remedy } };
}
