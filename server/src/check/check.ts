import { equal, stringAt, type Json } from "../base/json";
import type { ClusterReader, Origin } from "../cluster/reader";
import { describeIdentity, identityKey, nameOf, type Identity } from "../fields/identity";
import type { CommittedObject } from "../findings/apply-context";
import { namingFinding, unreadableFinding } from "../findings/codes/invalid";
import type { Finding, Verdict } from "../findings/finding";
import type { ApplyOptions } from "../managers/applier";
import type { ManifestObject } from "../manifest/document";
import { objectsOf, type Placed } from "../manifest/manifest-file";
import type { Input } from "../sources/source";
import type { Job } from "../system/jobs";
import type { Analysis, AnalysisRequest } from "./analysis";
import { analyze } from "./analyze";
import { affectsOthers, Dependencies, NOTHING_PROVIDED, type Provided } from "./dependencies";
import { FactFinder, type Facts } from "./facts";
import { lacksDeployer, neighbourAmong } from "./neighbours";

/** One document of an input, or one item of a List. */
export interface Item extends Placed {
  readonly input: Input;
}

/** An item with its analysis. An unreadable document has none. */
export interface Checked extends Item {
  readonly analysis?: Analysis;
  /** The findings that come from its source or from other sources, and not from its own apply. */
  readonly ofSource?: readonly Finding[];
  /** With `--only-new`, the `slotOf` each finding that is not new. */
  readonly oldSlots?: ReadonlySet<string>;
}

export interface KeyedQuery extends Identity {
  readonly key: string;
}

/** Undefined while the object is being looked up. */
export type FactsFor = (key: string) => Facts | undefined;

export function itemsOf(inputs: readonly Input[]): Item[] {
  return inputs.flatMap((input) => input.manifest.entries.map(({ entry, offset }) => ({ entry, offset, input })));
}

/** Checks the objects of an input in order. What it worked out for an unchanged object is used again. */
export class Checker {
  private readonly queries = new WeakMap<ManifestObject, KeyedQuery & { readonly lookUp: boolean }>();
  private readonly analyses = new WeakMap<ManifestObject, { found: Facts | undefined; analysis: Analysis }>();
  /** Analyses, and remembers, the objects that take their deployer from the others. */
  private withNeighbour: Checker | undefined;
  private committed: ReadonlyMap<string, CommittedObject> = new Map();

  constructor(
    readonly options: ApplyOptions,
    readonly origin: Origin,
  ) {}

  /** Takes in what git's history says about some objects, by their keys. Says whether another check would differ. */
  recall(committed: ReadonlyMap<string, CommittedObject>): boolean {
    const valuesOf = (all: typeof committed): Json =>
      Array.from(all, ([key, { deployed, earlier }]) => [key, deployed, ...earlier.map((one) => one ?? null)]);
    if (equal(valuesOf(committed), valuesOf(this.committed))) return false;
    this.committed = committed;
    return true;
  }

  /** What must be looked up for these items. */
  queriesFor(items: readonly Item[]): KeyedQuery[] {
    return objectsOf({ entries: items })
      .map((object) => this.queryOf(object))
      .filter(({ lookUp }) => lookUp);
  }

  /** Objects whose deployer cannot be inferred, such as new ones, are checked again as that of the others. */
  check(items: readonly Item[], factsFor: FactsFor, provided = NOTHING_PROVIDED): Checked[] {
    const checked = this.checkInOrder(items, factsFor, provided);
    if (this.options.neighbour || !checked.some(({ analysis }) => lacksDeployer(analysis))) return checked;
    const neighbour = neighbourAmong(checked);
    if (!neighbour) return checked;
    if (this.withNeighbour?.options.neighbour?.deployer !== neighbour.deployer)
      this.withNeighbour = new Checker({ ...this.options, neighbour }, this.origin);
    const affected = checked.filter(({ analysis }) => lacksDeployer(analysis) || analysis?.request.dependsOnInput);
    return this.checkInOrder(items, factsFor, provided, new Set(affected.map(({ entry }) => entry)));
  }

  private checkInOrder(
    items: readonly Item[],
    factsFor: FactsFor,
    provided: Provided,
    followingNeighbour?: ReadonlySet<Item["entry"]>,
  ): Checked[] {
    const dependencies = new Dependencies(provided);
    for (const { entry } of items) {
      if (entry.type === "object") dependencies.noteAutoscaler(entry, this.queryOf(entry));
    }
    for (const { providedNamespaces = [] } of new Set(items.map(({ input }) => input)))
      for (const name of providedNamespaces) dependencies.noteNamespace(name);
    return items.map((item, index) => {
      const { entry, input, offset } = item;
      if (input.source.around && input !== items[index - 1]?.input) dependencies.forgetApplies();
      if (entry.type !== "object") return item;
      const checker = (followingNeighbour?.has(entry) ? this.withNeighbour : undefined) ?? this;
      const analysis = checker.analysisOf(entry, input, factsFor, dependencies);
      dependencies.record(analysis);
      return { entry, input, offset, analysis };
    });
  }

