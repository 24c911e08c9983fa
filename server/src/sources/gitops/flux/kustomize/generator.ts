// What kustomize-controller makes of a folder's kustomization before it builds.
import { join } from "node:path";
import { arrayAt, equal, objectAt, stringAt, textAt, type Json, type JsonObject } from "../../../../base/json";
import { isFolder, type Files } from "../../../../system/files";
import { displayPath } from "../../../../system/paths";
import { kustomizationFile } from "../../../kustomize/kustomization";
import { withEdits, type EditedFolder } from "../../../kustomize/recipe";
import type { KustomizationSpec } from "../specs";

export function editedByFlux(disk: Files, folder: string, spec: KustomizationSpec): EditedFolder {
  return { disk, folder, edit: (written) => withSpec(disk, written ?? generatedFor(disk, folder), spec, folder) };
}

function generatedFor(disk: Files, folder: string): JsonObject {
  const paths = resourcesBelow(disk, folder);
  const resources = paths.map((path) => `./${displayPath(path, folder)}`);
  return { apiVersion: "kustomize.config.k8s.io/v1beta1", kind: "Kustomization", resources };
}

function resourcesBelow(disk: Files, folder: string): string[] {
  const entries = isFolder(disk, folder) ? disk.list(folder) : [];
  return entries.flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.kind === "folder")
      return kustomizationFile(disk, path) === undefined ? resourcesBelow(disk, path) : [path];
    return /\.ya?ml$/.test(path) && !isFolder(disk, path) ? [path] : [];
  });
}

function withSpec(disk: Files, kustomization: JsonObject, spec: KustomizationSpec, folder: string): JsonObject {
  const images = spec.images.reduce(withImage, arrayAt(kustomization, "images"));
  const edited = withEdits(disk, folder, kustomization, spec, { namespace: spec.targetNamespace, images });
  // kustomize refuses a file that lists nothing, and Flux takes it for one without objects.
  return arrayAt(edited, "resources").length > 0 ? edited : { buildMetadata: ["originAnnotations"], ...edited };
}

function withImage(images: Json[], image: Json): Json[] {
  const index = images.findIndex((other) => stringAt(other, "name") === stringAt(image, "name"));
  if (index < 0) return [...images, image];
  const setsVersion = textAt(image, "newTag") !== undefined || textAt(image, "digest") !== undefined;
  const kept = Object.entries(objectAt(images, index)).filter(
    ([key]) => !setsVersion || !["newTag", "digest"].includes(key),
  );
  return images.with(index, { ...Object.fromEntries(kept), ...objectAt(image) });
}

/** The images for which an older controller, which replaces the file's entry as a whole, builds something else. */
export function mergedImages(written: Json | undefined, spec: KustomizationSpec): string[] {
  return spec.images
    .filter((image) => !withImage(arrayAt(written, "images"), image).some((merged) => equal(merged, image)))
    .flatMap((image) => stringAt(image, "name") ?? []);
}
