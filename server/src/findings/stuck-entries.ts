// The server reads an object in the version of each of its entries. Where it cannot, it refuses every server-side apply.
import { quoted } from "../base/wording";
import type { ClusterError } from "../cluster/failure";
import type { Owner } from "../fields/managed-fields";
import type { ApplyTarget } from "../predict/prediction";
import { misfitsInVersion } from "../predict/validate";
import type { Advice, RetireRemedy } from "./advice/remedy";
import type { ApplyContext } from "./apply-context";
import { finding, type Finding } from "./finding";

/** Whether the entry's version is gone, or has no place for a field of the live object. */
export function isStuck({ apiVersion }: Owner, { live = {}, otherVersions }: ApplyTarget): boolean {
  const version = otherVersions.get(apiVersion);
  if (version?.kind !== "same-paths") return version?.kind === "not-served";
  return misfitsInVersion(live, version.schema.type).length > 0;
}

/** Retiring a name into itself, in the file's version, moves its entries there. */
export function moveAdvice(
  { identity }: Pick<ApplyContext, "identity">,
  manager: string,
): Advice & { remedy: RetireRemedy } {
  const remedy = { verb: "retire", object: identity, manager, into: manager, movesVersion: true } as const;
  return { lead: `To move its entry to ${identity.apiVersion}, which changes no value, run`, remedy };
}

export function stuckEntryFinding(apply: ApplyContext, { manager, apiVersion }: Owner): Finding {
  const isGone = apply.target.otherVersions.get(apiVersion)?.kind === "not-served";
  const why = isGone ? "which the cluster no longer serves" : "which lacks a field that the object has";
  const message = `${quoted(manager)} is recorded in ${apiVersion}, ${why}, so the server refuses a server-side apply.`;
  return { ...finding("invalid", "", ["apiVersion"], message, [manager]), advice: moveAdvice(apply, manager) };
}

/** The entry that explains a refusal. The server fails in its merge then, and names neither the entry nor a cause. */
export function entryBehind({ target }: ApplyContext, { status, message }: ClusterError): Owner | undefined {
  if (status?.code !== 500) return undefined;
  const isSuspect = ({ apiVersion }: Owner): boolean =>
    target.otherVersions.get(apiVersion)?.kind === "unreadable" && message.includes("field not declared in schema");
  return target.owners.find((owner) => isStuck(owner, target)) ?? target.owners.find(isSuspect);
}
