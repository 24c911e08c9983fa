import type { JsonObject } from "../../base/json";
import { listOf, quoted } from "../../base/wording";
import type { Cluster } from "../../cluster/cluster";
import { attempt, ClusterError } from "../../cluster/failure";
import { withOwners } from "../../fields/managed-fields";
import { spell } from "../../fields/path";
import { redact } from "../../fields/secret";
import type { Message } from "../../findings/advice/remedy";
import type { ApplyContext } from "../../findings/apply-context";
import { isClash, type Finding } from "../../findings/finding";
import { isStuck, stuckEntryFinding } from "../../findings/stuck-entries";
import type { Hint } from "../../managers/hint";
import { actionOf, type WriteDraft } from "../write-draft";
import { clientSideChange, obstacleTo, type Obstacle } from "./client-side-change";
import { needsStaging } from "./client-side-owners";
import { ClientSideWrite, INEXACT } from "./client-side-write";
import { sendServerSide } from "./server-side-write";

/** How a previewed object is sent, or the reason why it cannot be. */
export type Delivery = Pick<WriteDraft, "after" | "send"> | Message;

/** The write that leaves an object as `result` shows it, which is the dry run of the deployer's own request. */
export async function deliveryOf(
  cluster: Cluster,
  apply: ApplyContext,
  result: JsonObject,
  findings: readonly Finding[],
): Promise<Delivery> {
  const { manager, mode, standsIn } = apply.applier;
  if (mode !== "client-side") {
    const force = findings.some(isClash);
    return { after: result, send: (live) => sendServerSide(cluster, { apply, after: result, force }, live) };
  }
  const removals = findings.filter(({ code }) => code === "removal").map(({ path }) => path);
  if (standsIn && removals.length > 0) {
    const message = `It is deployed client-side by ${quoted(manager)}, which would delete ${listOf(removals)}.`;
    const asDeployer: Hint = ["To apply the file as that deployer does, ", { action: "infer-deployer" }, ". "];
    return {
      message,
      hint: [...asDeployer, "To move the object to server-side apply, ", { action: "migrate" }, " first."],
    };
  }
  return clientSideDelivery(cluster, apply, result);
}

async function clientSideDelivery(cluster: Cluster, apply: ApplyContext, result: JsonObject): Promise<Delivery> {
  const { live, owners } = apply.target;
  const change = clientSideChange(apply, result);
  const write = new ClientSideWrite(cluster, change);
  const after = change.owners.length > 0 ? withOwners(result, change.owners) : result;
  const delivery: Delivery = { after, send: (now) => write.send(now) };
  if (actionOf({ before: live, after }) === "unchanged") return delivery;

  const stuck = owners.find((owner) => isStuck(owner, { ...apply.target, live: result }));
  if (stuck) return stuckEntryFinding(apply, stuck);
  const obstacle = obstacleTo(change, apply);
  if (obstacle) return { message: explain(obstacle) };
  // A staged apply is dry-run when it is sent, since the staging is itself a write.
  const isExact = needsStaging(change, owners) || (await attempt(write.isExact(live)));
  if (isExact instanceof ClusterError) {
    const why = redact(isExact.message, apply.manifest, live);
    return { message: isExact.kind === "refused" ? `${INEXACT} The server said: ${why}` : why };
  }
  return isExact ? delivery : { message: INEXACT };
}

function explain({ kind, path }: Obstacle): string {
  switch (kind) {
    case "duplicate-key":
      return `${spell(path)} would be listed twice. A client-side apply allows that, but Fieldwise writes by server-side apply, which does not. Keep one of the two, or deploy this change with "kubectl apply".`;
    case "lost-item":
      return `A client-side apply would delete ${spell(path)} although the file has it, because it cannot distinguish it from an item that was removed from the file. Delete that other item with "kubectl edit" and record the file with "kubectl apply set-last-applied", then apply again.`;
    case "emptied":
      return `A client-side apply leaves ${spell(path)} empty, which Fieldwise's server-side apply cannot do in a custom resource. Remove it from the file altogether, or deploy this change with "kubectl apply".`;
  }
}
