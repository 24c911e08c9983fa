import { checkItems } from "../check/check";
import { findingsOfItem } from "../check/report";
import { Recorder } from "../cluster/snapshot";
import { extract } from "../operations/extract";
import { resolveName } from "../operations/named-object";
import { UsageError } from "../operations/plan";
import { NO_OBJECTS } from "./check-command";
import { connect } from "./connection";
import { optionsOf, type Flags } from "./flags";
import { readInputs, shownPath } from "./inputs";
import { complain, withProgress } from "./terminal";
import { skippedText } from "./text-report";
import { managerOf } from "./write-commands";

export async function extractCommand(object: string, flags: Flags): Promise<number> {
  const cluster = connect(flags);
  process.stdout.write(await extract(cluster, await resolveName(cluster, object, flags.namespace), managerOf(flags)));
  return 0;
}

/** A snapshot is whatever a check of the same input reads. */
export async function snapshotCommand(paths: readonly string[], flags: Flags): Promise<number> {
  const recorder = new Recorder(connect(flags));
  const { items, skipped } = await readInputs(paths, flags, recorder);
  skippedText(skipped).forEach(complain);
  if (items.length === 0) throw new UsageError(NO_OBJECTS);
  const checked = await withProgress("Reading objects", items.length, (step) =>
    checkItems(recorder, items, optionsOf(flags), step),
  );
  const general = checked.find(({ analysis }) => analysis?.failure?.affectsEverything)?.analysis?.failure;
  if (general) throw general;
  // That a kind is not served is a fact, and the snapshot holds it.
  const gaps = checked.filter(({ analysis }) => !analysis?.scene && analysis?.failure?.kind !== "unknown-kind");
  process.stdout.write(await recorder.toText(new Date()));
  for (const gap of gaps)
    complain(`The snapshot lacks an object of ${shownPath(gap.input.path)}. ${findingsOfItem(gap)[0]?.message ?? ""}`);
  return gaps.length > 0 ? 2 : 0;
}
