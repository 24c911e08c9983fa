import { dirname } from "node:path";
import { cached } from "../base/memo";
import type { ClusterReader } from "../cluster/reader";
import type { Tools } from "../sources/program";
import type { Build, Source } from "../sources/source";
import { coveredBy, isInside, PathMap } from "../system/paths";

interface Known {
  readonly path: string;
  readonly inputs: readonly string[];
  /** Where a new file may become an input. */
  readonly folders: PathMap<true>;
  build?: Promise<Build>;
}

/** The files that each source reads, and its build, until a change may have touched them. */
export class SourceMemory {
  private readonly known = new Map<string, Known>();

  inputsOf(source: Source): readonly string[] {
    return this.entryFor(source).inputs;
  }

  buildOf(source: Source, reader: ClusterReader, tools: Tools): Promise<Build> {
    return (this.entryFor(source).build ??= source.build(reader, tools));
  }

  forget(paths: readonly string[]): void {
    const isChanged = coveredBy(paths);
    for (const [id, { path: home, folders }] of this.known) {
      const isNear = (path: string): boolean => folders.has(dirname(path)) || isInside(path, home);
      if (paths.some(isNear) || Array.from(folders).some(([folder]) => isChanged(folder))) this.known.delete(id);
    }
  }

  /** A build may have read the cluster. */
  forgetBuilds(): void {
    for (const entry of this.known.values()) entry.build = undefined;
  }

  private entryFor(source: Source): Known {
    return cached(this.known, source.id, () => {
      const inputs = source.files();
      return { path: source.path, inputs, folders: new PathMap<true>(inputs.map((file) => [dirname(file), true])) };
    });
  }
}
