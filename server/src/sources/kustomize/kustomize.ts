import { resolve } from "node:path";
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
    faultsOf: ({ kind, path }, disk) =>
      kustomizationFile(disk, path) === undefined
        ? [{ pointer: [kind], path, problem: "contains no kustomization.yaml" }]
        : [],
    sourceOf: ({ path }, _namespace, disk) => overlaySource(disk, path),
  },
  usage: { flag: "-k", argument: "FOLDER" },
  flags: [{ syntax: "-k, --kustomize <folder>", description: "build this overlay; may be repeated", repeatable: true }],
  fromFlags: ({ kustomize = [] }, _namespace, disk) =>
    [...new Set(kustomize.map((folder) => resolve(folder)))].map((folder) => overlaySource(disk, folder)),
  index: (roots, disk) => new OverlayIndex(disk, roots),
};
