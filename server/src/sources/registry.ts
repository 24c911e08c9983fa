import { resolve } from "node:path";
import type { JsonObject } from "../base/json";
import type { ManifestFile } from "../manifest/manifest-file";
import { DISK } from "../system/files";
import { FILES_FLAGS, fileSource, filesSource, type FilesFlags, type PartsOfSources } from "./files/files";
import { HELM, type HelmFlags } from "./helm/helm";
import { KUSTOMIZE, type KustomizeFlags } from "./kustomize/kustomize";
import { SourceError, type Input, type Source, type Unchecked } from "./source";
import type { DiskChange, SourceFlag, SourceIndex, SourceKind, SourceSearch } from "./source-kind";

/** The kinds that a program renders. A file that belongs to none of them is a plain file. The first to claim it wins. */
const KINDS: readonly SourceKind<SourceFlags>[] = [KUSTOMIZE, HELM];

export type SourceFlags = FilesFlags & KustomizeFlags & HelmFlags & { readonly namespace?: string };

/** The flags by which a command is given its source. A kind that the arguments select gets its deployer's spellings. */
export function sourceFlagsFor(args: readonly string[]): SourceFlag[] {
  const selected = KINDS.filter(({ usage: { flag } }) =>
    args.some((arg) => arg === flag || arg.startsWith(`${flag}=`)),
  );
  const claimed = selected.flatMap(({ flags }) => flags);
  return [...FILES_FLAGS, ...KINDS.flatMap(({ flags }) => flags)].flatMap((flag) => {
    if (claimed.includes(flag)) return flag.short ? { ...flag, syntax: `${flag.short}, ${flag.syntax}` } : flag;
    const taken = claimed.find(({ short }) => short !== undefined && flag.syntax.startsWith(`${short}, `));
    return flag.onlyWithKind ? [] : { ...flag, syntax: taken ? flag.syntax.replace(/^-\w, /, "") : flag.syntax };
  });
}

/** The sources that a command line names. There are none if it gives no input. */
export function sourcesFromFlags(
  positionals: readonly string[],
  flags: SourceFlags,
  contextNamespace: string,
  disk = DISK,
): Source[] {
  const paths = [...(flags.filename ?? []), ...positionals];
  const [sources, ...others] = KINDS.map((kind) =>
    kind.fromFlags(flags, flags.namespace ?? contextNamespace, disk),
  ).filter(({ length }) => length > 0);
  const kindFlags = KINDS.map(({ usage }) => usage.flag).join(" or ");
  if (others.length > 0) throw new SourceError(`Give either ${kindFlags}, not both.`);
  if (sources && paths.length > 0)
    throw new SourceError(`Files cannot be given together with ${kindFlags}. Check them separately.`);
  if (sources || paths.length === 0) return sources ?? [];
  const finder = SourceFinder.open([process.cwd(), ...paths.map((path) => resolve(path))], [], disk);
  return [filesSource(disk, paths, flags.recursive === true, finder)];
}

/** For a command that cannot do without input. */
export function missingInput(): SourceError {
  const choices = KINDS.map(({ usage }) => `${usage.flag} ${usage.argument}`).join(" or ");
  return new SourceError(`No input was given. Name files or folders, - for standard input, ${choices}.`);
}

/** A text that is already in memory, such as an editor's, as the input of a plain file. */
export function inputOfText(path: string, manifest: ManifestFile, disk = DISK): Input {
  return { source: fileSource(disk, path), path, manifest };
}

/** Finds the sources that a file is only a part of. It remembers what it has read from disk. */
export class SourceFinder implements PartsOfSources {
  private constructor(
    private readonly roots: readonly string[],
    private readonly settings: readonly JsonObject[],
    private readonly indexes: readonly SourceIndex[],
  ) {}

  /** `settings` are the entries of the `sources` setting. Their paths count from each root. */
  static open(roots: readonly string[], settings: readonly JsonObject[], disk = DISK): SourceFinder {
    return new SourceFinder(
      roots,
      settings,
      KINDS.map((kind) => kind.index(roots, disk)),
    );
  }

  afterChangeOnDisk(change: DiskChange): SourceFinder {
    const indexes = this.indexes.map((index) => index.afterChangeOnDisk(change));
    return new SourceFinder(this.roots, this.settings, indexes);
  }

  /** This reads files, but runs no program and sends no request. */
  isPart(file: string): boolean {
    return this.indexHolding(file) !== undefined || this.stated(file, "").length > 0;
  }

  whyNotAlone(file: string): string | undefined {
    return this.indexHolding(file)?.whyNotAlone(file, process.cwd());
  }

  wholesOf(file: string): readonly Unchecked[] {
    return this.indexHolding(file)?.wholesOf(file, process.cwd()) ?? [];
  }

  markerIn(folder: string): string | undefined {
    return this.indexes.map((index) => index.markerIn(folder)).find((marker) => marker !== undefined);
  }

  /** The sources that the file may be checked through. Those that the settings state come first. */
  async sourcesOf(file: string, search: SourceSearch): Promise<readonly Source[]> {
    const stated = this.stated(file, search.namespace);
    return (await this.indexHolding(file)?.sourcesOf(file, stated, search)) ?? stated;
  }

  private indexHolding(file: string): SourceIndex | undefined {
    return this.indexes.find((index) => index.holds(file));
  }

  /** The sources with this file that the settings state. */
  stated(file: string, namespace: string): Source[] {
    return this.settings.flatMap((entry) =>
      this.roots.flatMap((root) =>
        this.indexes.flatMap((index) => index.fromSetting(entry, root, file, namespace) ?? []),
      ),
    );
  }
}
