import { resolve } from "node:path";
import type { SourceKind } from "../source-kind";
import { overlaySource } from "./overlay";
import { OverlayIndex } from "./overlay-index";

export interface KustomizeFlags {
  readonly kustomize?: string;
}

export const KUSTOMIZE: SourceKind<KustomizeFlags> = {
  usage: { flag: "-k", argument: "FOLDER" },
  flags: [{ syntax: "-k, --kustomize <folder>", description: "build this overlay" }],
  fromFlags: ({ kustomize }) => (kustomize === undefined ? undefined : overlaySource(resolve(kustomize))),
  index: (roots) => new OverlayIndex(roots),
};
