import { equal, type JsonObject } from "../../base/json";
import { quoted, showPair } from "../../base/wording";
import { intersection, members } from "../../fields/field-set";
import { shortName, spell } from "../../fields/path";
import { briefOwners, describeOwners, writeBackNote } from "../../managers/wording";
import { clientSideRivals, overwrittenInDryRun } from "../../predict/client-side/losses";
import { clashRemedies } from "../advice/clash-remedies";
import { isHidden, liveAt, writtenAt, type ApplyContext } from "../apply-context";
import {
  briefName,
  briefPair,
  confirmedClashes,
  describeTakeOvers,
  predictedClashes,
  type ClashWording,
  type Opening,
} from "../clash";
import type { Finding } from "../finding";
import type { FindingRule, ServerConflict } from "../rule";
import { isWiped, wipedFindings, wipedRemedies } from "../wiped";

export const OVERWRITE: FindingRule = {
  severity: "warning",
  meaning: "A client-side or forced apply will silently replace another manager's value",
  verdict: "overwrite",
  standsOn: "field",
  countedAs: "overwrite",
  predict: (apply, prediction) =>
    apply.applier.mode === "server-side"
      ? []
      : [...predictedClashes(apply, prediction, WORDING), ...wipedFindings(apply, prediction)],
  afterDryRun(predicted, review): readonly Finding[] {
    const { apply, answer } = review;
    switch (apply.applier.mode) {
      case "server-side":
        return [];
      case "forced":
        // No dry run takes over entries, so what that deletes stays a prediction.
        return [
          ...confirmedClashes(predicted, review, answer.conflicts, WORDING),
          ...predicted.filter((found) => isWiped(apply, found)),
        ];
      case "client-side":
        return answer.result
          ? confirmedClashes(predicted, review, overwritten(apply, answer.result), WORDING)
          : predicted;
    }
  },
  remedies: (found, apply) => (isWiped(apply, found) ? wipedRemedies(found, apply) : clashRemedies(found, apply)),
  reasonsToAsk: describeTakeOvers,
};

const WORDING: ClashWording = {
  code: "overwrite",
  opening(apply, { path, owners }): Opening {
    const { manager, mode } = apply.applier;
    const [live, written] = [liveAt(apply, path), writtenAt(apply, path)];
    // A patch that mixes up two list items can change a value on which the file and the cluster agree.
    const [old, next] = showPair(live, written, isHidden(apply, path));
    const change = `from ${old} to ${equal(live, written) ? "another value" : next}`;
    const standsFor = `${shortName(path)} changes ${change} with no error: a ${mode} apply as ${quoted(manager)} takes it from ${describeOwners(owners)}.`;
    const [held, sent] = briefPair(apply, path);
    const text = `${briefName(path)} changes from ${held} to ${equal(live, written) ? "another value" : sent} with no error, overruling ${briefOwners(owners)}.`;
    return { message: `${standsFor} ${writeBackNote(owners)}`, headline: { text, standsFor } };
  },
};

/** The rivals' values that a client-side write replaces with the file's, going by the server's result. */
function overwritten({ target, manifest, applier }: ApplyContext, result: JsonObject): ServerConflict[] {
  const replaced = overwrittenInDryRun(manifest, target, result);
  return clientSideRivals(target, applier.manager).flatMap(({ manager, fields }) =>
    members(intersection(replaced, fields)).map((path) => ({ path: spell(path), manager })),
  );
}
