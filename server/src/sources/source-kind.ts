import type { JsonObject } from "../base/json";
import type { ClusterReader } from "../cluster/reader";
import type { Files } from "../system/files";
import type { Source, Tools, Unchecked } from "./source";

/** How the sources of one deployer are found: from the command line, from settings, or from one of their files. */
export interface SourceKind<Flags> {
  /** The flag that selects this kind, and a word for its argument. */
  readonly usage: { readonly flag: string; readonly argument: string };
  readonly flags: readonly SourceFlag[];
  /** None if the flags do not ask for this kind. Throws a SourceError if they ask for it wrongly. */
  fromFlags(flags: Flags, namespace: string, disk: Files): Source[];
  index(roots: readonly string[], disk: Files): SourceIndex;
}

export interface SourceFlag {
  /** As the help shows it, such as `-k, --kustomize <folder>`. */
  readonly syntax: string;
  readonly description: string;
  readonly repeatable?: boolean;
  /** The heading under which the help lists it. */
  readonly group?: string;
  /** A short form that it takes from another flag, once its kind is selected. */
  readonly short?: string;
  /** Set where the name means something else until its kind is selected. */
  readonly onlyWithKind?: boolean;
}

/** Knows which files of a repository belong to sources of one kind. It remembers what it has read. */
export interface SourceIndex {
  /** Whether the file is only a part of such a source. This reads files, but runs no program and sends no request. */
  holds(file: string): boolean;
  /** The file that makes a folder such a source, if it is one. */
  markerIn(folder: string): string | undefined;
  /** Why a file that it holds is not checked alone, and what to check instead. See `SkippedFile.because`. */
  whyNotAlone(file: string, cwd: string): string;
  /** The overlays or charts that go unchecked where a file that it holds is skipped. */
  wholesOf(file: string, cwd: string): Unchecked[];
  /** The source that an entry of the `sources` setting states, if it is of this kind and uses the file. */
  fromSetting(entry: JsonObject, root: string, file: string, namespace: string): Source | undefined;
  /** The sources that a file which it holds may be checked through, the likeliest first. */
  sourcesOf(file: string, stated: readonly Source[], search: SourceSearch): Promise<readonly Source[]>;
  /** An index that reads anew what the change may bear on, and keeps what it learned from the cluster. */
  afterChangeOnDisk(change: DiskChange): SourceIndex;
}

/** Files or folders that were saved, created or deleted. */
export interface DiskChange {
  readonly paths: readonly string[];
  /** Whether to look for other changes too. Editors do not report all of them, and some report only their own saves. */
  readonly mayBeMore: boolean;
}

/** What a search for a file's sources may use. */
export interface SourceSearch {
  /** The namespace of objects that name none. */
  readonly namespace: string;
  readonly tools: Tools;
  readonly isSnapshot: boolean;
  /** Throws a ClusterError that says why, if there is no cluster to ask. */
  requireCluster(): ClusterReader;
}
