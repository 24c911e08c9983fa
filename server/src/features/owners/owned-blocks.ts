import type { JsonObject } from "../../base/json";
import { perObject } from "../../base/memo";
import type { ApplyAnalysis } from "../../check/analysis";
import { comparableOwners, ownedTree, uniformBlocks, withHeldOwners } from "../../check/owners/ownership";
import { isApplierEntry, type Owner } from "../../fields/managed-fields";
import type { ApplyContext } from "../../findings/apply-context";
import type { SourceNode } from "../../manifest/source-node";
import type { ApplyTarget } from "../../predict/prediction";

/** A stretch of a document in which every field has the same owners. */
export interface OwnedBlock {
  readonly start: number;
  readonly end: number;
  /** Never empty. */
  readonly owners: readonly Owner[];
}

export function blocksOf(node: SourceNode, value: JsonObject, target: ApplyTarget): OwnedBlock[] {
  return uniformBlocks(ownedTree(node, value, target.schema.type, comparableOwners(target)))
    .filter(({ owners }) => owners.length > 0)
    .map(({ node: { head, body }, owners }) => ({ start: head.start, end: Math.max(head.end, body.end), owners }));
}

/** The blocks of an object's own text. An editor asks for them whenever it scrolls. */
export const blocksOfAnalysis = perObject((analysis: ApplyAnalysis): readonly OwnedBlock[] => {
  const { node, value } = analysis.request.object;
  return blocksOf(node, value, withHeldOwners(analysis).target);
});

/** Whether the entry is the applier's own, or becomes that as the deploy starts. */
export function isOwnEntry(owner: Owner, { applier: { manager, mode }, target }: ApplyContext): boolean {
  if (mode !== "client-side" && !target.absorbed) return isApplierEntry(owner, manager);
  return owner.manager === manager && owner.subresource === "";
}
