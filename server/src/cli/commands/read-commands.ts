import { applyOf, hasApply, soleFailureOf } from "../../check/analysis";
import { findingsOfItem } from "../../check/check";
import { lookupGapsIn } from "../../check/report/unchecked";
import { Recorder } from "../../cluster/snapshots/snapshot";
import { secretPointersIn } from "../../findings/apply-context";
import { extract } from "../../operations/ownership/extract";
import { readLive } from "../../operations/named-object";
import { resolveName } from "../../operations/ownership/live-selection";
import { shownPath } from "../../system/paths";
import { connect } from "../connection";
import type { Flags } from "../flags";
import { requireAnswers } from "../formats/closing";
import { skippedText } from "../formats/text-report";
import { checkInputs } from "../inputs";
import { complain } from "../terminal";
import { managerOf } from "./write-commands";

export async function extractCommand([object = ""]: readonly string[], flags: Flags): Promise<number> {
  const cluster = connect(flags);
  process.stdout.write(await extract(cluster, await resolveName(cluster, object, flags.namespace), managerOf(flags)));
  return 0;
}

/** Runs a check of the input, and records everything that it reads from the cluster. */
export async function snapshotCommand(paths: readonly string[], flags: Flags): Promise<number> {
  const recorder = new Recorder(connect(flags));
  // A snapshot is of one cluster.
  const inputs = await checkInputs(paths, flags, recorder, true);
  const { checked } = inputs;
  skippedText(inputs.skipped).forEach(complain);
  requireAnswers(inputs);
  // No manifest tells which values of an object that the deploy deletes came from a Secret.
  const deleted = inputs.results.flatMap(({ pruned }) => pruned).filter(({ verdict }) => verdict === "delete");
  for (const object of await Promise.all(deleted.map(({ identity }) => readLive(recorder, identity))))
    recorder.hide(object.ref, secretPointersIn(object, object.live));
  for (const apply of checked.flatMap(({ analysis }) => applyOf(analysis) ?? []))
    recorder.hide(apply.ref, secretPointersIn(apply, apply.target.live ?? {}));
  // A kind that the cluster does not serve is no gap: the snapshot records which kinds are served.
  const gaps = checked.filter(
    ({ analysis }) => !hasApply(analysis) && soleFailureOf(analysis)?.kind !== "unknown-kind",
  );
  process.stdout.write(await recorder.toText(new Date()));
  for (const gap of gaps)
    complain(
      `The snapshot is missing an object from ${shownPath(gap.input.path)}. ${findingsOfItem(gap)[0]?.message ?? ""}`,
    );
  // Some things cannot be checked against any snapshot. The check reports those, so they are not errors here.
  const unchecked = lookupGapsIn(checked);
  for (const { what, reason } of unchecked) complain(`The snapshot cannot tell ${what}. ${reason}`);
  return gaps.length > 0 || unchecked.length > 0 || inputs.hasFailure ? 2 : 0;
}
