import { ago } from "../base/wording";
import type { Scanned } from "./scanned";

export interface ManagerRow {
  readonly name: string;
  /** Who it is, in plain words. One name can stand for several writers, and this is the most frequent. */
  readonly who: string;
  readonly objects: readonly Scanned[];
  /** Undefined if the server recorded no time for any of its entries. */
  readonly lastWrite: string | undefined;
}

interface Tally {
  readonly objects: Set<Scanned>;
  readonly descriptions: Map<string, number>;
  lastWrite: string | undefined;
}

/** One row for each name. The manager with the most objects comes first. */
export function managerTable(objects: readonly Scanned[]): ManagerRow[] {
  const tallies = new Map<string, Tally>();
  for (const object of objects) {
    for (const { manager, who, time } of object.writers) {
      const tally: Tally = tallies.get(manager) ?? { objects: new Set(), descriptions: new Map(), lastWrite: time };
      tallies.set(manager, tally);
      tally.objects.add(object);
      tally.descriptions.set(who, (tally.descriptions.get(who) ?? 0) + 1);
      if ((time ?? "") > (tally.lastWrite ?? "")) tally.lastWrite = time;
    }
  }
  const rows = Array.from(tallies, ([name, tally]): ManagerRow => {
    const [who] = [...tally.descriptions].reduce((a, b) => (b[1] > a[1] ? b : a));
    return { name, who, objects: [...tally.objects], lastWrite: tally.lastWrite };
  });
  return rows.sort((a, b) => b.objects.length - a.objects.length || a.name.localeCompare(b.name));
}

export function describeLastWrite(lastWrite: ManagerRow["lastWrite"], now: number): string {
  return lastWrite === undefined ? "not recorded" : ago(Date.parse(lastWrite), now);
}
