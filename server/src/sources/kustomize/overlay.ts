import { objectAt, stringifyJson } from "../../base/json";
import { readManifest } from "../../manifest/manifest-file";
import type { Files } from "../../system/files";
import { displayPath, pathKey } from "../../system/paths";
import { inScratchCopy } from "../../system/scratch-copy";
import { KUBECTL_RULES } from "../kubectl/rules";
import { asSourceError, filesToCopy, SourceError, type Tools } from "../program";
import { buildOf, inputOfRendering, type Source } from "../source";
import { inputsOf } from "../source-file";
import { filesOf, inputsOfLayers, layersOf } from "./kustomization";
import { runKustomize } from "./program";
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
    render: async (changed, withOrigins) =>
      inScratchCopy(filesToCopy(disk, filesOf(layers), withOrigins ? annotated : changed), async (copyOf) =>
        readManifest(await runKustomize(disk, copyOf(folder), tools)),
      ).catch(asSourceError),
  };
  return new OverlayRendering(recipe, readManifest(await runKustomize(disk, folder, tools)));
}
