import { dig, type JsonObject, type Pointer } from "../../base/json";
import { withValue } from "../../base/json-edits";
import { HIDDEN, NOT_KNOWN } from "../../base/wording";
import { applyOf, hasApply, outcomeOf } from "../../check/analysis";
import type { Checked } from "../../check/check";
import { changesOf, type Change } from "../../check/plan/changes";
import { changesTo } from "../../check/plan/object-plan";
import { isCluster } from "../../cluster/cluster";
import { hasStatus, type ClusterReader } from "../../cluster/reader";
import { touchesAny } from "../../fields/differences";
import { withoutNoise } from "../../fields/last-applied";
import { withOwners } from "../../fields/managed-fields";
import { maskSecret } from "../../fields/secret";
import { secretPointersIn } from "../../findings/apply-context";
import { blockYaml } from "../../manifest/write-value";
import { UNATTENDED } from "../../system/jobs";
import type { OwnershipChange } from "../effects";
import { ownershipChangesOf, type WriteDraft } from "../write-draft";
import { dryRunAll } from "./server-check";

/** What an apply does to one object, ready to be shown. */
export interface ObjectDiff {
  readonly changes: readonly Change[];
  /** Both sides as YAML, with those changes drawn in. */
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

type Write = Pick<WriteDraft, "ref" | "before" | "after" | "checked" | "secrecy">;

export function changesOfWrite({ ref, before, after, checked, secrecy }: Write): Change[] {
  if (!before) return [];
  const analysis = checked?.analysis;
  if (hasApply(analysis)) return changesTo(analysis, after, before);
  return changesOf({ before, after, hasStatusSubresource: hasStatus(ref), secrecy });
}

const LABELS = { before: "(hidden, before)", after: "(hidden, after)" };

export function changeOf(write: Write): ObjectDiff {
  const { ref, before, after, checked } = write;
  const secrecy = write.secrecy ?? applyOf(checked?.analysis);
  const changes = changesOfWrite(write);
  const drawn = (side: "before" | "after", object: JsonObject): string => {
    const shown = changes.map((change) => change[side]).filter((one) => one.kind !== "absent");
    const pointersOf = (some: typeof shown): Pointer[] => some.map(({ pointer }) => pointer);
    const bare = withoutNoise(object, hasStatus(ref));
    const masked = maskSecret(bare, {
      asSecret: secrecy?.mayBeSecret,
      also: secrecy && secretPointersIn(secrecy, bare),
      mask: (pointer) => (!before || touchesAny(pointersOf(shown), pointer) ? LABELS[side] : HIDDEN),
    });
    const unknown = pointersOf(shown.filter(({ kind }) => kind === "unknown"));
    // Inside something that is masked as a whole, there is no place for the label.
    const labelled = unknown.filter((pointer) => typeof dig(masked, ...pointer.slice(0, -1)) === "object");
    return blockYaml(
      labelled.reduce((all, pointer) => withValue(all, pointer, NOT_KNOWN), masked),
      true,
    );
  };
  const texts = { before: before ? drawn("before", before) : "", after: drawn("after", after) };
  return { changes, ...texts, ownership: ownershipChangesOf({ before, after }) };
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

/** The same from what is known already: the server's answer if it has been asked, and else the prediction. */
export function knownComparison(checked: Checked): Compared {
  const { analysis } = checked;
  return analysis?.stage === "confirmed"
    ? compared(checked, analysis.result)
    : compared(checked, undefined, "the server has not been asked");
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
