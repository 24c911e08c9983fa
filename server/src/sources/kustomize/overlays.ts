import { basename, dirname } from "node:path";
import { filesBelow } from "../disk";
import { chartOf } from "../helm/chart";
import {
  ancestorsOf,
  filesOf,
  isComponent,
  KUSTOMIZATION_NAMES,
  layersOf,
  readKustomization,
  type Kustomization,
} from "./kustomization";

/** The kustomization or chart of which a file is only a part. */
export type Membership =
  { readonly kind: "kustomize"; readonly folder: string } | { readonly kind: "helm"; readonly chart: string };

/** Tells which files belong to overlays and charts. It only reads, and runs no program; make a new one after a change. */
export class Project {
  private readonly kustomizations = new Map<string, Kustomization | undefined>();
  private overlays: ReadonlyMap<string, ReadonlySet<string>> | undefined;

  constructor(private readonly roots: readonly string[]) {}

  membershipOf(file: string): Membership | undefined {
    // kustomize reads files only from a kustomization's own folder and below.
    const folder = ancestorsOf(file).find((ancestor) => {
      const kustomization = this.read(ancestor);
      return kustomization !== undefined && filesOf([kustomization]).includes(file);
    });
    if (folder !== undefined) return { kind: "kustomize", folder };
    const chart = chartOf(file);
    return chart === undefined ? undefined : { kind: "helm", chart };
  }

  /** The overlays that use a file: the kustomizations that lead to it and that no other includes. */
  overlaysUsing(file: string): string[] {
    this.overlays ??= this.findOverlays();
    const found = Array.from(this.overlays).flatMap(([folder, files]) => (files.has(file) ? [folder] : []));
    const nearest = this.membershipOf(file);
    return found.length === 0 && nearest?.kind === "kustomize" ? [nearest.folder] : found;
  }

  filesOfOverlay(folder: string): string[] {
    return filesOf(layersOf(folder, this.read));
  }

  private readonly read = (folder: string): Kustomization | undefined => {
    if (!this.kustomizations.has(folder)) this.kustomizations.set(folder, readKustomization(folder));
    return this.kustomizations.get(folder);
  };

  private findOverlays(): Map<string, Set<string>> {
    const all = this.roots
      .flatMap((root) => filesBelow(root, "search"))
      .filter((file) => KUSTOMIZATION_NAMES.includes(basename(file)))
      .flatMap((file) => this.read(dirname(file)) ?? []);
    const included = new Set(all.flatMap(({ children }) => children));
    const tops = all.filter((kustomization) => !included.has(kustomization.folder) && !isComponent(kustomization));
    return new Map(tops.map(({ folder }) => [folder, new Set(this.filesOfOverlay(folder))]));
  }
}
