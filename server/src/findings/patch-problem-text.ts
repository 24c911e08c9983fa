import { LAST_APPLIED } from "../fields/managed-fields";
import { shortName, type Path } from "../fields/path";
import { ANNOTATION_LIMIT } from "../predict/client-side/client-side-problems";
import { LONGEST_PREDICTABLE_SORT } from "../predict/client-side/strategic/diff";
import type { ApplyTarget } from "../predict/prediction";
import type { PatchFault } from "../predict/validate";

const RESET_RECORD = "kubectl apply set-last-applied -f FILE";

/** The commands that advice about a client-side write names. */
export function clientSideToolOf({ helmPatch }: ApplyTarget): { command: string; serverSide: string } {
  return helmPatch
    ? { command: "helm upgrade", serverSide: "helm upgrade --server-side=true" }
    : { command: "kubectl apply", serverSide: "kubectl apply --server-side" };
}

/** Why a client-side apply fails, and the way out. */
export function explainPatchFault(fault: PatchFault, path: Path, target: ApplyTarget): string {
  const name = shortName(path) || "this object";
  const { serverSide } = clientSideToolOf(target);
  if (target.helmPatch && (fault.kind === "no-merge-key" || fault.kind === "malformed"))
    return `Helm cannot build a client-side patch for ${name}, because an item in the chart, in the last revision or on the cluster has no ${fault.mergeKey || "plain value"}. Correct the chart, and use server-side apply (${serverSide}).`;
  switch (fault.kind) {
    case "no-merge-key":
      return `A client-side apply cannot patch ${name}, because an item has no ${fault.mergeKey} in the file, in the last-applied annotation or on the cluster. Set that field on every item in the file, and replace the object once with kubectl replace --save-config -f FILE.`;
    case "scattered-repeats":
      return `A client-side apply cannot patch ${name}, because it identifies the items only by ${fault.mergeKey}, and two items with the same ${fault.mergeKey} have other items between them. Keep one of the two, or if both are needed, use server-side apply (${serverSide}).`;
    case "malformed":
      return `A client-side apply cannot patch ${name}, because its items have a different structure in the last-applied annotation. Run ${RESET_RECORD} first.`;
    case "stray-directive":
      return `${name} is missing on the cluster and has changed in the file. In that case kubectl builds a patch that the server refuses. Run ${RESET_RECORD} first; any other field that you have removed from the file then stays on the cluster.`;
    case "unreadable-last-applied":
      return `The live object's annotation ${LAST_APPLIED} is not a JSON object, so kubectl cannot build a patch. Run ${RESET_RECORD} first.`;
    case "annotations-too-long": {
      const excess = `the annotations would hold ${fault.bytes} bytes, and the server allows ${ANNOTATION_LIMIT}`;
      return fault.fitsWithoutRecord
        ? `A client-side apply copies the whole object into the annotation ${LAST_APPLIED}, so ${excess}. Use server-side apply (kubectl apply --server-side), which needs no such copy.`
        : `After this apply ${excess}. Shorten them, or move their content into a ConfigMap.`;
    }
  }
}

export function explainUnstableOrder(path: Path, target: ApplyTarget): string {
  const remedy = target.helmPatch
    ? `Use server-side apply (${clientSideToolOf(target).serverSide}).`
    : "Try kubectl apply --dry-run=server, or use server-side apply.";
  return `No prediction: ${shortName(path)} has more than ${LONGEST_PREDICTABLE_SORT} items, and some have the same value in the field that a client-side apply uses to identify them. Which items it matches depends on how it sorts the list. ${remedy}`;
}
