// The one way to run a check: for the command line, an open file, Check Workspace and the preview of a write.
import { groupBy } from "../base/groups";
import { once } from "../base/memo";
import { count } from "../base/wording";
import type { ClusterReader } from "../cluster/reader";
import type { ApplyOptions } from "../managers/applier";
import { RepositoryHistory } from "../repository/history";
import type { Tools } from "../sources/program";
import { buildOf, type Build, type Source } from "../sources/source";
import { inTurns, UNATTENDED, unlessCancelled, type Job } from "../system/jobs";
import { log, logStep } from "../system/log";
import { samePath } from "../system/paths";
import {
  addAdmission,
  Checker,
  findAll,
  itemsOf,
  type Checked,
  type FactsFor,
  type Item,
  type KeyedQuery,
} from "./check";
import { recallCommitted, withUnsentEdits } from "./committed";
import { findConsequences, type ConsequencesByKey } from "./deletions/consequences";
import { doomedBy, prunedObjects, pruneQueries } from "./deletions/prune";
import { mayAffectOthers, NOTHING_PROVIDED, type Provided } from "./dependencies";
import { holdsOf, timeOfChanges, withHolds } from "./holds";
import { needsNeighbours } from "./neighbours";
import { lacksProvider, Providers } from "./providers";
import type { LiveObjectResult } from "./report/result";
import { sortOutRivals } from "./rivals";
import { compareSenders, takesFromOtherSource } from "./senders";
import { awaitsAdmission } from "./validation";

/** One source, as it goes to one cluster. */
export interface Deploy {
  readonly source: Source;
  readonly reader: ClusterReader;
  readonly options: ApplyOptions;
  /** Set where only its files suggest that it goes to this cluster. */
  readonly isPresumed?: boolean;
}

export interface Built extends Deploy {
  readonly build: Build;
  readonly items: readonly Item[];
  readonly checker: Checker;
  /** What other sources add to the cluster for it. */
  readonly provided: Provided;
  /** What goes with the objects that it deletes. */
  readonly consequences?: ConsequencesByKey;
}

export interface CheckedDeploy extends Built {
  readonly checked: readonly Checked[];
  /** The objects that the deploy deletes. */
  readonly pruned: readonly LiveObjectResult[];
  /** When its changes happen, if a controller decides that. */
  readonly when?: string;
}

export interface FailedDeploy extends Deploy {
  readonly error: unknown;
}

export interface CheckRun {
  readonly results: readonly CheckedDeploy[];
  /** The presumed sources that turned out to be another cluster's. */
  readonly elsewhere: readonly Deploy[];
  readonly failures: readonly FailedDeploy[];
}

export interface CheckRequest {
  readonly deploys: readonly Deploy[];
  /** Set where only this file's objects are wanted. Of the other files, only what bears on those is then checked. */
  readonly file?: string;
  /** The repository's other sources. They are asked for only if an object lacks its namespace or kind, or bears their marks. */
  readonly others?: () => Promise<readonly Deploy[]>;
  readonly build: (deploy: Deploy) => Promise<Built>;
  /** Without it, no `drift` is found. */
  readonly history?: RepositoryHistory;
  /** By default, each object is read from the cluster once. */
  readonly lookUp?: (reader: ClusterReader, queries: readonly KeyedQuery[], job: Job) => Promise<FactsFor>;
}

const SOURCES_AT_A_TIME = 64;

/** A source that fails to build does not stop the others. */
export async function runCheck(request: CheckRequest, job: Job = UNATTENDED): Promise<CheckRun> {
  const { deploys, file, others, history } = request;
  const done = logStep(`Checking ${file ?? count(deploys.length, "source")}`);
  const wantedIn = ({ checked }: CheckedDeploy): readonly Checked[] =>
    checked.filter(({ input }) => file === undefined || samePath(input.path, file));
  const narrow = (deploy: Deploy): Deploy =>
    file !== undefined && deploy.source.around
      ? { ...deploy, source: deploy.source.around(file, mayAffectOthers) }
      : deploy;

  let { built, failures } = await buildAll(deploys.map(narrow), request, job);
  let results = await checkAll(built, [], request, job);
  const isNarrowed = built.some(({ source }) => !deploys.some((whole) => whole.source === source));
  if (isNarrowed && results.flatMap(wantedIn).some(({ analysis }) => needsNeighbours(analysis))) {
    log("An object has no deployer of its own, so the rest of its source is checked too.");
    ({ built, failures } = await buildAll(deploys, request, job));
    results = await checkAll(built, [], request, job);
  }
  const nearby = once(
    async () => (await buildAll(others ? await unlessCancelled(job, others()) : [], request, job)).built,
  );
  if (others && results.flatMap(wantedIn).some(lacksProvider)) {
    log("An object lacks its namespace or its kind, so the other sources are searched for it.");
    results = await checkAll(built, await nearby(), request, job);
  }
  const mayShare = others && results.flatMap(wantedIn).some(takesFromOtherSource);
  if (mayShare) log("An object bears the marks of another source, so the other sources are searched for it.");
  const senders = mayShare ? await nearby() : [];
  done(count(results.flatMap(wantedIn).length, "object"));
  const sorted = history ? await sortOutRivals(results, history) : { results, elsewhere: [] };
  return { ...sorted, results: compareSenders(sorted.results, senders), failures };
}

