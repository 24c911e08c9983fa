import type { JsonObject } from "../base/json";
import { quoted } from "../base/wording";
import { spellPointer } from "../fields/differences";
import { difference, intersection, members } from "../fields/field-set";
import { isClientSideEntry, lastApplied } from "../fields/last-applied";
import { IDENTITY } from "../fields/managed-fields";
import type { MergeType } from "../fields/merge-type";
import { isEncrypted } from "../fields/opaque";
import { namesItem } from "../fields/path";
import { claimedBy } from "../fields/typed-value";
import { patchesLikeHelm } from "../managers/applier";
import { isOtherTool } from "../managers/catalog";
import { KUBECTL, repairedOwners } from "../managers/client-side-entries";
import { inferDeployer } from "../managers/deployer";
import type { Hint } from "../managers/hint";
import type { Message } from "./advice/remedy";
import type { ApplyContext } from "./apply-context";

/** Why Fieldwise's write could not leave the object as its deployer would, whatever the file holds. */
export function obstacleToWriting(apply: ApplyContext): Message | undefined {
  const isClientSide = apply.applier.mode === "client-side";
  const message = whyNotAtAll(apply) ?? (isClientSide ? whyNotClientSide(apply) : undefined);
  return message !== undefined ? { message } : isClientSide ? undefined : whyNotServerSide(apply);
}

function whyNotAtAll({ obstacle, manifest, uncertainties }: ApplyContext): string | undefined {
  if (isEncrypted(manifest))
    return "It is encrypted with SOPS, and Fieldwise never decrypts, so an apply would write the ciphertext. Let its deployer apply it.";
  if (uncertainties.some(({ isSecret }) => isSecret))
    return "Its deployer fills in values that Fieldwise does not know, so an apply would write wrong values. Commit the change, and let the deployer apply it.";
  const unfilled = uncertainties.find(({ isUnfilled }) => isUnfilled);
  return (
    obstacle ?? (unfilled && `An apply would store a placeholder in ${spellPointer(unfilled.pointer)}. ${unfilled.why}`)
  );
}

function whyNotClientSide({ applier }: ApplyContext): string | undefined {
  if (!patchesLikeHelm(applier)) return undefined;
  return `It is deployed client-side by ${applier.tool ?? "Helm"}. What Helm deletes depends on its release record, so Fieldwise cannot make the same write. Change the chart or its values, and upgrade the release.`;
}

/** Beside a client-side entry, an apply deletes nothing that the file has dropped, and outdates the annotation. */
function whyNotServerSide({ applier: { manager }, manifest, target }: ApplyContext): Message | undefined {
  const { live, schema } = target;
  const entry = repairedOwners(target.owners).find(isClientSideEntry);
  const record = lastApplied(live);
  if (!live || !entry || !record) return undefined;
  const deployer = inferDeployer(record, live, target.owners, schema.type);
  const migrate: Hint = ["first ", { action: "migrate" }, ` as ${quoted(manager)}.`];
  if (deployer?.manager === manager && deployer.mode !== "client-side") {
    if (isOtherTool(manager)) return undefined;
    const message = `${quoted(entry.manager)} still owns fields from a client-side apply. kubectl apply --server-side would take them over and delete those that are not in the file, and a dry run does not show that.`;
    return { message, hint: ["To preview it and continue, ", ...migrate] };
  }
  // Under the name `kubectl` the server replaces the annotation, however little is applied.
  if (manager !== KUBECTL && !sharesValues(manifest, record, schema.type)) return undefined;
  const message = `It is deployed by ${quoted(deployer?.manager ?? entry.manager)}, and has been applied client-side. A server-side apply as ${quoted(manager)} would not do what that deployer does with this file.`;
  const asDeployer: Hint = ["To write as that deployer, ", { action: "infer-deployer" }, ". "];
  return { message, hint: [...asDeployer, "To move it to server-side apply, ", ...migrate] };
}

/** Whether two manifests set the same field. Naming the same list item does not count. */
function sharesValues(a: JsonObject, b: JsonObject, type: MergeType): boolean {
  const shared = difference(intersection(claimedBy(a, type), claimedBy(b, type)), IDENTITY);
  return members(shared).some((path) => !namesItem(path));
}
