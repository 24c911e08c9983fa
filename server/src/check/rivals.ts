// A repository often holds an overlay or folder for each cluster, and nothing but the live objects tells which is this one's.

import { groupBy } from "../base/groups";
import { equal } from "../base/json";
import { perObject } from "../base/memo";
import type { ClusterReader } from "../cluster/reader";
import { identityKey } from "../fields/identity";
import { RepositoryHistory } from "../repository/history";
import { CONFIG_NAME } from "../sources/declaration";
import type { Build, Source } from "../sources/source";
import type { Unchecked } from "../sources/unchecked";
import { rootAround } from "../system/git";
import { keySetOf, pathKey } from "../system/paths";
import { applyOf, type Analysis } from "./analysis";
import type { Checked } from "./check";

/** A source, as it was checked against one cluster. */
interface Rival {
  readonly source: Source;
  readonly reader: ClusterReader;
  readonly isPresumed?: boolean;
  readonly build: Build;
  readonly checked: readonly Checked[];
}

interface Candidate<Result extends Rival = Rival> {
  readonly result: Result;
  /** By their keys. */
  readonly objects: ReadonlyMap<string, Analysis>;
}

/** Sets aside the sources that another one stands in for here. One with changes of its own is always checked. */
export async function sortOutRivals<Result extends Rival>(
  results: readonly Result[],
  history: RepositoryHistory,
): Promise<{ results: readonly Result[]; elsewhere: readonly Result[] }> {
  if (results.length < 2 || !results.some(({ isPresumed }) => isPresumed)) return { results, elsewhere: [] };
  const all = results.map(candidateOf);
  const senders = groupBy(
    all.flatMap((one) => Array.from(one.objects.keys(), (key) => ({ key, one }))),
    ({ key }) => key,
  );
  const filesOf = perObject(({ result }: Candidate) => keySetOf(result.source.files()));

  const judged = all.map(async (own): Promise<Result | undefined> => {
    const { result, objects } = own;
    if (!result.isPresumed || objects.size === 0 || [...objects.values()].every(isInSync)) return result;
    const sharing = new Set([...objects.keys()].flatMap((key) => senders.get(key)?.map(({ one }) => one) ?? []));
    const rivals = [...sharing].filter((other) => other !== own && isRival(own, other));
    const isSibling = (other: Candidate): boolean =>
      other.result.reader === result.reader &&
      isDeployed(other) &&
      [...filesOf(own)].some((file) => filesOf(other).has(file));
    const winner = isDeployed(own)
      ? rivals.find((other) => sharedBy(other, own).every(isInSync))
      : result.source.isPlain
        ? undefined
        : all.find(isSibling);
    if (!winner) return withTie(result, isDeployed(own) ? rivals : []);
    const changed = await history.changedAmong(result.source);
    return changed?.every((file) => filesOf(winner).has(pathKey(file))) ? undefined : result;
  });
  const kept = await Promise.all(judged);
  return { results: kept.filter((one) => one !== undefined), elsewhere: results.filter((_, index) => !kept[index]) };
}

function candidateOf<Result extends Rival>(result: Result): Candidate<Result> {
  const { context } = result.reader.origin;
  const analyses = result.checked.flatMap(({ analysis }) => analysis ?? []);
  return { result, objects: new Map(analyses.map((one) => [`${context} ${identityKey(one.identity)}`, one])) };
}

function isInSync({ verdict }: Analysis): boolean {
  return verdict === "unchanged";
}

/** An object that could not be looked up may be there. */
function isDeployed({ objects }: Candidate): boolean {
  return [...objects.values()].some(({ request: { facts } }) =>
    facts?.kind === "known" ? facts.live : facts?.error.kind !== "unknown-kind",
  );
}

/** The objects of the first that the second sends too. */
function sharedBy({ objects }: Candidate, other: Candidate): Analysis[] {
  return [...objects].flatMap(([key, analysis]) => (other.objects.has(key) ? analysis : []));
}

/** Whether the other sends most of the same objects, and some of them with other values. */
function isRival(own: Candidate, other: Candidate): boolean {
  const differs = ([key, { request }]: [string, Analysis]): boolean =>
    !equal(request.object.value, (other.objects.get(key)?.request ?? request).object.value);
  return 2 * sharedBy(own, other).length > own.objects.size && [...own.objects].some(differs);
}

function withTie<Result extends Rival>(result: Result, rivals: readonly Candidate[]): Result {
  const { build, source, checked } = result;
  if (rivals.length === 0 || !checked.some(({ analysis }) => applyOf(analysis)?.target.live)) return result;
  const tie: Unchecked = {
    cause: "guess",
    what: `whether ${source.label(rootAround(source.path))} is deployed to this cluster`,
    reason: `Another source sends the same objects, and neither agrees with the live ones. Declare each with its context in ${CONFIG_NAME}.`,
  };
  return { ...result, build: { ...build, unchecked: [...(build.unchecked ?? []), tie] } };
}