/** The usual way to build a source. */
export function buildWith(tools: Tools): CheckRequest["build"] {
  return async (deploy) => builtFrom(deploy, await deploy.source.build(deploy.reader, tools));
}

export function builtFrom(
  deploy: Deploy,
  build: Build,
  checker = new Checker(deploy.options, deploy.reader.origin),
): Built {
  return { ...deploy, build, items: itemsOf(build.inputs), checker, provided: NOTHING_PROVIDED };
}

/** Checks objects that have been built already, against the cluster as it is now. */
export async function checkItems(
  reader: ClusterReader,
  items: readonly Item[],
  options: ApplyOptions,
  provided = NOTHING_PROVIDED,
): Promise<readonly Checked[]> {
  const source = items[0]?.input.source;
  if (!source) return [];
  const { results } = await runCheck({
    deploys: [{ source, reader, options }],
    build: (deploy) => Promise.resolve({ ...builtFrom(deploy, buildOf(source)), items, provided }),
  });
  return results.flatMap(({ checked }) => checked);
}

/** The step of a check that needs no I/O. An open file repeats it when the text or a live object changes. */
export function judge(built: Built, factsFor: FactsFor): CheckedDeploy {
  const { build, items, checker, provided } = built;
  const holds = holdsOf(build, factsFor);
  const checked = withHolds(checker.check(items, factsFor, provided), holds);
  const pruned = prunedObjects(built, holds, checker.origin, factsFor);
  return { ...built, checked, pruned, when: timeOfChanges(build, holds, checked, pruned) };
}

async function buildAll(
  deploys: readonly Deploy[],
  { build }: CheckRequest,
  job: Job,
): Promise<{ built: Built[]; failures: FailedDeploy[] }> {
  const building = inTurns(job, { message: "Building", atATime: SOURCES_AT_A_TIME }, deploys, (deploy) =>
    build(deploy).catch((error: unknown): FailedDeploy => {
      log(`The ${deploy.source.noun} at ${deploy.source.path} could not be built.`);
      return { ...deploy, error };
    }),
  );
  const all = await unlessCancelled(job, building);
  return { built: all.filter((one): one is Built => !("error" in one)), failures: all.filter((one) => "error" in one) };
}

/** The sources of one cluster share one round of lookups, and with it the lists. */
async function checkAll(
  built: readonly Built[],
  others: readonly Built[],
  { lookUp = findAll, history, file }: CheckRequest,
  job: Job,
): Promise<CheckedDeploy[]> {
  const readers = [...groupBy(built, ({ reader }) => reader)];
  const byCluster = readers.map(async ([reader, here]) => {
    const nearby = others.filter((other) => other.reader === reader);
    const providers = new Providers(here, nearby);
    const queries = here.flatMap(({ checker, items, build }) => [...checker.queriesFor(items), ...pruneQueries(build)]);
    const found = await unlessCancelled(job, lookUp(reader, [...queries, ...providers.queries()], job));
    const first = here.map((one) =>
      judge(providers.areAny ? { ...one, provided: providers.providedFor(one, found) } : one, found),
    );
    const waiting = first
      .flatMap(({ checked }) => checked.map(({ analysis }) => analysis))
      .flatMap((analysis) =>
        analysis && (reader.isRecording || awaitsAdmission(analysis)) ? analysis.request.identity : [],
      );
    const factsFor = waiting.length > 0 ? await unlessCancelled(job, addAdmission(reader, waiting, found)) : found;
    const results = first.map(async (one) => {
      const consequences = await findConsequences(reader, doomedBy(one.build, factsFor));
      const result = waiting.length + consequences.size > 0 ? judge({ ...one, consequences }, factsFor) : one;
      const wanted = result.checked.filter(({ input }) => file === undefined || samePath(input.path, file));
      const hasNews = history && one.checker.recall(await recallCommitted(wanted, history));
      const last = hasNews ? judge(result, factsFor) : result;
      return history?.ref === undefined ? last : { ...last, checked: await withUnsentEdits(last.checked, history) };
    });
    return unlessCancelled(job, Promise.all(results));
  });
  return (await Promise.all(byCluster)).flat();
}
