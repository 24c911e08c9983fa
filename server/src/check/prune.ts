import type { Origin } from "../cluster/reader";
import { identityKey } from "../fields/identity";
import { pruneFinding } from "../findings/codes/prune";
import { lookupFailed, STILL_LOOKING_UP } from "../findings/codes/unknown";
import type { ApplyOptions } from "../managers/applier";
import type { Build } from "../sources/source";
import type { FactsFor, KeyedQuery } from "./check";
import type { LiveObjectResult } from "./report/result";

/** What must be looked up to tell which objects the deploy deletes. */
export function pruneQueries({ pruning }: Build): KeyedQuery[] {
  return (pruning?.dropped ?? []).map((identity) => ({ ...identity, key: identityKey(identity) }));
}

/** The objects that the deploy deletes, and those of which that cannot be told. */
export function prunedObjects(
  { pruning, source }: Build,
  options: ApplyOptions,
  origin: Origin,
  factsFor: FactsFor,
): LiveObjectResult[] {
  if (!pruning) return [];
  const common = { applier: source.deployer.assumedApplier(undefined, options), source, origin, place: pruning.place };
  return pruning.dropped.flatMap((identity): LiveObjectResult[] => {
    const facts = factsFor(identityKey(identity));
    if (!facts) return [{ ...common, identity, verdict: "unknown", findings: [STILL_LOOKING_UP] }];
    if (facts.kind === "missing") {
      const failure = lookupFailed(facts.error);
      const message = `The deploy may delete this object, which is no longer in the ${source.noun}. ${failure.message}`;
      return [{ ...common, identity, verdict: "unknown", findings: [{ ...failure, message }] }];
    }
    if (!facts.live || pruning.spares(facts.live)) return [];
    return [{ ...common, identity, verdict: "delete", findings: [pruneFinding(identity, pruning.why)] }];
  });
}
