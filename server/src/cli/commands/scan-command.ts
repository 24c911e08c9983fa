import { severityOf } from "../../findings/registry";
import { scan, type Scan } from "../../inventory/scan";
import { scanReport } from "../../inventory/scan-report";
import { requireNamespace, scopesToScan } from "../../operations/ownership/live-selection";
import { connect } from "../connection";
import { choiceOf, commandScopeOf, type Flags } from "../flags";
import { scanText } from "../formats/scan-text";
import { uncheckedText } from "../formats/text-report";
import { complain, jsonText, print, withProgress } from "../terminal";

const LEFT_OUT = 'Secrets, events and leases are read only when you name them, as in "fieldwise scan secrets".';

export async function scanCommand(names: readonly string[], flags: Flags): Promise<number> {
  const cluster = connect(flags);
  const choice = choiceOf(names, flags);
  const scopes = await scopesToScan(cluster, choice);
  const isOfEveryType = names.length === 0;
  const found = await withProgress((job) => scan(cluster, scopes, isOfEveryType, job));
  if (found.objects.length === 0 && found.read.length > 0) await requireNamespace(cluster, scopes);
  const notes = isOfEveryType ? [LEFT_OUT] : [];
  const scope = commandScopeOf(flags);
  if (flags.output === "json") print([jsonText(scanReport(found, cluster.origin, scope, notes))]);
  if (flags.output === "json" || isBlank(found)) uncheckedText(found.unchecked).forEach(complain);
  else print(scanText(found, cluster.origin, scope, notes));
  if (!isBlank(found)) return exitCodeOf(found, flags.strict);
  complain("Nothing could be read.");
  return 2;
}

function isBlank({ objects, read }: Scan): boolean {
  return objects.length === 0 && read.length === 0;
}

function exitCodeOf({ objects, unchecked }: Scan, strict = false): number {
  if (!strict) return 0;
  if (objects.some(({ findings }) => findings.some((found) => severityOf(found) === "warning"))) return 1;
  return unchecked.length > 0 ? 2 : 0;
}
