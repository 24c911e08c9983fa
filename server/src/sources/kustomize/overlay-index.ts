import { basename, dirname } from "node:path";
import { cached, once } from "../../base/memo";
import { shellWords } from "../../base/wording";
import { filesBelow, type Files } from "../../system/files";
import { ancestorsOf, coveredBy, keySetOf, pathKey, PathMap } from "../../system/paths";
import type { Source } from "../source";
import { hasManifestExtension } from "../source-file";
import type { Claim, DiskChange, Part, SourceIndex, SourceSearch } from "../source-kind";
import {
  filesOf,
  KUSTOMIZATION_NAMES,
  kustomizationFile,
  layersOf,
  overlaysAmong,
  readKustomization,
  type Kustomization,
} from "./kustomization";
import { overlaySource } from "./overlay";

/** A kustomization, with the `pathKey` of some paths. */
interface Indexed {
  readonly kustomization: Kustomization;
  readonly files: ReadonlySet<string>;
  /** Those at which any change may change its files. The folders are among them, since one may be deleted. */
  readonly deciding: ReadonlySet<string>;
}

/** Tells which overlays use a file, by reading the saved kustomizations. It runs no program. */
export class OverlayIndex implements SourceIndex {
  private readonly kustomizations = new Map<string, Indexed | undefined>();
  /** The `pathKey` of each file of an overlay. */
  private readonly keys = new Map<string, ReadonlySet<string>>();
  /** Finding them walks the whole repository, so it waits until needed. */
  private readonly overlays = once(() => {
    const files = this.roots.flatMap((root) => filesBelow(this.disk, root, "search"));
    return overlaysAmong(this.kustomizationsAmong(files)).map(({ folder }) => folder);
  });

  constructor(
    private readonly disk: Files,
    private readonly roots: readonly string[],
  ) {}

  holds(file: string): boolean {
    return this.nearestUsing(file) !== undefined;
  }

  markerIn(folder: string): string | undefined {
    return kustomizationFile(this.disk, folder);
  }

  partOf(file: string): Part {
    const flagsFor = (folder: string): string => shellWords(["-k", folder]);
    return { role: "is part of a Kustomize overlay", noun: "overlay", folders: this.overlaysUsing(file), flagsFor };
  }

  claimAmong(files: readonly string[], isFree: (file: string) => boolean): Omit<Claim, "kind"> {
    const markers = files.filter((file) => KUSTOMIZATION_NAMES.includes(basename(file)));
    const kustomizations = this.kustomizationsAmong(markers.filter(isFree));
    const isListed = coveredBy(kustomizations.flatMap(({ folder }) => this.filesOfOverlay(folder)));
    const folders = new PathMap(markers.map((file) => [dirname(file), true] as const));
    // A file that its folder's kustomization does not list is switched off, or a patch that is not in use.
    const isUnlisted = (file: string): boolean => folders.has(dirname(file)) && !isListed(file);
    const because = "is not listed by the kustomization in its folder";
    return {
      noun: "overlay",
      why: "No other kustomization includes it.",
      isPresumed: true,
      folders: overlaysAmong(kustomizations).map(({ folder }) => folder),
      covers: (file) => folders.has(dirname(file)) || isListed(file),
      unused: once(() =>
        files
          .filter((file) => hasManifestExtension(file) && isUnlisted(file))
          .map((path) => ({ path, because, isSwitchedOff: true })),
      ),
    };
  }

  sourcesOf(file: string, _search: SourceSearch, among?: readonly string[]): Promise<readonly Source[]> {
    const uses = (folder: string): boolean =>
      this.indexed(folder) !== undefined && this.keysOf(folder).has(pathKey(file));
    const folders = among?.filter(uses) ?? this.overlaysUsing(file);
    return Promise.resolve(folders.map((folder) => overlaySource(this.disk, folder)));
  }

  afterChangeOnDisk({ paths, mayBeMore }: DiskChange): OverlayIndex {
    return mayBeMore || paths.some((path) => this.isOutdatedBy(path)) ? new OverlayIndex(this.disk, this.roots) : this;
  }

  /** A new text in a resource or patch leaves every overlay with the files that it had. */
  private isOutdatedBy(path: string): boolean {
    const [key, stats] = [pathKey(path), this.disk.stat(path)];
    if (KUSTOMIZATION_NAMES.includes(basename(path)) || stats?.kind === "folder") return true;
    return [...this.kustomizations.values()].some((one) => one?.deciding.has(key) || (!stats && one?.files.has(key)));
  }

  /** kustomize reads files only from a kustomization's own folder and below, so only the file's ancestors can name it. */
  private nearestUsing(file: string): string | undefined {
    const key = pathKey(file);
    return ancestorsOf(file).find((ancestor) => this.indexed(ancestor)?.files.has(key));
  }

  /** The kustomizations that lead to a file and that no other includes. */
  overlaysUsing(file: string): string[] {
    const found = this.overlays().filter((folder) => this.keysOf(folder).has(pathKey(file)));
    const nearest = this.nearestUsing(file);
    return found.length === 0 && nearest !== undefined ? [nearest] : found;
  }

  private kustomizationsAmong(files: readonly string[]): Kustomization[] {
    const markers = files.filter((file) => KUSTOMIZATION_NAMES.includes(basename(file)));
    return markers.flatMap((file) => this.read(dirname(file)) ?? []);
  }

  private filesOfOverlay(folder: string): string[] {
    return filesOf(layersOf(this.disk, folder, this.read));
  }

  private readonly read = (folder: string): Kustomization | undefined => this.indexed(folder)?.kustomization;

  private indexed(folder: string): Indexed | undefined {
    if (!this.kustomizations.has(folder))
      this.kustomizations.set(folder, indexOf(readKustomization(this.disk.saved ?? this.disk, folder)));
    return this.kustomizations.get(folder);
  }

  private keysOf(folder: string): ReadonlySet<string> {
    return cached(this.keys, folder, () => keySetOf(this.filesOfOverlay(folder)));
  }
}

function indexOf(kustomization: Kustomization | undefined): Indexed | undefined {
  if (!kustomization) return undefined;
  const files = filesOf([kustomization]);
  const folders = new Set(files.flatMap(ancestorsOf));
  return { kustomization, files: keySetOf(files), deciding: keySetOf([...kustomization.deciding, ...folders]) };
}
