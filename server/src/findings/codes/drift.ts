import { distinctBy } from "../../base/groups";
import { equal } from "../../base/json";
import { showPair } from "../../base/wording";
import { isZero } from "../../base/zero-values";
import { changesBetween } from "../../fields/changes";
import { ownersAt } from "../../fields/managed-fields";
import { pathId, shortName, type Path } from "../../fields/path";
import { reach, valueAt } from "../../fields/typed-value";
import type { Outcome } from "../../predict/prediction";
import type { Remedy } from "../advice/remedy";
import { findingAt, isHidden, liveAt, rivalsBelow, writtenAt, type ApplyContext } from "../apply-context";
import type { Finding } from "../finding";
import { acceptedMerge, type FindingRule } from "../rule";
import { isOpaque } from "../uncertainties";

export const DRIFT: FindingRule = {
  severity: "warning",
  meaning: "The deploy undoes a change on the cluster that left no other owner",
  verdict: undefined,
  standsOn: "field",
  countedAs: "drifted field",
  predict(apply, prediction): Finding[] {
    const { committed, target } = apply;
    const outcome = committed && acceptedMerge(apply, prediction);
    if (!committed || !outcome) return [];
    const { type } = target.schema;
    const hasDrifted = (path: Path): boolean => {
      const [written, live] = [writtenAt(apply, path), liveAt(apply, path)];
      // Every field was once absent, so for a missing one only the last version before counts.
      const isPending = committed.earlier
        .slice(0, live === undefined ? 1 : undefined)
        .some((version) => version && equal(valueAt(version, type, path), live));
      return equal(valueAt(committed.deployed, type, path), written) && !isPending;
    };
    // A deleted map or list item is one change.
    const outermost = (path: Path): Path => path.slice(0, reach(target.live ?? {}, type, path).pointer.length + 1);
    const paths = unrivalledChanges(apply, outcome).filter(hasDrifted).map(outermost);
    return distinctBy(paths, pathId).map((path) => driftFinding(apply, path));
  },
  afterDryRun: (predicted, { apply, answer: { result } }) =>
    predicted.filter(
      ({ steps = [] }) => !result || !equal(valueAt(result, apply.target.schema.type, steps), liveAt(apply, steps)),
    ),
  remedies({ steps: path = [] }, apply): Remedy[] {
    const value = isHidden(apply, path) ? undefined : liveAt(apply, path);
    return value === undefined ? [] : [{ verb: "edit", kind: "use-live", path, value, preferred: false }];
  },
  // The preview of a write shows each change of a value, whatever its history.
  reasonsToAsk: () => [],
};

/** The fields that the apply gives another value, and about which no other manager's entry tells. */
export function unrivalledChanges(apply: ApplyContext, { result }: Outcome): Path[] {
  const { live, schema, owners } = apply.target;
  if (!live) return [];
  const isUnrivalled = (path: Path): boolean =>
    // A controller's values may have changed with the cluster, so only a field that it has lost tells of a person.
    apply.deployer.isController ? ownersAt(owners, path).length === 0 : rivalsBelow(apply, path).length === 0;
  return changesBetween(live, result, schema.type)
    .filter(({ changesValue, path }) => changesValue && writtenAt(apply, path) !== undefined)
    .map(({ path }) => path)
    .filter((path) => isUnrivalled(path) && !isOpaque(apply, path) && !isZeroForAbsent(apply, path));
}

/** The server does not store most zero values, so their absence is no change. */
function isZeroForAbsent(apply: ApplyContext, path: Path): boolean {
  return liveAt(apply, path) === undefined && isZero(writtenAt(apply, path));
}

function driftFinding(apply: ApplyContext, path: Path): Finding {
  const live = liveAt(apply, path);
  const [now, written] = showPair(live, writtenAt(apply, path), isHidden(apply, path));
  const fact = live === undefined ? "was deleted on the cluster" : `was changed to ${now} on the cluster`;
  const keep = live === undefined ? "remove it from the file" : "put the live value into the file";
  const message = `${shortName(path)} ${fact}, and the deploy sets it back to ${written}. The repository had that value before the last deploy too, so the change did not come from it. To keep the change, ${keep}.`;
  return findingAt(apply, "drift", path, message);
}
