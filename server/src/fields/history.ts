// `managedFields` keeps only the last writer, so a fight shows only in a series of changes.
import { HIDDEN, showValue } from "../base/wording";
import { writersOf, type FieldChange } from "./changes";
import type { Owner } from "./managed-fields";
import { pathId, type Path } from "./path";

/** A field is contested while it has changed hands this often within that time. */
export const CONTEST = { handovers: 3, withinMs: 10 * 60_000 };

const CHANGES_PER_FIELD = 5;
const FIELDS_PER_OBJECT = 100;

/** A change as it is remembered. Its values are short texts, so that a large one takes no room. */
export interface PastChange {
  readonly time: number;
  readonly from: readonly Owner[];
  readonly to: readonly Owner[];
  /** Undefined if only the owners changed. */
  readonly values: { readonly old: string; readonly new: string } | undefined;
  /** Whether it may stand for several writes. */
  readonly afterGap: boolean;
}

export interface Handover {
  readonly time: number;
  /** Those who lost the field, and those who have it now. */
  readonly parties: readonly Owner[];
}

export interface FieldHistory {
  readonly path: Path;
  /** The last few, oldest first. */
  readonly changes: readonly PastChange[];
  /** The last few that still count towards a contest. */
  readonly handovers: readonly Handover[];
  /** The latest owners. They are kept while the field is deleted, so that adding it again counts as taking it. */
  readonly holders: readonly Owner[];
}

/** By the id of each path, with the field that changed longest ago first. */
export type ObjectHistory = ReadonlyMap<string, FieldHistory>;

export function isContested(field: FieldHistory | undefined): boolean {
  return field !== undefined && field.handovers.length >= CONTEST.handovers;
}

/** The history after one write. */
export function withChanges(
  history: ObjectHistory,
  changes: readonly FieldChange[],
  time: number,
  afterGap: boolean,
): ObjectHistory {
  const fields = new Map(asOf(history, time));
  for (const change of changes) {
    const id = pathId(change.path);
    const field = withChange(fields.get(id), change, { time, afterGap });
    fields.delete(id);
    fields.set(id, field);
  }
  // One large write must not push out a field that is being fought over, so calm fields go first.
  const ids = [...fields].sort(([, a], [, b]) => a.handovers.length - b.handovers.length).map(([id]) => id);
  for (const id of ids.slice(0, -FIELDS_PER_OBJECT)) fields.delete(id);
  return fields;
}

function withChange(
  field: FieldHistory | undefined,
  change: FieldChange,
  seen: Pick<PastChange, "time" | "afterGap">,
): FieldHistory {
  const { path, before, after, changesValue, isHidden } = change;
  const holders = before.owners.length > 0 ? before.owners : (field?.holders ?? []);
  const [had, has] = [writersOf(holders), writersOf(after.owners)];
  const isLost = had.some((writer) => !has.includes(writer));
  // One of two owners that merely lets go hands nothing over.
  const isTaken = has.length > 0 && (changesValue || has.some((writer) => !had.includes(writer)));
  const handover = isLost && isTaken ? [{ time: seen.time, parties: [...holders, ...after.owners] }] : [];
  const values = isHidden ? { old: HIDDEN, new: HIDDEN } : { old: shortText(before), new: shortText(after) };
  const past = { ...seen, from: before.owners, to: after.owners, values: changesValue ? values : undefined };
  return {
    path,
    changes: [...(field?.changes ?? []), past].slice(-CHANGES_PER_FIELD),
    handovers: [...(field?.handovers ?? []), ...handover].slice(-CONTEST.handovers),
    holders: after.owners.length > 0 ? after.owners : holders,
  };
}

/** A slice of a long string would keep all of it in memory, so the text is copied. */
function shortText({ value }: FieldChange["before"]): string {
  return Array.from(showValue(value, false, 40)).join("");
}

/** The history without the handovers that no longer count. It is the same map if there are none. */
export function asOf(history: ObjectHistory, now: number): ObjectHistory {
  if ((nextExpiry(history) ?? Infinity) > now) return history;
  const counts = ({ time }: Handover): boolean => time + CONTEST.withinMs > now;
  return new Map(Array.from(history, ([id, field]) => [id, { ...field, handovers: field.handovers.filter(counts) }]));
}

/** When the oldest handover stops counting. */
export function nextExpiry(history: ObjectHistory): number | undefined {
  const times = [...history.values()].flatMap(({ handovers }) => handovers.map(({ time }) => time));
  return times.length > 0 ? Math.min(...times) + CONTEST.withinMs : undefined;
}
