import { join, resolve } from "node:path";
import { arrayAt, objectAt, stringifyJson, stringsAt, type Json, type JsonObject } from "../../base/json";
import { mapValues, withoutUnset } from "../../base/json-edits";
import { quoted } from "../../base/wording";
import { isZero } from "../../base/zero-values";
import { readManifest, type ManifestFile } from "../../manifest/manifest-file";
import type { Files } from "../../system/files";
import { displayPath, isInside, samePath } from "../../system/paths";
import { filesToCopy, SourceError, type Tools } from "../program";
import { NO_CHANGES, readChanged, sourceFileOf, type Changes, type SourceFile } from "../source-file";
import type { Place } from "../trace/rendering";
import { placeOfSite, wholeLine, type Site } from "../trace/site";
import {
  filesOf,
  remoteIn,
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

/** The folder's kustomization file, which is empty if it has none, and what the controller makes of it. */
function editedIn({ disk, folder, edit }: EditedFolder, changed: Changes): { file: SourceFile; value: JsonObject } {
  const path = kustomizationFile(disk, folder);
  if (path === undefined) return { file: sourceFileOf(join(folder, "kustomization.yaml"), ""), value: edit(undefined) };
  const file = readChanged(disk, path, changed);
  return { file, value: edit(objectAt(regionOfKustomization(file)?.root.value)) };
}

export function editedLayers(edited: EditedFolder, changed = NO_CHANGES): Kustomization[] {
  const { disk, folder } = edited;
  const { file, value } = editedIn(edited, changed);
  // Lines are those of the file that the user has.
  const top = {
    ...kustomizationIn(disk, sourceFileOf(file.path, stringifyJson(value))),
    file,
    region: regionOfKustomization(file),
  };
  return layersOf(disk, folder, (other) => (samePath(other, folder) ? top : readKustomization(disk, other)));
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
  const { file, value } = editedIn(edited, changed);
  // A file that does not parse goes to kustomize as it is, which says what is wrong with it.
  const isBroken = !regionOfKustomization(file) && /^\s*[^#\s-]/m.test(file.text);
  const text = isBroken ? file.text : stringifyJson(withOrigins ? withOriginAnnotations(value) : value);

  const layers = editedLayers(edited, changed);
  requireInside(disk, root, layers);
  const contents = filesToCopy(disk, filesOf(layers), new Map([...changed, [file.path, text]]));
  return readManifest(await buildInCopy(disk, { folder, contents, flags, remote: layers.flatMap(remoteIn) }, tools));
}

/** A controller lets a kustomization load any file of the repository, and no other. A report could quote that file. */
function requireInside(disk: Files, root: string, layers: readonly Kustomization[]): void {
  const realRoot = disk.realPath(root);
  for (const layer of layers) {
    const outside = layer.loaded().find(({ path }) => disk.stat(path) && !isInside(disk.realPath(path), realRoot));
    if (outside)
      throw new SourceError(
        `${displayPath(layer.file.path, root)} loads ${quoted(displayPath(outside.path, layer.folder))}, which is outside the repository. Move it into the repository.`,
      );
  }
}

export function withOriginAnnotations(kustomization: JsonObject): JsonObject {
  return {
    ...kustomization,
    buildMetadata: [...new Set([...stringsAt(kustomization, "buildMetadata"), "originAnnotations"])],
  };
}

/** The first line of the top kustomization, or the folder if it has none. */
export function placeOfLayers(folder: string, [top]: readonly Kustomization[]): Place {
  const file = top?.region ? top.file : sourceFileOf(folder, "");
  return placeOfSite({ file, span: wholeLine(file, 1), role: ROLES.kustomization });
}

/** The edits that Flux and Argo CD make alike. */
export interface CommonEdits {
  readonly namePrefix?: string;
  readonly nameSuffix?: string;
  readonly components: readonly string[];
  readonly ignoreMissingComponents: boolean;
  readonly patches: readonly Json[];
}

/** `others` replace keys of the kustomization. An empty value changes nothing. */
export function withEdits(
  disk: Files,
  folder: string,
  kustomization: JsonObject,
  { namePrefix, nameSuffix, components, ignoreMissingComponents, patches }: CommonEdits,
  others: Readonly<Record<string, Json | undefined>>,
): JsonObject {
  const added = components.filter((path) => !ignoreMissingComponents || disk.stat(resolve(folder, path)));
  const edits = withoutUnset({
    ...others,
    namePrefix,
    nameSuffix,
    components: [...new Set([...arrayAt(kustomization, "components"), ...added])],
    patches: [...arrayAt(kustomization, "patches"), ...patches],
  });
  return { ...kustomization, ...mapValues(edits, (value) => (isZero(value) ? undefined : value)) };
}
