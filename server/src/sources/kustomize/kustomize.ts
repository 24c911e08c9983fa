import { resolve } from "node:path";
import type { SourceKind } from "../source-kind";
import { overlaySource } from "./overlay";
import { OverlayIndex } from "./overlay-index";

export interface KustomizeFlags {
  readonly kustomize?: readonly string[];
}

export const KUSTOMIZE: SourceKind<KustomizeFlags> = {
  usage: { flag: "-k", argument: "FOLDER" },
  flags: [{ syntax: "-k, --kustomize <folder>", description: "build this overlay; may be repeated", repeatable: true }],
  fromFlags: ({ kustomize = [] }, _namespace, disk) =>
    [...new Set(kustomize.map((folder) => resolve(folder)))].map((folder) => overlaySource(disk, folder)),
  index: (roots, disk) => new OverlayIndex(disk, roots),
};
