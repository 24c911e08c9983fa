import { count, plainText, quoted } from "../base/wording";
import type { Cluster } from "../cluster/cluster";
import { attempt, ClusterError } from "../cluster/failure";
import type { Discovery } from "../cluster/live/discovery";
import { causeOfFailure, type Unchecked } from "../sources/unchecked";
import { inTurns, UNATTENDED } from "../system/jobs";
import { scanObject, type Scanned } from "./scanned";
import { describeScope, metadataIn, type Scope } from "../cluster/scope";

export interface Scan {
  readonly objects: readonly Scanned[];
  /** Those that were read to their end. */
  readonly read: readonly Scope[];
  readonly unchecked: readonly Unchecked[];
}

/** Each list holds one page in memory, so this bounds the memory as well as the load on the server. */
const PARALLEL_LISTS = 8;
/** One extension that hangs also times out, so it takes several such failures to give up on the rest. */
const MAX_GENERAL_FAILURES = 3;
const CANCELLED = new ClusterError("no-cluster", "The scan was cancelled. Run it again.");

/**
 * Reads the owners of every object in the scopes. What cannot be read goes unchecked, and fails nothing else.
 * With `isOfEveryType`, an API that cannot say what it serves leaves a gap too.
 */
export async function scan(
  cluster: Cluster,
  scopes: readonly Scope[],
  isOfEveryType: boolean,
  job = UNATTENDED,
): Promise<Scan> {
  const discovery = await cluster.discover();
  const generalFailures: ClusterError[] = [];
  let [done, seen] = [0, 0];
  const report = (): void =>
    job.report({ done, total: scopes.length, message: `${count(seen, "object")} scanned, types` });

  const readScope = async (scope: Scope, objects: Scanned[]): Promise<undefined> => {
    const giveUp = job.signal.aborted ? CANCELLED : generalFailures[MAX_GENERAL_FAILURES - 1];
    if (giveUp) throw giveUp;
    for await (const page of metadataIn(cluster, scope)) {
      for (const object of page) objects.push(scanObject(object, scope, discovery));
      seen += page.length;
      report();
      if (job.signal.aborted) throw CANCELLED;
    }
    if (scope.name !== undefined && objects.length === 0)
      throw new ClusterError("not-found", "It does not exist. Check the name and the namespace.");
  };
  // A cancelled scan still tells what it has read.
  const results = await inTurns(UNATTENDED, { message: "", atATime: PARALLEL_LISTS }, scopes, async (scope) => {
    const objects: Scanned[] = [];
    const failure = await attempt(readScope(scope, objects));
    if (failure?.affectsEverything) generalFailures.push(failure);
    done++;
    report();
    return { scope, objects, failure };
  });
  const failed = results.flatMap(({ scope, failure }) => (failure ? [gapOf(scope, failure, cluster)] : []));
  return {
    objects: results.flatMap(({ objects }) => objects),
    read: results.filter(({ failure }) => !failure).map(({ scope }) => scope),
    unchecked: [...failed, ...(isOfEveryType ? unavailableApis(discovery) : [])],
  };
}

function gapOf(scope: Scope, failure: ClusterError, { origin }: Cluster): Unchecked {
  // A user with few rights may list few of the types, and one reason for all the others keeps the report short.
  const narrower =
    scope.resource.namespaced && scope.namespace === undefined ? "scan one namespace" : "name other types";
  const reason =
    failure.kind === "forbidden" && scope.name === undefined
      ? `You are not allowed to list these objects in context ${quoted(origin.context)} (403). Ask for the list permission, or ${narrower}.`
      : failure.message;
  return { cause: causeOfFailure(failure), what: plainText(describeScope(scope)), reason: plainText(reason) };
}

function unavailableApis({ unavailable }: Discovery): Unchecked[] {
  const reason = 'The API does not answer. "kubectl get apiservices" shows why.';
  return unavailable.map((apiVersion) => ({ cause: "request", what: plainText(`the types of ${apiVersion}`), reason }));
}
