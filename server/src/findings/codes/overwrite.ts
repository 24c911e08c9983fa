import { intersection, members, unionOf } from "../../fields/field-set";
import type { JsonObject } from "../../fields/json";
import { LAST_APPLIED_PATH, recordedOwners } from "../../fields/managed-fields";
import { samePath, shortName, spell, type Path } from "../../fields/path";
import { valueAt } from "../../fields/typed-value";
import { quoted } from "../../fields/wording";
import { describeOwners, writeBackNote } from "../../managers/wording";
import { changedPaths, removedPaths } from "../../predict/compare";
import { liveAt, show, writtenAt, type ApplyContext } from "../apply-context";
import { confirmedClashes, predictedClashes, type ClashWording } from "../clash";
import { clashRemedies } from "../clash-remedies";
import type { Finding } from "../finding";
import type { FindingRule, ServerConflict } from "../rule";

export const OVERWRITE: FindingRule = {
  severity: "warning",
  meaning: "A client-side or forced apply will silently replace another manager's value",
  verdict: "overwrite",
  standsOn: "field",
  countedAs: "overwrite",
  predict: (apply, prediction) =>
    apply.applier.mode === "server-side" ? [] : predictedClashes(apply, prediction, WORDING),
  afterDryRun(predicted, review): readonly Finding[] {
    const { apply, answer } = review;
    switch (apply.applier.mode) {
      case "server-side":
        return [];
      case "forced":
        return confirmedClashes(predicted, review, answer.conflicts, WORDING);
      case "client-side":
        return answer.result
          ? confirmedClashes(predicted, review, overwritten(apply, answer.result), WORDING)
          : predicted;
    }
  },
  remedies: clashRemedies,
  // A write goes ahead only once each overwrite has been accepted, and the preview then names the take-over.
  reasonsToAsk: () => [],
};

const WORDING: ClashWording = {
  code: "overwrite",
  opening(apply, { path, owners }): string {
    const { manager, mode } = apply.applier;
    const change = `from ${show(apply, path, liveAt(apply, path))} to ${show(apply, path, writtenAt(apply, path))}`;
    return `${shortName(path)} goes ${change} with no error: a ${mode} apply as ${quoted(manager)} takes it from ${describeOwners(owners)}. ${writeBackNote(owners)}`;
  },
};

/** The rivals' values that a client-side write replaces with the file's, going by the server's result. */
function overwritten({ target, manifest, applier }: ApplyContext, result: JsonObject): ServerConflict[] {
  if (!target.live) return [];
  const { type } = target.schema;
  const changed = unionOf([changedPaths(target.live, result, type), removedPaths(target.live, result, type)]);
  const isSet = (path: Path): boolean =>
    !samePath(path, LAST_APPLIED_PATH) && (valueAt(manifest, type, path) ?? null) !== null;
  return recordedOwners(target.live)
    .filter(({ manager }) => manager !== applier.manager)
    .flatMap(({ manager, fields }) =>
      members(intersection(changed, fields))
        .filter(isSet)
        .map((path) => ({ path: spell(path), manager })),
    );
}