  /**
   * The usual keystroke: one object changed, kept its identity, and matters to no other. Only it is analysed again.
   * Undefined for any other edit, which takes a whole check.
   */
  checkEdit(items: readonly Item[], previous: readonly Checked[]): Checked[] | undefined {
    const index = items.findIndex(({ entry }, i) => entry !== previous[i]?.entry);
    const [object, old] = [items[index]?.entry, previous[index]?.analysis];
    if (items.length !== previous.length || object?.type !== "object" || !old) return undefined;
    const [query, before] = [this.queryOf(object), this.queryOf(old.request.object)];
    if (query.key !== before.key || query.lookUp !== before.lookUp || affectsOthers(object)) return undefined;
    const isUnaffected = ({ entry, analysis }: Checked, i: number): boolean =>
      i === index ||
      (entry === items[i]?.entry && (analysis?.identity.name !== query.name || analysis.identity.kind !== query.kind));
    if (!previous.every(isUnaffected)) return undefined;
    const analysis = analyze({ ...old.request, object });
    // Other objects may have taken their deployer from this one.
    if (JSON.stringify(analysis.applier) !== JSON.stringify(old.applier)) return undefined;
    return items.map(({ entry, input, offset }, i) => ({
      entry,
      input,
      offset,
      analysis: i === index ? analysis : previous[i]?.analysis,
    }));
  }

  private queryOf(object: ManifestObject): KeyedQuery & { readonly lookUp: boolean } {
    let query = this.queries.get(object);
    if (!query) {
      const identity = identityOf(object, this.options, this.origin.namespace);
      const { apiVersion, kind, namespace, name } = identity;
      // The fields are listed one by one, because V8 reads a spread copy several times more slowly, at each keystroke.
      query = {
        apiVersion,
        kind,
        namespace,
        name,
        key: identityKey(identity),
        lookUp: !namingFinding(object, identity),
      };
      this.queries.set(object, query);
    }
    return query;
  }

  private analysisOf(
    object: ManifestObject,
    { source, rendering }: Input,
    factsFor: FactsFor,
    dependencies: Dependencies,
  ): Analysis {
    const identity = this.queryOf(object);
    const found = factsFor(identity.key);
    const { facts, dependsOnInput } = found
      ? dependencies.adjust(identity, found)
      : { facts: undefined, dependsOnInput: false };
    const cached = this.analyses.get(object);
    const committed = this.committed.get(identity.key);
    const isCurrent = cached && cached.found === found && cached.analysis.request.committed === committed;
    if (isCurrent && !dependsOnInput && sameAutoscalers(cached.analysis.request, facts)) return cached.analysis;
    const { options, origin } = this;
    const uncertainties = rendering?.uncertainties(object) ?? [];
    const analysis = analyze({
      object,
      identity,
      facts,
      options,
      origin,
      source,
      dependsOnInput,
      uncertainties,
      committed,
    });
    if (!dependsOnInput) this.analyses.set(object, { found, analysis });
    return analysis;
  }
}

function sameAutoscalers({ facts: before }: AnalysisRequest, now: Facts | undefined): boolean {
  return (
    before === now ||
    (before?.kind === "known" && now?.kind === "known" && equal([...before.autoscalers], [...now.autoscalers]))
  );
}

export async function findAll(reader: ClusterReader, queries: readonly KeyedQuery[], job: Job): Promise<FactsFor> {
  const finder = new FactFinder(reader);
  const distinct = new Map(queries.map((query) => [query.key, query]));
  const facts = new Map<string, Facts>();
  const report = (): void => job.report({ done: facts.size, total: distinct.size, message: "Reading objects" });
  if (distinct.size > 0) report();
  const lookups = Array.from(distinct, async ([key, query]) => {
    facts.set(key, await finder.find(query));
    report();
  });
  await Promise.all(lookups);
  return (key) => facts.get(key);
}

/** The same facts, with what admission does to these objects. It costs requests, so it is not looked up for every object. */
export async function addAdmission(
  reader: ClusterReader,
  identities: readonly Identity[],
  factsFor: FactsFor,
): Promise<FactsFor> {
  const finder = new FactFinder(reader);
  const lookups = identities.map(async (identity) => {
    const facts = factsFor(identityKey(identity));
    return [identityKey(identity), facts && (await finder.withAdmission(identity, facts))] as const;
  });
  const added = new Map(await Promise.all(lookups));
  return (key) => added.get(key) ?? factsFor(key);
}

/** The objects in words. An unreadable document is left out. */
export function subjectsOf(items: readonly Checked[]): string[] {
  return items.flatMap(({ analysis }) => (analysis ? describeIdentity(analysis.identity) : []));
}

export function verdictOfItem({ analysis }: Checked): Verdict {
  return analysis?.verdict ?? "invalid";
}

export function findingsOfItem({ entry, analysis, ofSource }: Checked): readonly Finding[] {
  const own = entry.type === "unreadable" ? [unreadableFinding(entry)] : (analysis?.findings ?? []);
  return ofSource ? [...own, ...ofSource] : own;
}

export function withFinding(item: Checked, found: Finding): Checked {
  return { ...item, ofSource: [...(item.ofSource ?? []), found] };
}

function identityOf(object: ManifestObject, options: ApplyOptions, contextNamespace: string): Identity {
  const written = stringAt(object.value, "metadata", "namespace");
  const candidates = [written, options.flags.namespace, object.directives.namespace, options.settings.namespace];
  const namespace = candidates.find((name) => name !== undefined && name !== "") ?? contextNamespace;
  return { apiVersion: object.apiVersion, kind: object.kind, namespace, name: nameOf(object.value) };
}
