import { resolve } from "node:path";
import { inPipeline, PIPELINE_KEYS, pipelineFaults } from "../kubectl/pipeline";
import type { SourceKind } from "../source-kind";
import { KUSTOMIZATION_NAMES, kustomizationFile } from "./kustomization";
import { overlaySource } from "./overlay";
import { OverlayIndex } from "./overlay-index";

export interface KustomizeFlags {
  readonly kustomize?: readonly string[];
}

export const KUSTOMIZE: SourceKind<KustomizeFlags> = {
  key: "kustomize",
  markerNames: KUSTOMIZATION_NAMES,
  declared: {
    keys: PIPELINE_KEYS,
    faultsOf: (declaration, disk) =>
      kustomizationFile(disk, declaration.path) === undefined
        ? [{ pointer: [declaration.kind], path: declaration.path, problem: "contains no kustomization.yaml" }]
        : pipelineFaults(declaration),
    sourceOf: (declaration, _namespace, disk) => inPipeline(overlaySource(disk, declaration.path), declaration),
    inherit: inPipeline,
  },
  usage: { flag: "-k", argument: "FOLDER" },
  flags: [{ syntax: "-k, --kustomize <folder>", description: "build this overlay; may be repeated", repeatable: true }],
  fromFlags: ({ kustomize = [] }, _namespace, disk) =>
    [...new Set(kustomize.map((folder) => resolve(folder)))].map((folder) => overlaySource(disk, folder)),
  index: (roots, disk) => new OverlayIndex(disk, roots),
};
