import { findingFacts, type Report, type ReportObject } from "../check/report/report";
import type { Origin } from "../cluster/reader";
import { countsOf } from "../findings/registry";
import type { CommandScope } from "../sources/source";
import { managerTable } from "./manager-table";
import type { Scan } from "./scan";

/** The report of `check`, without what needs a file. Keys may be added, but none is ever renamed or removed. */
export interface ScanReport extends Omit<Report, "objects"> {
  readonly managers: readonly {
    readonly name: string;
    readonly who: string;
    readonly objects: number;
    readonly lastWrite: string | null;
  }[];
  readonly objects: readonly Omit<ReportObject, "verdict" | "source">[];
  /** How many objects were read, with or without findings. */
  readonly scanned: number;
}

export function scanReport(scan: Scan, { context }: Origin, scope: CommandScope, notes: readonly string[]): ScanReport {
  const flagged = scan.objects.filter(({ findings }) => findings.length > 0);
  return {
    version: 1,
    context,
    scanned: scan.objects.length,
    managers: managerTable(scan.objects).map(({ name, who, objects, lastWrite }) => ({
      name,
      who,
      objects: objects.length,
      lastWrite: lastWrite ?? null,
    })),
    objects: flagged.map(({ identity, deployer, findings }) => ({
      ...identity,
      namespace: identity.namespace ?? null,
      manager: deployer?.manager ?? null,
      mode: deployer?.mode ?? null,
      context,
      findings: findings.map((found) => findingFacts(found, scope)),
    })),
    unchecked: scan.unchecked,
    ...(notes.length > 0 ? { notes } : {}),
  };
}

/** Such as "2 hand edits, 30 client-side objects". */
export function summarizeFindings({ objects }: Scan): string {
  return countsOf(objects.flatMap(({ findings }) => findings)).join(", ") || "no findings";
}
