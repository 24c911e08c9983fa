import type { ClusterReader } from "../../cluster/reader";
import { equal } from "../../fields/json";
import type { Catalog } from "../controllers/catalog";
import { isSource } from "../controllers/controller";
import { keyOf, qualifiedName, type Definition } from "../controllers/definition";
import { FLUX_HELM_RELEASE } from "../flux/helm-release";
import { includesPath, isInside } from "../paths";
import { SourceError, type Source, type Tools } from "../source";
import { controllerOf } from "./live-definitions";

/** A definition that is deployed to the cluster, or will be with the repository as it is. */
export interface Reached {
  readonly definition: Definition;
  /** A sentence that says how it was found. */
  readonly why: string;
}

/** What the sources have built, so that a search after an edit builds only those that the edit touches. */
export class BuildMemory {
  private readonly built = new Map<
    string,
    { source: Source; files: readonly string[]; definitions: readonly Definition[] }
  >();

  async definitionsOf(source: Source, reader: ClusterReader, tools: Tools): Promise<readonly Definition[] | undefined> {
    const known = this.built.get(source.deployId);
    if (known?.source.id === source.id) return known.definitions;
    try {
      const files = source.files();
      const { definitions = [] } = await source.build(reader, tools);
      this.built.set(source.deployId, { source, files, definitions });
      return definitions;
    } catch (error) {
      // The check of the source says why.
      if (error instanceof SourceError) return undefined;
      throw error;
    }
  }

  forget(paths: readonly string[]): void {
    for (const [key, { source, files }] of this.built)
      if (paths.some((path) => isInside(path, source.path) || includesPath(files, path))) this.built.delete(key);
  }
}

/** Follows definitions to those that they deploy, and on from there. */
export class DefinitionWalk {
  readonly reached = new Map<string, Reached>();
  private readonly built = new Set<string>();
  private readonly fromBuilds = new Set<string>();

  constructor(
    private readonly catalog: Catalog,
    private readonly reader: ClusterReader,
    private readonly tools: Tools,
    private readonly memory: BuildMemory,
  ) {}

  async follow(roots: readonly Reached[]): Promise<void> {
    let level: Reached[] = [];
    // Of two versions of one root, the first counts.
    for (const root of roots) {
      const key = keyOf(root.definition.value);
      if (!this.reached.has(key)) level.push(root);
      this.reached.set(key, this.reached.get(key) ?? root);
    }
    while (level.length > 0) {
      const made = await Promise.all(level.map(({ definition }) => this.definitionsMadeBy(definition)));
      this.catalog.add(made.flat());
      level = level.flatMap(({ definition }, index) => this.newAmong(made[index] ?? [], definition));
    }
  }

  /** The repository's version wins, also where a root deploys its own definition. */
  private newAmong(made: readonly Definition[], parent: Definition): Reached[] {
    const maker = `${controllerOf(parent.value)?.title ?? ""} ${qualifiedName(parent.value)}`;
    return made.flatMap((definition) => {
      const key = keyOf(definition.value);
      if (!controllerOf(definition.value) || this.fromBuilds.has(key)) return [];
      this.fromBuilds.add(key);
      const known = this.reached.get(key);
      const child = { definition, why: known?.why ?? `The ${maker} deploys its definition.` };
      this.reached.set(key, child);
      return known && this.built.has(key) && equal(known.definition.value.spec, definition.value.spec) ? [] : [child];
    });
  }

  private async definitionsMadeBy(definition: Definition): Promise<readonly Definition[]> {
    const controller = controllerOf(definition.value);
    if (!controller || controller === FLUX_HELM_RELEASE) return [];
    const { source } = await controller.resolve(definition, this.catalog, this.reader);
    const made = isSource(source) ? await this.memory.definitionsOf(source, this.reader, this.tools) : undefined;
    if (made) this.built.add(keyOf(definition.value));
    return made ?? [];
  }
}
