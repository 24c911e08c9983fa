import { dirname } from "node:path";
import { distinctBy, groupBy } from "../base/groups";
import { cached, once } from "../base/memo";
import type { Controlled, SourceFinder } from "../sources/registry";
import type { Source } from "../sources/source";
import { hasManifestExtension } from "../sources/source-file";
import type { LeftOut } from "../sources/source-kind";
import { coveredBy, PathMap } from "../system/paths";

/** What a survey is made from. */
export interface Surveyed {
  /** Those that are neither ignored nor excluded. */
  readonly files: readonly string[];
  /** What Flux and Argo CD deploy, for each repository and context. */
  readonly searches: readonly Controlled[];
  /** The files and folders of every declaration, whichever context it is for. */
  readonly declaredPaths: () => readonly string[];
  /** The roots of controllers that are declared for other contexts. */
  readonly rootsElsewhere: readonly string[];
  readonly hasSeveralContexts: boolean;
  readonly finder: SourceFinder;
  readonly folderSource: (folder: string, candidates: readonly string[]) => Source;
}

/** Which source each file of the repository goes to: a controller's, a declared one, an overlay or chart, or its folder. */
export class Survey {
  private readonly folderSources = new PathMap<Source>();

  constructor(readonly of: Surveyed) {}

  /** What one context does not run is no gap where another does, or where it is declared for another. */
  readonly leftOut = once((): LeftOut[] => {
    const { searches, rootsElsewhere, hasSeveralContexts } = this.of;
    const isElsewhere = coveredBy([...rootsElsewhere, ...(hasSeveralContexts ? this.controlledFiles() : [])]);
    const all = searches.flatMap(({ leftOut }) => leftOut);
    return distinctBy(all, ({ what }) => what).filter(({ definedIn }) => !definedIn?.some(isElsewhere));
  });

  /** The overlays and charts that are deployed by themselves, by kind. */
  readonly claims = once(() => this.of.finder.claimsAmong(this.of.files, this.isFree()));

  /** The files that could be manifests, by folder. */
  readonly folders = once(
    () => new PathMap(groupBy(this.of.files.filter(hasManifestExtension), (file) => dirname(file))),
  );

  /** Whether neither a controller nor a declaration has taken the file. */
  readonly isFree = once((): ((file: string) => boolean) => {
    const { searches, declaredPaths } = this.of;
    const isTaken = coveredBy([
      ...declaredPaths(),
      ...this.controlledFiles(),
      ...searches.flatMap(({ leftOut }) => leftOut).flatMap(({ paths }) => paths),
    ]);
    const isAppliedByHand = coveredBy(searches.flatMap(({ appliedByHand }) => appliedByHand));
    return (file) => !isTaken(file) || isAppliedByHand(file);
  });

  /** The files of a folder that nothing has taken. */
  looseIn(folder: string): string[] {
    const isLoose = (file: string): boolean =>
      this.isFree()(file) && !this.claims().some((claim) => claim.covers(file));
    return this.folders().get(folder)?.filter(isLoose) ?? [];
  }

  sourceOfFolder(folder: string): Source {
    return cached(this.folderSources, folder, () => this.of.folderSource(folder, this.looseIn(folder)));
  }

  private controlledFiles(): string[] {
    return this.of.searches.flatMap(({ filesBySource }) => [...filesBySource.values()].flat());
  }
}
