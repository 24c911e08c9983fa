// Definitions that the repository holds and no controller deploys. A person or a pipeline applies them with kubectl.
import { ignoring } from "../../../base/errors";
import { once } from "../../../base/memo";
import { nameOf } from "../../../fields/identity";
import type { Files } from "../../../system/files";
import { coveredBy } from "../../../system/paths";
import { renderOverlay } from "../../kustomize/overlay";
import type { OverlayIndex } from "../../kustomize/overlay-index";
import { SourceError, type Tools } from "../../program";
import type { Definition } from "../../source";
import { builtDefinitions, keyOf } from "../definition";
import { makerOfLayers } from "../makers";
import { controllerOf } from "./live-definitions";
import { fileOf, pathsOf, type Resolved } from "./roots";

/**
 * The definitions of each file or overlay that is the only one to give one of the `live` roots. Of two that give it,
 * either may be another cluster's.
 */
export async function handAppliedDefinitions(
  disk: Files,
  live: readonly Definition[],
  written: readonly Resolved[],
  deployers: readonly Resolved[],
  index: OverlayIndex,
  tools: Tools,
): Promise<Definition[]> {
  const isInFolder = coveredBy(deployers.flatMap(({ paths }) => paths));
  // Finding what each deployer reads outside its folder is costly, and seldom needed.
  const isRead = once(() => coveredBy(deployers.flatMap(pathsOf)));
  const isDeployed = (file: string): boolean => isInFolder(file) || isRead()(file);
  const loose = written.map(({ definition }) => definition).filter((definition) => !isDeployed(fileOf(definition)));
  const mayBeLive = ({ value }: Definition): boolean =>
    live.some((other) => nameOf(other.value).includes(nameOf(value)));
  const files = [...new Set(loose.filter(mayBeLive).map(fileOf))];
  const overlays = new Set(files.filter((file) => index.holds(file)).flatMap((file) => index.overlaysUsing(file)));
  const groups = [
    ...files.filter((file) => !index.holds(file)).map((file) => loose.filter((one) => fileOf(one) === file)),
    ...(await Promise.all(Array.from(overlays, (folder) => definitionsOfOverlay(disk, folder, tools)))),
  ];
  const chosen = live.flatMap(({ value }) => {
    const giving = groups.filter((group) => group.some((one) => keyOf(one.value) === keyOf(value)));
    return giving.length === 1 ? giving : [];
  });
  return [...new Set(chosen)].flat();
}

async function definitionsOfOverlay(disk: Files, folder: string, tools: Tools): Promise<Definition[]> {
  // If it fails, the check of the overlay says why.
  const rendering = await renderOverlay(disk, folder, tools).catch(ignoring(SourceError));
  return rendering
    ? builtDefinitions(makerOfLayers(disk, rendering, [])).filter(({ value }) => controllerOf(value))
    : [];
}
