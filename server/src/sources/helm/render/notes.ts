// What is said about an upgrade as a whole.
import { basename } from "node:path";
import { dig } from "../../../base/json";
import { listOf, quoted } from "../../../base/wording";
import type { ClusterError } from "../../../cluster/failure";
import { CONFIG_NAME } from "../../declaration";
import { readSourceFile } from "../../source-file";
import { causeOfFailure, uncheckedFrom, type Unchecked } from "../../unchecked";
import { hiddenSettings, type CheckedRender } from "../command";
import type { History, RecordedHistory } from "../record/record";
import { spellKeys, valueLeaves, valuesIn, type Upgrade } from "../upgrade";
import type { Lookup, Lookups } from "./lookups";
import type { ReleaseRender } from "./render-release";

export function notesOn(upgrade: Upgrade, history: History, render: ReleaseRender, checked: CheckedRender): string[] {
  const { release, namespace, stored, deployTime = [] } = upgrade;
  const unexplained = valueLeaves(stored?.setAtDeployTime ?? {});
  const variables = upgrade.feeder
    ? []
    : Array.from(hiddenSettings(upgrade, checked).values(), ({ variable }) => variable);
  const notes = [
    history.kind === "none" &&
      upgrade.action !== "upgrade" &&
      `Release ${quoted(release)} does not exist in namespace ${quoted(namespace)}, so this is a first install.`,
    history.kind === "recorded" && failedRevisionNote(history),
    history.kind === "recorded" && !stored && !upgrade.feeder && droppedValuesNote(history, upgrade, render),
    unexplained.length > 0 &&
      `No values file matches the stored values of ${spellKeys(unexplained)}. Fieldwise assumes that they were set at deploy time, and keeps them.`,
    deployTime.length > 0 &&
      `Release ${quoted(release)} gets ${spellKeys(deployTime.map(({ keys }) => keys.map(String)))} at deploy time. What a new value changes is not shown.`,
    variables.length > 0 &&
      `The deploy command does not show values that may be secret. Before you run it, set ${listOf(variables)} in your shell to what you originally passed there.`,
  ];
  return notes.filter((note) => typeof note === "string");
}

function failedRevisionNote({ last, current }: RecordedHistory): string | false {
  return (
    last.status === "failed" &&
    last !== current &&
    `Revision ${last.number} failed, so Helm starts from revision ${current.number}, the last that was deployed.`
  );
}

function droppedValuesNote(
  { current }: RecordedHistory,
  { reuseFlags = [] }: Upgrade,
  { values }: ReleaseRender,
): string | false {
  const dropped = valueLeaves(current.values).filter((keys) => dig(values, ...keys) === undefined);
  return (
    values !== undefined &&
    reuseFlags.length === 0 &&
    dropped.length > 0 &&
    `This upgrade drops the stored values of ${spellKeys(dropped)}, so these are probably not the values that the release was deployed with. To keep them, pass the same -f and --set as the last deploy, or --reset-then-reuse-values.`
  );
}

export function valuesAdviceFor(history: History): string | undefined {
  return history.kind === "unreadable" ? "Specify the values that the release is deployed with." : undefined;
}

export async function uncheckedOf(
  history: History,
  discoveryFailure: ClusterError | undefined,
  { offlineBecause }: ReleaseRender,
  lookups: Lookups,
): Promise<Unchecked[]> {
  const unchecked = (await lookups.failures()).map(({ lookup, failure }) =>
    uncheckedFrom(failure, `how the chart uses its lookup of ${describeLookup(lookup)}`),
  );
  const offline = discoveryFailure?.message ?? offlineBecause;
  if (offline !== undefined)
    unchecked.unshift({
      cause: discoveryFailure ? causeOfFailure(discoveryFailure) : "not-at-hand",
      what: "how the chart renders with this cluster's version and APIs, its lookups and the stored values",
      reason: offline,
    });
  // Without a cluster, that is all there is to say.
  if (history.kind === "unreadable" && !discoveryFailure?.affectsEverything)
    unchecked.unshift({
      cause: history.mayPass ? "request" : "helm-record",
      what: "the release's stored values, mode and status, and what the upgrade deletes",
      reason: history.reason,
    });
  return unchecked;
}

function describeLookup({ resource, namespace, name }: Lookup): string {
  const what = name === undefined ? resource.plural : `${resource.kind}/${name}`;
  return namespace === undefined ? what : `${what} in ${namespace}`;
}

/** It is only a guess that such a file is the release's, which matters once it has a key that the deploy does not override. */
export function guessesAbout({ disk, release, stored }: Upgrade): Unchecked[] {
  if (stored?.overriddenFile === undefined) return [];
  const leaves = valueLeaves(valuesIn(readSourceFile(disk, stored.overriddenFile)));
  if (leaves.every((keys) => dig(stored.setAtDeployTime, ...keys) !== undefined)) return [];
  const what = `whether release ${quoted(release)} takes ${basename(stored.overriddenFile)}`;
  const reason = `Its record does not tell, because the last deploy overrode all of that file. Declare the release with its values files in ${CONFIG_NAME}.`;
  return [{ cause: "guess", what, reason }];
}
