import { resolve } from "node:path";
import { stringAt } from "../../base/json";
import { quoted } from "../../base/wording";
import type { Files } from "../../system/files";
import { displayPath, isInside } from "../../system/paths";
import { SourceError } from "../source";
import { lastKey, leafPointers } from "../trace/site";
import type { Kustomization } from "./kustomization";

const KEYS_OF_PATHS =
  /^(resources|bases|components|crds|files|envs?|path|configurations|transformers|generators|validators|patchesStrategicMerge)$/;

/** A controller lets a kustomization load any file of the repository, and no other. A report could quote that file. */
export function requireInside(disk: Files, root: string, layers: readonly Kustomization[]): void {
  const realRoot = disk.realPath(root);
  for (const layer of layers) {
    const outside = loadedBy(layer).find((path) => disk.stat(path) && !isInside(disk.realPath(path), realRoot));
    if (outside !== undefined)
      throw new SourceError(
        `${displayPath(layer.file.path, root)} loads ${quoted(displayPath(outside, layer.folder))}, which is outside the repository. Move it into the repository.`,
      );
  }
}

function loadedBy({ folder, region, children, resources, patches, configurations }: Kustomization): string[] {
  const written = [...(region ? [region] : []), ...configurations].flatMap(({ root }) =>
    leafPointers(root)
      .filter(
        (pointer) =>
          KEYS_OF_PATHS.test(lastKey(pointer)) &&
          !pointer.some((key) => /[lL]abels|nnotations|pairs|fieldSpecs/.test(String(key))),
      )
      .flatMap((pointer) => stringAt(root.value, ...pointer) ?? []),
  );
  return [
    ...children,
    ...resources,
    ...patches,
    ...written.map((text) => resolve(folder, text.slice(text.indexOf("=") + 1))),
  ];
}
