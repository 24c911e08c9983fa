import type { ClusterReader } from "../cluster/reader";
import type { Files } from "../system/files";
import type { DeclarableKind } from "./declaration";
import type { Tools } from "./program";
import type { SkippedFile, Source } from "./source";
import type { Unchecked } from "./unchecked";

/** How the sources of one deployer are found: from the command line, from settings, or from one of their files. */
export interface SourceKind<Flags> {
  /** The key that declares such a source. */
  readonly key: string;
  readonly declared: DeclarableKind;
  /** The names of the files that make a folder such a source. */
  readonly markerNames: readonly string[];
  /** The flag that selects this kind, and a word for its argument. */
  readonly usage: { readonly flag: string; readonly argument: string };
  readonly flags: readonly SourceFlag[];
  /** None if the flags do not ask for this kind. Throws a SourceError if they ask for it wrongly. */
  fromFlags(flags: Flags, namespace: string, disk: Files): Source[];
  /** Absent where such a source is never found by itself. */
  index?(roots: readonly string[], disk: Files): SourceIndex;
}

export interface SourceFlag {
  /** As the help shows it, such as `-k, --kustomize <folder>`. */
  readonly syntax: string;
  readonly description: string;
  readonly repeatable?: boolean;
  /** The heading under which the help lists it. */
  readonly group?: string;
}

/** Knows which files of a repository belong to sources of one kind. It remembers what it has read. */
export interface SourceIndex {
  /** Whether the file is only a part of such a source. This reads files, but runs no program and sends no request. */
  holds(file: string): boolean;
  /** The file that makes a folder such a source, if it is one. */
  markerIn(folder: string): string | undefined;
  /** What a file that it holds is a part of. */
  partOf(file: string): Part;
  /** What this kind takes of a repository's files. Only a folder whose marker `isFree` becomes a source. */
  claimAmong(files: readonly string[], isFree: (file: string) => boolean): Omit<Claim, "kind">;
  /** The sources that a file may be checked through, the likeliest first: those of these folders, or else of any. */
  sourcesOf(file: string, search: SourceSearch, among?: readonly string[]): Promise<readonly Source[]>;
  /** An index that reads anew what the change may bear on, and keeps what it learned from the cluster. */
  afterChangeOnDisk(change: DiskChange): SourceIndex;
}

export interface Part {
  /** The rest of a sentence whose subject is the file, such as "is part of a Helm chart". */
  readonly role: string;
  /** What a message calls each of the folders. Undefined where the file only seems to belong to them. */
  readonly noun: string | undefined;
  readonly folders: readonly string[];
  /** The flags that check one of the folders, given its path as it is shown. */
  readonly flagsFor: (folder: string) => string;
}

/** The overlays or charts of a repository that nothing else deploys. */
export interface Claim {
  readonly kind: string;
  /** What a message calls such a folder. */
  readonly noun: string;
  /** A sentence that says why its sources are checked. */
  readonly why: string;
  /** Set where only its files suggest that such a folder is deployed to this cluster. */
  readonly isPresumed?: true;
  readonly folders: readonly string[];
  /** Set where finding a folder's sources takes requests. It gives a source that reads every file that one of them may. */
  readonly widestAt?: (folder: string) => Source;
  /** Whether the file lies where this kind decides about it, so that it is no plain manifest. */
  covers(file: string): boolean;
  /** The files that it covers and that are not deployed. */
  readonly unused: () => readonly SkippedFile[];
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

/** A source of the repository, with how it came to be one. */
export interface FoundSource {
  /** `files`, `kustomize`, `helm`, `helmfile`, `flux`, `flux-helm` or `argocd`. */
  readonly kind: string;
  readonly name: string;
  readonly source: Source;
  /** A sentence that says why it is checked. */
  readonly why: string;
  /** Set where only its files suggest that it is deployed to this cluster. */
  readonly isPresumed?: boolean;
}

/** Something in the repository that is deployed, but cannot be checked from here. */
export interface LeftOut extends Unchecked {
  /** Its files and folders. Taken as plain files or as an overlay, they would give false findings. */
  readonly paths: readonly string[];
  /** For definitions that this cluster does not run: their files. */
  readonly definedIn?: readonly string[];
  /** The files of other sources that define it. */
  readonly changesWith?: readonly string[];
  /** Set where it may bear on any file. */
  readonly concernsAll?: true;
  /** Set where it is not deployed to this cluster, as in "is for another cluster". It is then only skipped, unless a change touches it. */
  readonly whyElsewhere?: string;
}
