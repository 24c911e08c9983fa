import type { JsonObject } from "../../base/json";
import { applyOf, hasApply, outcomeOf } from "../../check/analysis";
import type { Checked } from "../../check/check";
import { isCluster } from "../../cluster/cluster";
import { hasStatus, type ClusterReader } from "../../cluster/reader";
import { withOwners } from "../../fields/managed-fields";
import { UNATTENDED } from "../../system/jobs";
import { diffTexts, type OwnershipChange } from "../effects";
import { ownershipChangesOf, type WriteDraft } from "../write-draft";
import { dryRunAll } from "./server-check";

/** What an apply does to one object, ready to be shown. */
export interface ObjectDiff {
  readonly before: string;
  readonly after: string;
  readonly ownership: readonly OwnershipChange[];
}

export interface Compared {
  readonly checked: Checked;
  /** Absent where there is no result to show. */
  readonly change?: ObjectDiff;
  /** Why the change is the local prediction rather than the server's dry run. */
  readonly localBecause?: string;
}

export function changeOf(write: Pick<WriteDraft, "ref" | "before" | "after" | "checked" | "secrecy">): ObjectDiff {
  const { ref, before, after, checked, secrecy } = write;
  const apply = secrecy ?? applyOf(checked?.analysis);
  return { ...diffTexts(before, after, hasStatus(ref), apply), ownership: ownershipChangesOf({ before, after }) };
}

/** Compares each live object with its forced dry run, or with the local prediction if the user may not dry-run. */
export async function compare(reader: ClusterReader, items: readonly Checked[], job = UNATTENDED): Promise<Compared[]> {
  if (!isCluster(reader))
    return items.map((item) => compared(item, undefined, "a dry run is not possible against a snapshot"));
  return (await dryRunAll(reader, items, job)).map(({ checked, local, answer, failure }) => {
    if (answer) return compared(checked, answer.result);
    if (failure?.kind === "forbidden") return compared(local, undefined, "you do not have permission for a dry run");
    return failure ? { checked } : compared(checked, undefined, "it depends on an earlier object in the input");
  });
}

function compared(checked: Checked, result: JsonObject | undefined, localBecause?: string): Compared {
  const { analysis } = checked;
  if (!hasApply(analysis)) return { checked };
  const { ref, target } = analysis.apply;
  const outcome = outcomeOf(analysis);
  const predicted =
    localBecause !== undefined && analysis.verdict !== "invalid" && outcome
      ? withOwners(outcome.stored, outcome.owners)
      : undefined;
  const after = result ?? predicted;
  if (!after) return { checked };
  return { checked, change: changeOf({ ref, before: target.live, after, checked }), localBecause };
}
