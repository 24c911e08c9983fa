import { basename, dirname, resolve } from "node:path";
import { listOf } from "../base/wording";
import type { ManifestFile } from "../manifest/manifest-file";
import { DISK, isFile, type Files } from "../system/files";
import { isInside, samePath, shownPath } from "../system/paths";
import type { DeclarableKind, PartsOfSources } from "./declaration";
import { DECLARED_FILES, FILES_FLAGS, fileSource, filesSource, NO_PARTS } from "./files/files";
import type { HelmFlags } from "./helm/flags";
import { HELM, type ReleasesFlags } from "./helm/helm";
import type { HelmfileFlags } from "./helmfile/flags";
import { HELMFILE } from "./helmfile/helmfile";
import { applySetOf, inApplySet } from "./kubectl/applyset";
import type { KubectlFlags } from "./kubectl/flags";
import { KUSTOMIZE } from "./kustomize/kustomize";
import { SourceError } from "./program";
import type { Input, Source } from "./source";
import type { Claim, DiskChange, SourceFlag, SourceIndex, SourceKind, SourceSearch } from "./source-kind";
import { subjectAt, type Unchecked } from "./unchecked";

/** The kinds that a program renders. A file that belongs to none of them is a plain file. The first to claim it wins. */
const KINDS: readonly SourceKind<SourceFlags>[] = [KUSTOMIZE, HELM, HELMFILE];

export const MARKER_NAMES = KINDS.flatMap(({ markerNames }) => markerNames);

/** By the key that declares each. */
export const DECLARABLE: Readonly<Record<string, DeclarableKind | undefined>> = {
  ...Object.fromEntries(KINDS.map(({ key, declared }) => [key, declared])),
  files: DECLARED_FILES,
  flux: {
    faultsOf: ({ kind, path }, disk) =>
      isFile(disk, path) ? [{ pointer: [kind], path, problem: "is a file, but Flux deploys a folder" }] : [],
  },
  argocd: {},
};

// What is found in a repository without a marker of its own.
export { folderSource as plainFolder } from "./files/folder";
export { unreadTemplate } from "./files/files";
export { readIfKubernetes, readManifestAt, roleOfFile, type FileRole } from "./files/parsed";
export { deploysOthers, generatesDefinitions, pruningOnDeletion } from "./gitops/find/live-definitions";
export { liveSecretFields } from "./gitops/flux/live-secrets";
export { isValuesFile } from "./helm/chart";
export { remoteReleasesAmong, type RemoteRelease } from "./helm/find/remote-releases";
export { applySetParentOf } from "./kubectl/applyset";
export { environmentsOf, isHelmfile } from "./helmfile/state-files";
export { ControlledFinder, type Controlled, type Search } from "./gitops/find/controlled";
export { focusOn, type Focus } from "./gitops/find/focus";
export { definedWithoutBuilding } from "./gitops/find/unbuilt-search";
export { openRepository, type Repository } from "./gitops/repository";

export type SourceFlags = KubectlFlags & HelmFlags & ReleasesFlags & HelmfileFlags;

/** The flags by which a command is given its source. */
export const SOURCE_FLAGS: readonly SourceFlag[] = [...FILES_FLAGS, ...KINDS.flatMap(({ flags }) => flags)];

/** The sources that a command line names. There are none if it gives no input. */
export function sourcesFromFlags(
  positionals: readonly string[],
  flags: SourceFlags,
  contextNamespace: string,
  disk: Files,
): Source[] {
  const paths = [...(flags.filename ?? []), ...positionals];
  const [sources, ...others] = KINDS.map((kind) =>
    kind.fromFlags(flags, flags.namespace ?? contextNamespace, disk),
  ).filter(({ length }) => length > 0);
  const kindFlags = listOf([...KINDS.map(({ usage }) => usage.flag), "--releases"]);
  if (others.length > 0) throw new SourceError(`Give only one of ${kindFlags}.`);
  if (sources && paths.length > 0)
    throw new SourceError(`Files cannot be given together with any of ${kindFlags}. Check them separately.`);
  // kubectl sends the files that it is given, whatever else they are a part of.
  const parts = flags.pasted
    ? NO_PARTS
    : SourceFinder.open([process.cwd(), ...paths.map((path) => resolve(path))], disk);
  const named = sources ?? (paths.length > 0 ? [filesSource(disk, paths, flags.recursive === true, parts)] : []);
  const set = applySetOf(flags.applyset, flags.namespace);
  return set ? named.map((source) => inApplySet(source, set, true)) : named;
}

