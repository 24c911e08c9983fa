import { dirname } from "node:path";
import { cached } from "../base/memo";
import type { ClusterReader } from "../cluster/reader";
import type { Tools } from "../sources/program";
import type { Build, PartsSearch, Source } from "../sources/source";
import { partsOf } from "../sources/source-parts";
import { coveredBy, isInside, PathMap } from "../system/paths";

interface Known {
  readonly path: string;
  readonly inputs: readonly string[];
  /** Where a new file may become an input. */
  readonly folders: PathMap<true>;
  build?: Promise<Build>;
  parts?: Promise<Source[]>;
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

  partsOf(source: Source, search: PartsSearch): Promise<Source[]> {
    const entry = this.entryFor(source);
    return (entry.parts ??= partsOf(source, search).then((parts) => {
      // What feeds a part may also change which parts there are.
      for (const file of parts.flatMap((part) => part.files())) entry.folders.set(dirname(file), true);
      return parts;
    }));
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
