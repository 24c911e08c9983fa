import { objectAt, stringifyJson } from "../../base/json";
import { readManifest } from "../../manifest/manifest-file";
import type { Files } from "../../system/files";
import { displayPath, pathKey } from "../../system/paths";
import { KUBECTL_RULES } from "../kubectl/rules";
import { filesToCopy, SourceError, type Tools } from "../program";
import { buildOf, inputOfRendering, type Source } from "../source";
import { inputsOf, NO_CHANGES } from "../source-file";
import { filesOf, inputsOfLayers, layersOf, remoteIn } from "./kustomization";
import { buildInCopy, runKustomize } from "./program";
import { placeOfLayers, withOriginAnnotations, type Recipe } from "./recipe";
import { OverlayRendering } from "./rendering";

/** A Kustomize overlay, as `kubectl apply -k` deploys it. */
export function overlaySource(disk: Files, folder: string): Source {
  const id = `kustomize ${pathKey(folder)}`;
  const source: Source = {
    id,
    deployId: id,
    noun: "overlay",
    path: folder,
    deployer: KUBECTL_RULES,
    writePolicy: { kind: "allowed" },
    label: (cwd) => displayPath(folder, cwd),
    files: () => inputsOf(disk, (files) => inputsOfLayers(files, layersOf(files, folder))),
    build: async (_cluster, tools) =>
      buildOf(source, inputOfRendering(source, await renderOverlay(disk, folder, tools))),
  };
  return source;
}

export async function renderOverlay(disk: Files, folder: string, tools: Tools): Promise<OverlayRendering> {
  const layers = layersOf(disk, folder);
  const [top] = layers;
  if (!top) throw new SourceError(`${folder} contains no kustomization.yaml. Name the folder of an overlay.`);
  const { file, region } = top;
  const annotated = new Map([[file.path, stringifyJson(withOriginAnnotations(objectAt(region?.root.value)))]]);
  const recipe: Recipe = {
    folder,
    layers,
    place: placeOfLayers(folder, layers),
    outerSites: () => [],
    async render(changed, withOrigins) {
      const contents = filesToCopy(disk, filesOf(layers), withOrigins ? annotated : changed);
      const remote = layers.flatMap(remoteIn);
      return readManifest(await buildInCopy(disk, { folder, contents, flags: [], remote }, tools));
    },
  };
  const needsCopy = filesOf(layers).some((path) => disk.isAltered?.(path));
  const manifest = needsCopy ? await recipe.render(NO_CHANGES) : readManifest(await runKustomize(disk, folder, tools));
  return new OverlayRendering(recipe, manifest);
}
