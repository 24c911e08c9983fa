import { quoted, showPair } from "../../base/wording";
import { managersOf } from "../../fields/managed-fields";
import { shortName } from "../../fields/path";
import { briefOwners, describeOwners } from "../../managers/wording";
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
import type { FindingRule } from "../rule";

export const CONFLICT: FindingRule = {
  severity: "error",
  meaning: "The server will refuse the apply, because another manager owns this field with a different value",
  verdict: "conflict",
  standsOn: "field",
  countedAs: "conflict",
  predict: (apply, prediction) => (isUnforced(apply) ? predictedClashes(apply, prediction, WORDING) : []),
  afterDryRun: (predicted, review) =>
    isUnforced(review.apply) ? confirmedClashes(predicted, review, review.answer.conflicts, WORDING) : [],
  remedies: clashRemedies,
  reasonsToAsk: describeTakeOvers,
};

const WORDING: ClashWording = {
  code: "conflict",
  opening(apply, { path, owners }): Opening {
    const live = liveAt(apply, path);
    const owns = managersOf(owners).length > 1 ? "own" : "owns";
    const [mine, other] = showPair(writtenAt(apply, path), live, isHidden(apply, path));
    const theirs = live === undefined ? "" : ` with ${other}`;
    const message = `${shortName(path)} conflicts: ${quoted(apply.applier.manager)} would set ${mine}, but ${describeOwners(owners)} ${owns} it${theirs}.`;
    const [held, written] = briefPair(apply, path);
    const fact = `${briefOwners(owners)} ${owns} ${briefName(path)} (${held}); applying ${written} will be refused.`;
    return { message, headline: { text: fact.replace(/^t/, "T"), standsFor: message } };
  },
};

function isUnforced({ applier }: ApplyContext): boolean {
  return applier.mode === "server-side";
}
