// A source of plain files.
import { join } from "node:path";
import { distinctBy } from "../../../base/groups";
import { stringifyJson } from "../../../base/json";
import { nameOf } from "../../../fields/identity";
import { readManifest, type ManifestFile } from "../../../manifest/manifest-file";
import { filesBelow, isFolder, type Files } from "../../../system/files";
import { displayPath } from "../../../system/paths";
import { manifestOf, withMetadata } from "../../built-objects";
import { kustomizationIn, type Kustomization } from "../../kustomize/kustomization";
import { ORIGIN_ANNOTATION } from "../../kustomize/recipe";
import { SourceError } from "../../program";
import { readChanged, sourceFileOf, type Changes } from "../../source-file";
import { keyOf } from "../definition";
import { matches } from "./patterns";
import type { ArgoSource } from "./specs";

function filesOfDirectory(disk: Files, folder: string, spec: ArgoSource): string[] {
  if (!isFolder(disk, folder)) return [];
  const { recurse, include, exclude } = spec.directory;
  const all = recurse
    ? filesBelow(disk, folder, "input", /^(?!\.git$)/)
    : disk.list(folder).map(({ name }) => join(folder, name));

  return all.filter((file) => {
    const path = displayPath(file, folder);
    const isWanted =
      (include === undefined || matches(include, path)) && !(exclude !== undefined && matches(exclude, path));
    return /\.(ya?ml|json|jsonnet)$/.test(file) && isWanted && !isFolder(disk, file);
  });
}

/** The files as the one layer of an overlay, by which they are traced. */
export function layerOfDirectory(disk: Files, folder: string, spec: ArgoSource): Kustomization {
  const files = filesOfDirectory(disk, folder, spec);
  const loaded = (): { text: string; path: string }[] => files.map((path) => ({ text: "", path }));
  return { ...kustomizationIn(disk, sourceFileOf(folder, "")), folder, resources: files, named: files, loaded };
}

export function readDirectory(
  disk: Files,
  folder: string,
  spec: ArgoSource,
  changed: Changes,
  withOrigins: boolean,
): ManifestFile {
  const objects = filesOfDirectory(disk, folder, spec).flatMap((path) => {
    const { text } = readChanged(disk, path, changed);
    if (text.includes("+argocd:skip-file-rendering")) return [];
    const shown = displayPath(path, folder);
    if (path.endsWith(".jsonnet"))
      throw new SourceError(
        `It needs Jsonnet for ${shown}, which Fieldwise does not run. Render that yourself, and check the output.`,
      );
    // Argo CD passes over a file that does not look like a manifest.
    if (!["apiVersion", "kind", "metadata"].every((key) => text.includes(key))) return [];
    const { entries, lines, role } = readManifest(text);
    if (role === "template")
      throw new SourceError(`${shown} is a template and is not valid YAML. Exclude it from the source.`);
    return entries.map(({ entry, offset }) => {
      if (entry.type !== "object")
        throw new SourceError(`${shown}:${lines.at(offset + entry.span.start).line}: ${entry.message}`);
      const origin = { [ORIGIN_ANNOTATION]: stringifyJson({ path: shown }) };
      return withOrigins ? withMetadata(entry.value, "annotations", origin) : entry.value;
    });
  });
  // Of two objects with one name, the last wins.
  return manifestOf(distinctBy(objects.toReversed(), (one) => (nameOf(one) === "" ? one : keyOf(one))).reverse());
}
