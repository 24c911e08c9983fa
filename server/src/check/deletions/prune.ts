import { largestGroups } from "../../base/groups";
import { plainText, shortListOf } from "../../base/wording";
import { ClusterError } from "../../cluster/failure";
import type { Origin } from "../../cluster/reader";
import { describeIdentity, identityKey, kindAndName, objectKey, type Identity } from "../../fields/identity";
import { dataLossFindings } from "../../findings/codes/data-loss";
import { notApplied } from "../../findings/codes/not-applied";
import { pruneFinding } from "../../findings/codes/prune";
import { lookupFailed, STILL_LOOKING_UP } from "../../findings/codes/unknown";
import type { ApplyOptions } from "../../managers/applier";
import type { Build, Hold } from "../../sources/source";
import type { FactsFor, KeyedQuery } from "../check";
import type { LiveObjectResult } from "../report/result";
import { takesOthersAlong, type Consequences, type ConsequencesByKey, type Doomed } from "./consequences";

/** What must be looked up to tell which objects the deploy deletes. */
export function pruneQueries({ pruning }: Build): KeyedQuery[] {
  return (pruning?.dropped ?? []).map((identity) => ({ ...identity, key: identityKey(identity) }));
}

/** The objects that the deployer itself deletes, and those that could not be read. */
export function doomedBy({ pruning }: Build, factsFor: FactsFor): Doomed[] {
  return (pruning?.dropped ?? []).flatMap((identity) => {
    const facts = factsFor(identityKey(identity));
    const live = facts?.kind === "missing" ? facts.error : facts?.live;
    return live instanceof ClusterError || (live && !pruning?.spares(live)) ? [{ identity, live }] : [];
  });
}

interface Pruner {
  readonly build: Build;
  readonly options: ApplyOptions;
  readonly consequences?: ConsequencesByKey;
}

const NOT_LOOKED_UP: Consequences = {
  doomed: [],
  gap: { cause: "request", reason: "It has not been looked up yet. Save the file to check it again." },
};

/** The objects that the deploy deletes, each followed by those that go with it, and those of which that cannot be told. */
export function prunedObjects(
  { build, options, consequences }: Pruner,
  holds: readonly Hold[],
  origin: Origin,
  factsFor: FactsFor,
): LiveObjectResult[] {
  const { pruning, source } = build;
  if (!pruning) return [];
  const common = { applier: source.deployer.assumedApplier(undefined, options), source, origin, place: pruning.place };
  const own = doomedBy(build, factsFor);
  const { heldBack } = pruning;
  if (heldBack !== undefined)
    return own.map(({ identity }) => ({
      ...common,
      identity,
      verdict: "unchanged",
      findings: [notApplied(`This object will not be deleted. ${heldBack}`)],
    }));
  const hold = holds.find(({ concerns }) => !concerns);
  const when = hold?.until ?? pruning.when ?? build.when;
  const seen = new Set(own.map(({ identity }) => objectKey(identity)));

  const resultsOf = ({ identity, live }: Doomed, causes: readonly Identity[]): LiveObjectResult[] => {
    const [cause] = causes;
    const along = cause && `together with ${kindAndName(cause)}`;
    if (live instanceof ClusterError) {
      const failure = lookupFailed(live);
      const message = `The deploy may delete this object${along ? ` ${along}` : `, which is no longer in the ${source.noun}`}. ${failure.message}`;
      return [{ ...common, identity, verdict: "unknown", findings: [{ ...failure, message: plainText(message) }] }];
    }
    const next = takesOthersAlong(identity) ? (consequences?.get(objectKey(identity)) ?? NOT_LOOKED_UP) : undefined;
    const { doomed = [], gap, unlisted = [] } = next ?? {};
    const fresh = doomed.filter((one) => seen.size < seen.add(objectKey(one.identity)).size);
    const others = fresh.flatMap((one) => resultsOf(one, [identity, ...causes]));
    const fate = `This ${identity.kind} will be deleted${along ? ` ${along}` : ""}.`;
    const findings = [
      pruneFinding([fate, ...describeAlong(others, unlisted), ...(cause ? [] : [pruning.why])]),
      ...dataLossFindings(identity, live, fate, gap ? undefined : doomed.length),
      ...(hold && !cause ? [notApplied(hold.because)] : []),
    ];
    const what = plainText(`what is deleted together with ${describeIdentity(identity)}`);
    const unchecked = gap && { ...gap, what, of: source };
    return [{ ...common, identity, verdict: "delete", findings, causes, unchecked, when }, ...others];
  };
  const pending = pruning.dropped.filter((identity) => !factsFor(identityKey(identity)));
  return [
    ...pending.map((identity): LiveObjectResult => ({
      ...common,
      identity,
      verdict: "unknown",
      findings: [STILL_LOOKING_UP],
    })),
    ...own.flatMap((one) => resultsOf(one, [])),
  ];
}

const MAX_NAMED = 5;
const MAX_KINDS = 8;

/** A few objects go by their names, and many are counted by kind. */
export function describeObjects(objects: readonly Pick<Identity, "kind" | "name">[]): string {
  if (objects.length <= MAX_NAMED) return shortListOf(objects.map(kindAndName), MAX_NAMED);
  const kinds = largestGroups(objects, ({ kind }) => kind).map((group) => `${group.length} × ${group[0].kind}`);
  return `${objects.length} objects: ${shortListOf(kinds, MAX_KINDS, "more kinds")}`;
}

function describeAlong(others: readonly LiveObjectResult[], unlisted: readonly string[]): string[] {
  const deleted = others.filter(({ verdict }) => verdict === "delete").map(({ identity }) => identity);
  return [
    ...(deleted.length > 0 ? [`It takes along ${describeObjects(deleted)}.`] : []),
    ...(unlisted.length > 0 ? [`Its ${shortListOf(unlisted, 3, "more types")} could not be listed.`] : []),
  ];
}
