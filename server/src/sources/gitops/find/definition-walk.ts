import { equal } from "../../../base/json";
import type { ClusterReader } from "../../../cluster/reader";
import { qualifiedName } from "../../../fields/identity";
import type { Tools } from "../../program";
import type { Definition } from "../../source";
import type { Unchecked } from "../../unchecked";
import type { Catalog } from "../catalog";
import { isSource } from "../controller";
import { keyOf } from "../definition";
import { FLUX_HELM_RELEASE } from "../flux/helm-release";
import type { BuildMemory } from "./build-memory";
import type { Focus } from "./focus";
import { controllerOf } from "./live-definitions";
import { mayBearOnReleases, neededFor, type Unbuilt } from "./needed-builds";

/** A definition that is deployed to the cluster, or will be with the repository as it is. */
export interface Reached {
  readonly definition: Definition;
  /** A sentence that says how it was found. */
  readonly why: string;
}

export interface WalkOptions {
  readonly reader: ClusterReader;
  readonly tools: Tools;
  readonly focus?: Focus;
}

/** A definition may deploy a copy of itself under a new name, and that one the next. */
const MAX_DEPTH = 10;
const MAX_GENERATED = 2000;
const ENDLESS: Unchecked = {
  cause: "limit",
  what: "the definitions that are generated further down",
  reason: `Fieldwise follows at most ${MAX_DEPTH} levels of Kustomizations and Applications, and ${MAX_GENERATED} that others deploy. Look for one that deploys a copy of itself.`,
};

/** Follows definitions to those that they deploy, and on from there. */
export class DefinitionWalk {
  readonly reached = new Map<string, Reached>();
  /** What kept the walk from finding everything. */
  readonly gaps: Unchecked[] = [];
  /** The files of the sources that were built. An edit of any other leads to the same definitions. */
  readonly filesOfBuilds: string[] = [];
  private generated = 0;
  private readonly built = new Set<string>();
  private readonly fromBuilds = new Set<string>();
  private readonly unbuilt = new Map<string, Unbuilt>();
  private readonly changedObjects: Definition[] = [];

  constructor(
    private readonly catalog: Catalog,
    private readonly memory: BuildMemory,
    private readonly options: WalkOptions,
  ) {}

  /** Whether a search without a focus may find more. */
  get isPartial(): boolean {
    const isNeeded = neededFor({ inUse: Array.from(this.reached.values(), ({ definition }) => definition) });
    return this.options.focus !== undefined && [...this.unbuilt.values()].some(isNeeded);
  }

  async follow(roots: readonly Reached[]): Promise<void> {
    let level: Reached[] = [];
    // Of two versions of one root, the first counts.
    for (const root of roots) {
      const key = keyOf(root.definition.value);
      if (!this.reached.has(key)) level.push(root);
      this.reached.set(key, this.reached.get(key) ?? root);
    }
    for (let depth = 0; level.length > 0; depth++) {
      if (depth > MAX_DEPTH || this.generated > MAX_GENERATED) {
        this.gaps.push(ENDLESS);
        for (const { definition } of level) this.reached.delete(keyOf(definition.value));
        return;
      }
      level = await this.visit(
        level.map(({ definition }) => definition),
        true,
      );
      // The builds of the next level may take values from these.
      for (let needed = this.takeNeeded(); needed.length > 0; needed = this.takeNeeded())
        level.push(...(await this.visit(needed, false)));
    }
  }

  /** Gives the definitions that these deploy, as far as they are new. */
  private async visit(definitions: readonly Definition[], mayWait: boolean): Promise<Reached[]> {
    const made = await Promise.all(definitions.map((definition) => this.definitionsMadeBy(definition, mayWait)));
    this.catalog.add(made.flat());
    return definitions.flatMap((definition, index) => this.newAmong(made[index] ?? [], definition));
  }

  private takeNeeded(): Definition[] {
    const { focus } = this.options;
    const isNeeded = neededFor({
      inUse: [...this.reached].flatMap(([key, { definition }]) =>
        focus && this.unbuilt.get(key)?.isTouched === false ? [] : definition,
      ),
      others: Array.from(this.unbuilt.values(), ({ definition }) => definition),
      changedObjects: focus && this.changedObjects,
      skipsCharts: focus?.skipsCharts,
    });
    const needed = [...this.unbuilt.values()].filter(isNeeded).map(({ definition }) => definition);
    for (const { value } of needed) this.unbuilt.delete(keyOf(value));
    return needed;
  }

  /** The repository's version wins, also where a root deploys its own definition. */
  private newAmong(made: readonly Definition[], parent: Definition): Reached[] {
    const maker = `${controllerOf(parent.value)?.title ?? ""} ${qualifiedName(parent.value)}`;
    return made.flatMap((definition) => {
      const key = keyOf(definition.value);
      if (!controllerOf(definition.value) || this.fromBuilds.has(key)) return [];
      this.fromBuilds.add(key);
      if (controllerOf(definition.value) !== FLUX_HELM_RELEASE) this.generated++;
      const known = this.reached.get(key);
      const child = { definition, why: known?.why ?? `The ${maker} deploys its definition.` };
      this.reached.set(key, child);
      this.unbuilt.delete(key);
      return known && this.built.has(key) && equal(known.definition.value.spec, definition.value.spec) ? [] : [child];
    });
  }

  private async definitionsMadeBy(definition: Definition, mayWait: boolean): Promise<readonly Definition[]> {
    const { reader, focus } = this.options;
    const controller = controllerOf(definition.value);
    if (!controller || controller === FLUX_HELM_RELEASE) return [];
    const { source } = await controller.resolve(definition, this.catalog, reader);
    if (!isSource(source)) return [];
    const files = this.memory.filesOf(source);
    const isTouched = focus?.isTouched({ ...source, files: () => [...files] }) ?? false;
    const outline = mayWait ? this.memory.outlineOf(source) : undefined;
    const hasReleases = this.catalog.writtenOfType(FLUX_HELM_RELEASE.type).length > 0;
    if (outline && !(isTouched && mayBearOnReleases(outline, hasReleases))) {
      this.unbuilt.set(keyOf(definition.value), { definition, outline, isTouched });
      return [];
    }
    this.filesOfBuilds.push(...files);
    const made = await this.memory.definitionsOf(source, this.options, (gap) => this.gaps.push(gap));
    if (made) this.built.add(keyOf(definition.value));
    if (made && isTouched) this.changedObjects.push(...made);
    return made ?? [];
  }
}
