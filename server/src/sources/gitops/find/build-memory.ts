import type { ClusterReader } from "../../../cluster/reader";
import { coveredBy, isInside } from "../../../system/paths";
import { SourceError, type Definition, type Outline, type Source, type Tools } from "../../source";

interface Known {
  readonly source: Source;
  readonly files: readonly string[];
  outline?: Outline;
  definitions?: readonly Definition[];
}

/** What is known of each source's objects, so that a search after an edit reads and builds only what the edit touches. */
export class BuildMemory {
  private readonly known = new Map<string, Known>();

  outlineOf(source: Source): Outline | undefined {
    return (this.entryFor(source).outline ??= source.outline?.());
  }

  /** Undefined if the build fails. */
  async definitionsOf(source: Source, reader: ClusterReader, tools: Tools): Promise<readonly Definition[] | undefined> {
    try {
      return (this.entryFor(source).definitions ??= (await source.build(reader, tools)).definitions ?? []);
    } catch (error) {
      // The check of the source says why.
      if (!(error instanceof SourceError)) throw error;
      this.known.delete(source.deployId);
      return undefined;
    }
  }

  forget(paths: readonly string[]): void {
    const isChanged = coveredBy(paths);
    for (const [key, { source, files }] of this.known)
      if (files.some(isChanged) || paths.some((path) => isInside(path, source.path))) this.known.delete(key);
  }

  private entryFor(source: Source): Known {
    const known = this.known.get(source.deployId);
    const entry = known?.source.id === source.id ? known : { source, files: source.files() };
    this.known.set(source.deployId, entry);
    return entry;
  }
}
