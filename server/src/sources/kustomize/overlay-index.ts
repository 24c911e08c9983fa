import { resolve } from "node:path";
import { textAt, type JsonObject } from "../../fields/json";
import { listOf, shellWords } from "../../fields/wording";
import { ancestorsOf, displayPath, filesBelow } from "../disk";
import { includesPath, pathKey } from "../paths";
import type { Source, Unchecked } from "../source";
import type { SourceIndex } from "../source-kind";
import {
  filesOf,
  kustomizationFile,
  kustomizationsAmong,
  layersOf,
  overlaysAmong,
  readKustomization,
  type Kustomization,
} from "./kustomization";
import { overlaySource } from "./overlay";

/** Tells which overlays use a file, by reading the kustomizations. It runs no program. */
export class OverlayIndex implements SourceIndex {
  private readonly kustomizations = new Map<string, Kustomization | undefined>();
  /** The `pathKey` of each file of each overlay. Finding them walks the whole repository, so it waits until needed. */
  private overlays: ReadonlyMap<string, ReadonlySet<string>> | undefined;

  constructor(private readonly roots: readonly string[]) {}

  holds(file: string): boolean {
    return this.nearestUsing(file) !== undefined;
  }

  markerIn(folder: string): string | undefined {
    return kustomizationFile(folder);
  }

  whyNotAlone(file: string, cwd: string): string {
    const flags = this.overlaysUsing(file).map((folder) => shellWords(["-k", displayPath(folder, cwd)]));
    return `is part of a Kustomize overlay; check that with ${listOf(flags)}`;
  }

  wholesOf(file: string, cwd: string): Unchecked[] {
    return this.overlaysUsing(file).map((folder) => ({
      what: `the overlay ${displayPath(folder, cwd)}`,
      reason: `Its files are not checked one by one. Use ${shellWords(["-k", displayPath(folder, cwd)])}, or give no input to check the whole repository.`,
    }));
  }

  fromSetting(entry: JsonObject, root: string, file: string): Source | undefined {
    const path = textAt(entry, "kustomize");
    if (path === undefined) return undefined;
    const folder = resolve(root, path);
    return includesPath(this.filesOfOverlay(folder), file) ? overlaySource(folder) : undefined;
  }

  sourcesOf(file: string, stated: readonly Source[]): Promise<readonly Source[]> {
    const found = this.overlaysUsing(file).map(overlaySource);
    return Promise.resolve([...stated, ...found.filter(({ id }) => !stated.some((source) => source.id === id))]);
  }

  afterChangeOnDisk(): SourceIndex {
    return new OverlayIndex(this.roots);
  }

  /** kustomize reads files only from a kustomization's own folder and below, so only the file's ancestors can name it. */
  private nearestUsing(file: string): string | undefined {
    return ancestorsOf(file).find((ancestor) => {
      const kustomization = this.read(ancestor);
      return kustomization !== undefined && includesPath(filesOf([kustomization]), file);
    });
  }

  /** The kustomizations that lead to a file and that no other includes. */
  overlaysUsing(file: string): string[] {
    this.overlays ??= this.findOverlays();
    const key = pathKey(file);
    const found = Array.from(this.overlays).flatMap(([folder, files]) => (files.has(key) ? [folder] : []));
    const nearest = this.nearestUsing(file);
    return found.length === 0 && nearest !== undefined ? [nearest] : found;
  }

  private filesOfOverlay(folder: string): string[] {
    return filesOf(layersOf(folder, this.read));
  }

  private readonly read = (folder: string): Kustomization | undefined => {
    if (!this.kustomizations.has(folder)) this.kustomizations.set(folder, readKustomization(folder));
    return this.kustomizations.get(folder);
  };

  private findOverlays(): Map<string, Set<string>> {
    const files = this.roots.flatMap((root) => filesBelow(root, "search"));
    const tops = overlaysAmong(kustomizationsAmong(files, this.read));
    return new Map(
      tops.map(({ folder }) => [folder, new Set(this.filesOfOverlay(folder).map((file) => pathKey(file)))]),
    );
  }
}
