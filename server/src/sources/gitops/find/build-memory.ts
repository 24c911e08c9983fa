import { ignoring } from "../../../base/errors";
import { cached } from "../../../base/memo";
import type { ClusterReader } from "../../../cluster/reader";
import { coveredBy, isInside } from "../../../system/paths";
import { SourceError, type Tools } from "../../program";
import type { Definition, Outline, Source } from "../../source";
import type { Unchecked } from "../../unchecked";

interface Known {
  readonly source: Source;
  readonly files: readonly string[];
  outline?: Outline;
  definitions?: readonly Definition[];
}

/** What is known of each source's objects, so that a search after an edit reads and builds only what the edit touches. */
export class BuildMemory {
  private readonly known = new Map<string, Known>();
  /** By the source's id. The cluster, a file and a build may each give another version of one definition. */
  private readonly inputs = new Map<string, Pick<Known, "source" | "files">>();

  filesOf(source: Source): readonly string[] {
    return cached(this.inputs, source.id, () => ({ source, files: source.files() })).files;
  }

  outlineOf(source: Source): Outline | undefined {
    return (this.entryFor(source).outline ??= source.outline?.());
  }

  /** Undefined if the build fails. `onGap` is told of each failed request, which may have hidden a definition. */
  async definitionsOf(
    source: Source,
    { reader, tools }: { readonly reader: ClusterReader; readonly tools: Tools },
    onGap: (gap: Unchecked) => void,
  ): Promise<readonly Definition[] | undefined> {
    const entry = this.entryFor(source);
    if (entry.definitions) return entry.definitions;
    // If it fails, the check of the source says why.
    const build = await source.build(reader, tools).catch(ignoring(SourceError));
    const gaps = build?.unchecked?.filter(({ cause }) => cause === "request") ?? [];
    for (const gap of gaps) onGap({ of: source, ...gap });
    if (!build || gaps.length > 0) this.known.delete(source.deployId);
    return build && (entry.definitions = build.definitions ?? []);
  }

  /** On disk, a file may also have appeared where a source looks for some. */
  forget(paths: readonly string[], isOnDisk: boolean): void {
    const isChanged = coveredBy(paths);
    if (isOnDisk) this.inputs.clear();
    for (const memory of [this.known, this.inputs])
      for (const [key, { source, files }] of memory)
        if (files.some(isChanged) || paths.some((path) => isInside(path, source.path))) memory.delete(key);
  }

  private entryFor(source: Source): Known {
    const known = this.known.get(source.deployId);
    const entry = known?.source.id === source.id ? known : { source, files: this.filesOf(source) };
    this.known.set(source.deployId, entry);
    return entry;
  }
}