/** For a command that cannot do without input. */
export function missingInput(): SourceError {
  const choices = KINDS.map(({ usage }) => `${usage.flag} ${usage.argument}`).join(" or ");
  return new SourceError(`No input was given. Name files or folders, - for standard input, ${choices}.`);
}

/** A text that is already in memory, such as an editor's, as the input of a plain file. */
export function inputOfText(path: string, manifest: ManifestFile): Input {
  return { source: fileSource(DISK, path), path, manifest };
}

/** Finds the sources that a file is only a part of. It remembers what it has read from disk. */
export class SourceFinder implements PartsOfSources {
  private constructor(private readonly indexes: ReadonlyMap<string, SourceIndex>) {}

  static open(roots: readonly string[], disk: Files): SourceFinder {
    return new SourceFinder(
      new Map(KINDS.flatMap((kind) => (kind.index ? [[kind.key, kind.index(roots, disk)]] : []))),
    );
  }

  afterChangeOnDisk(change: DiskChange): SourceFinder {
    return new SourceFinder(
      new Map(Array.from(this.indexes, ([kind, index]) => [kind, index.afterChangeOnDisk(change)])),
    );
  }

  /** This reads files, but runs no program and sends no request. */
  isPart(file: string, kind?: string): boolean {
    return kind === undefined ? this.indexHolding(file) !== undefined : (this.indexes.get(kind)?.holds(file) ?? false);
  }

  whyNotAlone(file: string): string | undefined {
    const part = this.indexHolding(file)?.partOf(file);
    return part && `${part.role}; check that with ${listOf(part.folders.map(shownPath).map(part.flagsFor))}`;
  }

  wholesOf(file: string): readonly Unchecked[] {
    const part = this.indexHolding(file)?.partOf(file);
    if (part?.noun === undefined) return [];
    const { noun, folders, flagsFor } = part;
    return folders.map((folder) => ({
      cause: "unread-file",
      of: subjectAt(folder),
      what: `the ${noun} ${shownPath(folder)}`,
      reason: `Its files are not checked one by one. Use ${flagsFor(shownPath(folder))}, or give no input to check the whole repository.`,
    }));
  }

  markerIn(folder: string): string | undefined {
    return Array.from(this.indexes.values(), (index) => index.markerIn(folder)).find((marker) => marker !== undefined);
  }

  claimsAmong(files: readonly string[], isFree: (file: string) => boolean): Claim[] {
    return Array.from(this.indexes, ([kind, index]) => ({ kind, ...index.claimAmong(files, isFree) }));
  }

  async sourcesOf(file: string, search: SourceSearch, among?: readonly string[]): Promise<readonly Source[]> {
    return (await this.indexHolding(file)?.sourcesOf(file, search, among)) ?? [];
  }

  async sourcesAt(folder: string, kind: string, search: SourceSearch): Promise<readonly Source[]> {
    const index = this.indexes.get(kind);
    return (await index?.sourcesOf(index.markerIn(folder) ?? folder, search, [folder])) ?? [];
  }

  private indexHolding(file: string): SourceIndex | undefined {
    return [...this.indexes.values()].find((index) => index.holds(file));
  }
}

/** The file that shows what is about a whole source. It is the source's own where it can be. */
export function homeOf(source: Source, files: readonly string[]): string {
  const own = files.filter((file) => isInside(file, source.path));
  const marker = own.find((file) => samePath(dirname(file), source.path) && MARKER_NAMES.includes(basename(file)));
  return source.definedIn ?? marker ?? own[0] ?? files[0] ?? source.path;
}
