import { hasApply, soleFailureOf } from "../check/analysis";
import { checkItems, findingsOfItem, generalFailureOf } from "../check/check";
import { lookupGapsIn } from "../check/unchecked";
import { Recorder } from "../cluster/snapshot";
import { UsageError } from "../operations/errors";
import { extract } from "../operations/extract";
import { resolveName } from "../operations/named-object";
import { connect } from "./connection";
import { optionsOf, type Flags } from "./flags";
import { NO_OBJECTS, readInputs, shownPath } from "./inputs";
import { complain, withProgress } from "./terminal";
import { skippedText } from "./text-report";
import { managerOf } from "./write-commands";

export async function extractCommand(object: string, flags: Flags): Promise<number> {
  const cluster = connect(flags);
  process.stdout.write(await extract(cluster, await resolveName(cluster, object, flags.namespace), managerOf(flags)));
  return 0;
}

/** Runs a check of the input, and records everything that it reads from the cluster. */
export async function snapshotCommand(paths: readonly string[], flags: Flags): Promise<number> {
  const recorder = new Recorder(connect(flags));
  const { items, skipped } = await readInputs(paths, flags, recorder);
  skippedText(skipped).forEach(complain);
  if (items.length === 0) throw new UsageError(NO_OBJECTS);
  const checked = await withProgress("Reading objects", items.length, (step) =>
    checkItems(recorder, items, optionsOf(flags), step),
  );
  const general = generalFailureOf(checked);
  if (general) throw general;
  // A kind that the cluster does not serve is no gap: the snapshot records which kinds are served.
  const gaps = checked.filter(
    ({ analysis }) => !hasApply(analysis) && soleFailureOf(analysis)?.kind !== "unknown-kind",
  );
  process.stdout.write(await recorder.toText(new Date()));
  for (const gap of gaps)
    complain(`The snapshot lacks an object of ${shownPath(gap.input.path)}. ${findingsOfItem(gap)[0]?.message ?? ""}`);
  // What a source leaves unchecked against any snapshot is said by the check, and is no fault of this one.
  const unchecked = lookupGapsIn(checked);
  for (const { what, reason } of unchecked) complain(`The snapshot cannot tell ${what}. ${reason}`);
  return gaps.length > 0 || unchecked.length > 0 ? 2 : 0;
}
