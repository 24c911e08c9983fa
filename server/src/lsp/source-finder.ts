import { resolve } from "node:path";
import { displayPath } from "../check/report";
import { chartOf, isChart, isValuesFile } from "../sources/helm/chart";
import { findReleases } from "../sources/helm/installed-releases";
import { kustomizationFile } from "../sources/kustomize/kustomization";
import { Project } from "../sources/kustomize/overlays";
import { SourceError, type Release, type Source, type Tools } from "../sources/source";
import type { ClusterConnection } from "./link";
import type { Settings } from "./messages";

export function labelOf(source: Source, root: string): string {
  if (source.kind === "kustomize") return displayPath(source.folder, root);
  const values = source.values.map((file) => displayPath(file, source.chart)).join(", ");
  return `${source.release} in ${source.namespace}${values === "" ? "" : ` with ${values}`}`;
}

/** Finds the overlays and releases that a file is part of. It remembers what it saw, so make a new one after a change. */
export class SourceFinder {
  private readonly project: Project;

  constructor(
    private readonly roots: readonly string[],
    private readonly settings: Settings,
    readonly tools: Tools,
    /** Kept across changes on disk, since looking for releases takes requests and renders. */
    private readonly releases: Map<string, Promise<Release[]>>,
  ) {
    this.project = new Project(roots);
  }

  /** Reads files, but runs no program and sends no request. */
  isPart(file: string): boolean {
    return this.project.membershipOf(file) !== undefined || this.stated(file, "").length > 0;
  }

  /** What the settings state comes first, and for a chart it stands alone. */
  async sourcesOf(file: string, link: ClusterConnection): Promise<Source[]> {
    const namespace = this.settings.namespace ?? link.reader.origin.namespace;
    const stated = this.stated(file, namespace);
    const membership = this.project.membershipOf(file);
    if (membership?.kind === "kustomize") {
      const found = this.project
        .overlaysUsing(file)
        .filter((folder) => !stated.some((source) => source.kind === "kustomize" && source.folder === folder));
      return [...stated, ...found.map((folder): Source => ({ kind: "kustomize", folder }))];
    }
    if (!membership || stated.length > 0) return stated;
    const { chart } = membership;
    if (link.destination.kind === "snapshot")
      throw new SourceError(
        "A snapshot does not say which release this chart is. State it in the fieldwise.sources setting.",
      );
    const search = this.releases.get(chart) ?? findReleases(link.requireLive(), chart, namespace, this.tools);
    this.releases.set(chart, search);
    const found = await search.catch((error: unknown) => {
      this.releases.delete(chart);
      throw error;
    });
    if (found.length === 0) {
      this.releases.delete(chart);
      throw new SourceError(
        `No release of this chart was found in context "${link.reader.origin.context}". State one in the fieldwise.sources setting, or choose another context.`,
      );
    }
    const usingFile = found.filter(({ values }) => values.includes(file));
    return usingFile.length > 0 ? usingFile : found;
  }

  private stated(file: string, defaultNamespace: string): Source[] {
    return this.settings.sources.flatMap(({ kustomize, helm, release, namespace = defaultNamespace, values = [] }) =>
      this.roots.flatMap((root): Source[] => {
        if (kustomize !== undefined) {
          const folder = resolve(root, kustomize);
          return kustomizationFile(folder) !== undefined && this.project.filesOfOverlay(folder).includes(file)
            ? [{ kind: "kustomize", folder }]
            : [];
        }
        if (helm === undefined || release === undefined) return [];
        const source: Release = {
          kind: "helm",
          chart: resolve(root, helm),
          release,
          namespace,
          values: values.map((path) => resolve(root, path)),
        };
        const isOfChart = chartOf(file) === source.chart && (!isValuesFile(file) || file.endsWith("values.yaml"));
        return isChart(source.chart) && (isOfChart || source.values.includes(file)) ? [source] : [];
      }),
    );
  }
}
