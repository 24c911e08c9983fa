import { dig, equal } from "../../base/json";
import { listOf, quoted } from "../../base/wording";
import { has } from "../../fields/field-set";
import { fieldPath, samePath, shortName, type Path } from "../../fields/path";
import { releaseRemedy, type Advice } from "../advice/remedy";
import { findingAt, liveAt, rivalsBelow, show, writtenAt, type ApplyContext } from "../apply-context";
import { HELM_DELETES_DROPPED_FIELD, recordAdvice } from "../client-side-record";
import type { Finding } from "../finding";
import { acceptedMerge, oldAndNew, type FindingRule } from "../rule";

export const AUTOSCALED: FindingRule = {
  severity: "warning",
  meaning: "The file sets replicas, but an autoscaler targets the workload",
  verdict: undefined,
  standsOn: "field",
  countedAs: undefined,
  predict(apply, prediction): Finding[] {
    const { autoscalers, replicas } = apply.surroundings;
    const outcome = acceptedMerge(apply, prediction);
    if (!outcome || !replicas || autoscalers.length === 0) return [];
    const path = fieldPath(...replicas);
    const isSet = (writtenAt(apply, path) ?? null) !== null;
    // Once the autoscaler has written, the conflict or overwrite says it all.
    return isSet && !outcome.clashes.some((clash) => samePath(clash.path, path)) ? [replicasFinding(apply, path)] : [];
  },
  // A dry run knows nothing of autoscalers.
  afterDryRun: (predicted) => predicted,
  remedies: ({ steps: path = [] }, apply) => [
    { verb: "edit", kind: "remove", path, value: undefined, preferred: true },
    releaseRemedy(apply, path, { thenRemove: true, preferred: true }),
  ],
  reasonsToAsk: (found, write) =>
    found
      .filter(({ pointer }) => !equal(dig(write.before, ...pointer), dig(write.after, ...pointer)))
      .map(
        ({ steps = [] }) =>
          `Sets ${shortName(steps)} in ${write.subject}: ${oldAndNew(write, steps)}, although ${listOf(write.apply.surroundings.autoscalers)} scales it.`,
      ),
};

function replicasFinding(apply: ApplyContext, path: Path): Finding {
  const { manager, mode } = apply.applier;
  const [written, live] = [writtenAt(apply, path), liveAt(apply, path)];
  const sentences = [
    `${quoted(manager)} sets ${shortName(path)} to ${show(apply, path, written)}, but ${listOf(apply.surroundings.autoscalers)} scales this workload.`,
  ];
  if (live !== undefined && live !== written)
    sentences.push(`This apply changes it from ${show(apply, path, live)} to ${show(apply, path, written)}.`);
  sentences.push(
    `After the autoscaler next writes, an apply ${mode === "server-side" ? "will conflict" : "will silently undo that"}.`,
  );
  const advised = (said: string[], advice?: Advice): Finding =>
    findingAt(apply, "autoscaled", path, { message: [...sentences, ...said].join(" "), advice });
  if (!removalWouldReset(apply, path)) return advised(["Remove the field from the file."], recordAdvice(apply, path));
  if (apply.target.helmPatch) return advised([HELM_DELETES_DROPPED_FIELD]);
  const lead = "Removing the field alone would reset it, so first run";
  return advised([], { lead, remedy: releaseRemedy(apply, path) });
}

function removalWouldReset(apply: ApplyContext, path: Path): boolean {
  const { manager, mode } = apply.applier;
  const mine = apply.target.owners.filter((owner) => owner.manager === manager);
  if (liveAt(apply, path) === undefined) return false;
  if (mode === "client-side") return mine.length > 0;
  return rivalsBelow(apply, path).length === 0 && mine.some(({ fields }) => has(fields, path));
}
