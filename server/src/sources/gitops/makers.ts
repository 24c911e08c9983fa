import { nameOf } from "../../fields/identity";
import { isFile, type Files } from "../../system/files";
import { includesPath, isInside } from "../../system/paths";
import { filesOf, isComponent, type Kustomization } from "../kustomize/kustomization";
import { isInBase, patchesFor } from "../kustomize/patches";
import type { OverlayRendering } from "../kustomize/rendering";
import { ROLES } from "../kustomize/sites";
import { settingIn } from "../trace/site";
import type { Maker } from "./definition";

/** `outerFiles` are those of the definition that the layers are built for. */
export function makerOfLayers(disk: Files, rendering: OverlayRendering, outerFiles: readonly string[]): Maker {
  const { recipe, manifest } = rendering;
  const { layers } = recipe;
  const exists = (path: string): boolean => isFile(disk, path);
  const leadsTo = (layer: Kustomization, file: string): boolean =>
    layer === layers[0] || isComponent(layer) || isInside(file, layer.folder) || includesPath(layer.named, file);
  return {
    manifest,
    place: recipe.place,
    sites: () => rendering.sites,
    isInObject: ({ role }) => role === ROLES.base,
    filesAround: (file) => {
      if (file === undefined) return [...filesOf(layers).filter(exists), ...outerFiles];
      const around = layers.flatMap((layer) => [...(leadsTo(layer, file) ? [layer.file.path] : []), ...layer.patches]);
      return [file, ...around.filter(exists), ...outerFiles];
    },
    render: (changed) => recipe.render(changed),
    setting: (document, object, pointer) => [
      ...(isInBase(recipe, document.file.path) ? [] : [settingIn(document, object, pointer)]),
      ...patchesFor(recipe, { object, pointer, writtenName: nameOf(document.root.value) }),
    ],
  };
}
