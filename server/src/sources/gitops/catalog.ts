import type { JsonObject } from "../../base/json";
import { cached } from "../../base/memo";
import { liveClusterOf } from "../../cluster/cluster";
import { attempt, ClusterError, unlessFailed } from "../../cluster/failure";
import { isSameServer } from "../../cluster/kubeconfig/kubeconfig";
import type { ClusterReader, Origin } from "../../cluster/reader";
import { groupKindOf, typeOf } from "../../fields/identity";
import { isInside } from "../../system/paths";
import type { Declaration } from "../declaration";
import type { Tools } from "../program";
import type { Definition } from "../source";
import { causeOfFailure } from "../unchecked";
import { keyOf, keyOfReference, liveDefinition, type Reference } from "./definition";
import type { Repository } from "./repository";

export function typeIn(group: string, kind: string): string {
  return groupKindOf({ apiVersion: group === "" ? "v1" : `${group}/v1`, kind });
}

/** Undefined if the object does not exist, or its kind is not served. */
type LiveAnswer = JsonObject | undefined | ClusterError;

const readsOfThisTurn = new WeakMap<ClusterReader, Map<string, Promise<LiveAnswer>>>();

/** Most definitions name the same GitRepository. Those that ask in one turn of the event loop share a request. */
export function readLive(reader: ClusterReader, reference: Reference): Promise<LiveAnswer> {
  if (!readsOfThisTurn.has(reader)) setImmediate(() => readsOfThisTurn.delete(reader));
  const reads = cached(readsOfThisTurn, reader, () => new Map());
  return cached(reads, keyOfReference(reference), () => readOne(reader, reference));
}

async function readOne(reader: ClusterReader, { type, namespace, name }: Reference): Promise<LiveAnswer> {
  const resources = await attempt(reader.resources());
  if (resources instanceof ClusterError) return resources;
  const resource = resources.find((served) => groupKindOf(served) === type);
  return resource && name !== "" && namespace !== "" ? attempt(reader.get({ resource, namespace, name })) : undefined;
}

/** A repository, and the cluster in which its controllers run. */
export interface Surroundings {
  readonly repository: Repository;
  readonly reader: ClusterReader;
  readonly tools: Tools;
  /** Those that are neither ignored nor excluded. */
  readonly files?: readonly string[];
  /** The declarations of controllers for other contexts that can be opened. */
  readonly elsewhere?: readonly Declaration[];
  /** The context for a server's address, where other contexts may be opened. */
  readonly contextOf?: (server: string) => string | undefined;
}

/** The objects that the repository's sources build for one cluster, for the definitions that refer to them. */
export class Catalog {
  private readonly built = new Map<string, Definition>();
  private readonly reads = new Map<string, Promise<LiveAnswer>>();
  private readonly answers = new Map<string, Definition | undefined | ClusterError>();
  /** The Flux sources that `.fieldwise.yaml` shows to be made from this repository, whatever their address. */
  readonly statedSources = new Set<string>();
  /** The requests that failed for a reason that may pass, by what they were to tell. */
  readonly failures = new Map<string, ClusterError>();

  /** The declarations that have named the context of a definition which deploys to another cluster. */
  readonly usedAsDestination = new Set<Declaration>();
  readonly repository: Repository;
  /** The cluster in which the controllers run. */
  readonly origin: Origin;
  readonly tools: Tools;
  readonly files: readonly string[];

  /** `inFiles` are the objects of Flux that files spell out, whichever cluster they are meant for. */
  constructor(
    private readonly surroundings: Surroundings,
    private readonly inFiles: readonly Definition[] = [],
  ) {
    ({ repository: this.repository, tools: this.tools, files: this.files = [] } = surroundings);
    this.origin = surroundings.reader.origin;
  }

  /** Where a definition deploys that names another cluster: no context means this one after all. Undefined if none fits. */
  destinationOf(server: string | undefined, paths: readonly string[]): { context?: string } | undefined {
    const { reader, elsewhere = [], contextOf } = this.surroundings;
    const declared = elsewhere.find((one) => paths.some((path) => isInside(path, one.path)));
    if (declared) this.usedAsDestination.add(declared);
    const own = liveClusterOf(reader)?.server;
    if (!declared && server !== undefined && own && isSameServer(own.href, server)) return {};
    const context = declared?.statement.context ?? (server === undefined ? undefined : contextOf?.(server));
    return context === undefined ? undefined : { context };
  }

  add(definitions: readonly Definition[]): void {
    for (const definition of definitions) this.built.set(keyOf(definition.value), definition);
  }

  inRepository(reference: Reference): Definition | undefined {
    return this.built.get(keyOfReference(reference));
  }

  ofType(type: string): Definition[] {
    return [...this.built.values()].filter(({ value }) => typeOf(value) === type);
  }

  /** The last resort, for an object that neither a build nor the cluster gives. */
  writtenOfType(type: string): Definition[] {
    return this.inFiles.filter(({ value }) => typeOf(value) === type);
  }

  /** The repository's version wins over the live one. Never ask this for a Secret. */
  async find(
    reader: ClusterReader,
    reference: Reference,
    read = readLive,
  ): Promise<Definition | undefined | ClusterError> {
    const built = this.inRepository(reference);
    if (built) return built;
    const live = await read(reader, reference);
    if (live && !(live instanceof ClusterError)) return liveDefinition(live);
    const key = keyOfReference(reference);
    this.noteFailure(`what ${reference.type.replace(/.*\//, "")} ${reference.namespace}/${reference.name} says`, live);
    return this.writtenOfType(reference.type).find(({ value }) => keyOf(value) === key) ?? live;
  }

  noteFailure(what: string, answer: unknown): void {
    if (answer instanceof ClusterError && causeOfFailure(answer) === "request") this.failures.set(what, answer);
  }

  /** For resolving a definition. One search does that several times over, with one request. */
  async findIfReadable(reader: ClusterReader, reference: Reference): Promise<Definition | undefined> {
    const readOnce = (): Promise<LiveAnswer> =>
      cached(this.reads, keyOfReference(reference), () => readLive(reader, reference));
    const answer = await this.find(reader, reference, readOnce);
    this.answers.set(keyOfReference(reference), answer);
    return unlessFailed(answer);
  }

  /** The same as `find`, without asking again for what a definition was resolved by. */
  async recall(reader: ClusterReader, reference: Reference): Promise<Definition | undefined | ClusterError> {
    const key = keyOfReference(reference);
    return (
      this.inRepository(reference) ?? (this.answers.has(key) ? this.answers.get(key) : this.find(reader, reference))
    );
  }
}
