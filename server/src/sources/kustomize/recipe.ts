import { join } from "node:path";
import { objectAt, stringifyJson, stringsAt, type JsonObject } from "../../base/json";
import { readManifest, type ManifestFile } from "../../manifest/manifest-file";
import type { Files } from "../../system/files";
import { samePath } from "../../system/paths";
import { filesToCopy } from "../program";
import type { Tools } from "../source";
import { readSourceFile, regionsOf } from "../source-file";
import { fileWith, readChanged, type Changes } from "../trace/changes";
import type { Place } from "../trace/rendering";
import { placeOfSite, wholeLine, type Site } from "../trace/site";
import { requireInside } from "./confinement";
import {
  filesOf,
  kustomizationFile,
  kustomizationIn,
  layersOf,
  readKustomization,
  regionOfKustomization,
  type Kustomization,
} from "./kustomization";
import { buildInCopy } from "./program";
import { ROLES } from "./sites";

/** How some objects are made from layers of files, so that they can be made again with one file changed. */
export interface Recipe {
  readonly folder: string;
  /** The last writer first. */
  readonly layers: readonly Kustomization[];
  /** Where a finding stands whose object is in no file. */
  readonly place: Place;
  /** The values outside the layers that bear on the output. They are the last writers. */
  outerSites(): readonly Site[];
  /** With `withOrigins`, each object has kustomize's annotation that names the file it comes from. */
  render(changed: Changes, withOrigins?: boolean): Promise<ManifestFile>;
}

export const ORIGIN_ANNOTATION = "config.kubernetes.io/origin";

/** A folder whose kustomization a controller rewrites, or makes up, before it builds. */
export interface EditedFolder {
  readonly disk: Files;
  readonly folder: string;
  /** It is given the kustomization that the folder has, if any. */
  readonly edit: (written: JsonObject | undefined) => JsonObject;
}

export function editedLayers({ disk, folder, edit }: EditedFolder, changed: Changes = new Map()): Kustomization[] {
  const path = kustomizationFile(disk, folder);
  const file = path === undefined ? fileWith(join(folder, "kustomization.yaml"), "") : readSourceFile(disk, path);
  const edited = kustomizationIn(disk, fileWith(file.path, stringifyJson(edit(writtenIn(disk, folder, changed)))));
  // Lines are those of the file that the user has.
  const top = { ...edited, file, region: regionOfKustomization(file) };
  return layersOf(disk, folder, (other) => (samePath(other, folder) ? top : readKustomization(disk, other)));
}

function writtenIn(disk: Files, folder: string, changed: Changes): JsonObject | undefined {
  const path = kustomizationFile(disk, folder);
  return path === undefined ? undefined : objectAt(regionOfKustomization(readChanged(disk, path, changed))?.root.value);
}

export interface EditedBuild {
  readonly changed: Changes;
  readonly withOrigins: boolean;
  readonly flags: readonly string[];
  /** That of the repository. */
  readonly root: string;
}

/** Builds the folder in a copy, so that the edit never touches the user's files. */
export async function buildEdited(
  edited: EditedFolder,
  { changed, withOrigins, flags, root }: EditedBuild,
  tools: Tools,
): Promise<ManifestFile> {
  const { disk, folder } = edited;
  const path = kustomizationFile(disk, folder);
  const file = path === undefined ? undefined : readChanged(disk, path, changed);
  const value = edited.edit(writtenIn(disk, folder, changed));
  // A file that does not parse goes to kustomize as it is, which says what is wrong with it.
  const isBroken = file !== undefined && regionsOf(file).length === 0 && /^\s*[^#\s-]/m.test(file.text);
  const text = isBroken ? file.text : stringifyJson(withOrigins ? withOriginAnnotations(value) : value);
  const top = path ?? join(folder, "kustomization.yaml");
  const layers = editedLayers(edited, changed);
  requireInside(disk, root, layers);
  const files = filesOf(layers);
  return readManifest(
    await buildInCopy(
      disk,
      { folder, contents: filesToCopy(disk, files, new Map([...changed, [top, text]])), flags },
      tools,
    ),
  );
}

export function withOriginAnnotations(kustomization: JsonObject): JsonObject {
  return {
    ...kustomization,
    buildMetadata: [...new Set([...stringsAt(kustomization, "buildMetadata"), "originAnnotations"])],
  };
}

/** The first line of the top kustomization, or the folder if it has none. */
export function placeOfLayers(folder: string, [top]: readonly Kustomization[]): Place {
  const file = top?.region ? top.file : fileWith(folder, "");
  return placeOfSite({ file, span: wholeLine(file, 1), role: ROLES.kustomization });
}
