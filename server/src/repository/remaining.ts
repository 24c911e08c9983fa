// The overlays, releases and plain files that no controller deploys and `.fieldwise.yaml` does not state.
import { basename, dirname, join } from "node:path";
import { causeOf } from "../base/errors";
import { ClusterError } from "../cluster/failure";
import { readIfKubernetes } from "../manifest/manifest-file";
import { filesSource, NO_PARTS } from "../sources/files/files";
import type { FoundSource, LeftOut } from "../sources/found";
import { isLibrary, topChartOf } from "../sources/helm/chart";
import {
  filesOf,
  kustomizationFile,
  kustomizationsAmong,
  layersOf,
  overlaysAmong,
} from "../sources/kustomize/kustomization";
import { overlaySource } from "../sources/kustomize/overlay";
import type { SourceFinder } from "../sources/registry";
import { distinctDeploys, SourceError, type SkippedFile } from "../sources/source";
import { readSourceFile } from "../sources/source-file";
import type { SourceSearch } from "../sources/source-kind";
import { DISK } from "../system/files";
import { coveredBy, displayPath, pathKey } from "../system/paths";

export interface Remaining {
  readonly sources: readonly FoundSource[];
  readonly leftOut: readonly LeftOut[];
  readonly skipped: readonly SkippedFile[];
}

/** `files` are those of the repository that nothing has claimed. */
export async function findRemaining(
  root: string,
  files: readonly string[],
  finder: SourceFinder,
  search: SourceSearch,
): Promise<Remaining> {
  const charts = [
    ...new Set(files.filter((file) => basename(file) === "Chart.yaml").map((file) => topChartOf(DISK, dirname(file)))),
  ];
  const isInChart = coveredBy(charts);
  const kustomizations = kustomizationsAmong(DISK, files);
  const inOverlays = new Set(
    kustomizations.flatMap(({ folder }) => filesOf(layersOf(DISK, folder))).map((file) => pathKey(file)),
  );

  const manifests = files.filter(
    (file) => /\.(ya?ml|json)$/i.test(file) && !inOverlays.has(pathKey(file)) && !isInChart(file) && isManifest(file),
  );
  // A file that its folder's kustomization does not list is switched off, or a patch that is not in use.
  const isStray = (file: string): boolean => kustomizationFile(DISK, dirname(file)) !== undefined;
  const plain = manifests.filter((file) => !isStray(file));
  const releases = await Promise.all(charts.map((chart) => releasesOf(chart, root, finder, search)));
  return {
    sources: [
      ...overlaysAmong(kustomizations).map(({ folder }) => ({
        kind: "kustomize",
        name: displayPath(folder, root),
        source: overlaySource(DISK, folder),
        why: "No other kustomization includes it.",
      })),
      ...releases.flatMap(({ sources }) => sources),
      ...[...new Set(plain.map(dirname))].map((folder) =>
        plainFiles(
          folder,
          plain.filter((file) => dirname(file) === folder),
          root,
        ),
      ),
    ],
    leftOut: releases.flatMap(({ leftOut }) => leftOut),
    skipped: manifests
      .filter(isStray)
      .map((path) => ({ path, because: "is not listed by the kustomization in its folder" })),
  };
}

function isManifest(file: string): boolean {
  return readIfKubernetes(readSourceFile(DISK, file).text).role === "manifest";
}

function plainFiles(folder: string, files: readonly string[], root: string): FoundSource {
  const source = {
    ...filesSource(DISK, files, false, NO_PARTS),
    path: folder,
    label: (cwd: string) => displayPath(folder, cwd),
  };
  return {
    kind: "files",
    name: displayPath(folder, root),
    source,
    why: "It contains manifests that belong to no other source.",
  };
}

async function releasesOf(
  chart: string,
  root: string,
  finder: SourceFinder,
  search: SourceSearch,
): Promise<Pick<Remaining, "sources" | "leftOut">> {
  if (isLibrary(DISK, chart)) return { sources: [], leftOut: [] };
  try {
    const found = await finder.sourcesOf(join(chart, "Chart.yaml"), search);
    const why = "The cluster has this release of the chart.";
    return {
      sources: distinctDeploys(found).map((source) => ({ kind: "helm", name: source.label(root), source, why })),
      leftOut: [],
    };
  } catch (error) {
    if (!(error instanceof SourceError || error instanceof ClusterError)) throw error;
    return {
      sources: [],
      leftOut: [{ what: `the chart ${displayPath(chart, root)}`, reason: causeOf(error), paths: [chart] }],
    };
  }
}
