// What kustomize-controller makes of a folder's kustomization before it builds.
import { join, relative, resolve, sep } from "node:path";
import { arrayAt, equal, objectAt, stringAt, stringsAt, textAt, type Json, type JsonObject } from "../../../base/json";
import { isFile, isFolder, type Files } from "../../../system/files";
import { kustomizationFile } from "../../kustomize/kustomization";
import type { EditedFolder } from "../../kustomize/recipe";
import { sourceIgnoreFor, type IsIgnored } from "./source-ignore";

const REPLACED_BY_SPEC = { namespace: "targetNamespace", namePrefix: "namePrefix", nameSuffix: "nameSuffix" };

export function editedByFlux(disk: Files, folder: string, spec: JsonObject): EditedFolder {
  return { disk, folder, edit: (written) => withSpec(disk, written ?? generatedFor(disk, folder), spec, folder) };
}

function generatedFor(disk: Files, folder: string): JsonObject {
  const resources = resourcesBelow(disk, folder, sourceIgnoreFor(disk, folder)).map(
    (path) => `./${relative(folder, path).split(sep).join("/")}`,
  );
  return { apiVersion: "kustomize.config.k8s.io/v1beta1", kind: "Kustomization", resources };
}

function resourcesBelow(disk: Files, folder: string, isIgnored: IsIgnored): string[] {
  const entries = isFolder(disk, folder) ? disk.list(folder) : [];
  return entries.flatMap((entry) => {
    const path = join(folder, entry.name);
    if (isIgnored(path, entry.kind === "folder")) return [];
    if (entry.kind === "folder")
      return kustomizationFile(disk, path) === undefined ? resourcesBelow(disk, path, isIgnored) : [path];
    return /\.ya?ml$/.test(path) && isFile(disk, path) ? [path] : [];
  });
}

function withSpec(disk: Files, kustomization: JsonObject, spec: JsonObject, folder: string): JsonObject {
  const edited = { ...kustomization };
  for (const [key, keyInSpec] of Object.entries(REPLACED_BY_SPEC)) {
    const value = textAt(spec, keyInSpec);
    if (value !== undefined) edited[key] = value;
  }
  const components = stringsAt(spec, "components").filter(
    (path) => spec.ignoreMissingComponents !== true || disk.stat(resolve(folder, path)) !== undefined,
  );
  const lists = {
    patches: [...arrayAt(edited, "patches"), ...arrayAt(spec, "patches")],
    components: [...arrayAt(edited, "components"), ...components],
    images: arrayAt(spec, "images").reduce(withImage, arrayAt(edited, "images")),
  };
  for (const [key, list] of Object.entries(lists)) if (list.length > 0) edited[key] = list;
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
export function mergedImages(written: Json | undefined, spec: JsonObject): string[] {
  return arrayAt(spec, "images")
    .filter((image) => !withImage(arrayAt(written, "images"), image).some((merged) => equal(merged, image)))
    .flatMap((image) => stringAt(image, "name") ?? []);
}
