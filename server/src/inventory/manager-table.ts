import { groupBy, largestGroups } from "../base/groups";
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

/** One row for each name. The manager with the most objects comes first. */
export function managerTable(objects: readonly Scanned[]): ManagerRow[] {
  const entries = objects.flatMap((object) => object.writers.map((writer) => ({ ...writer, object })));
  const rows = Array.from(
    groupBy(entries, ({ manager }) => manager),
    ([name, own]): ManagerRow => {
      const [[{ who }] = own] = largestGroups(own, (entry) => entry.who);
      const lastWrite = own
        .flatMap(({ time }) => time ?? [])
        .sort()
        .at(-1);
      return { name, who, objects: [...new Set(own.map(({ object }) => object))], lastWrite };
    },
  );
  return rows.sort((a, b) => b.objects.length - a.objects.length || a.name.localeCompare(b.name));
}

export function describeLastWrite(lastWrite: ManagerRow["lastWrite"], now: number): string {
  return lastWrite === undefined ? "not recorded" : ago(Date.parse(lastWrite), now);
}
