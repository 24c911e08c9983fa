// What Argo CD changes in a source's kustomization with `kustomize edit`, before it builds.
import { resolve } from "node:path";
import { arrayAt, dig, objectAt, stringAt, stringsAt, textAt, type Json, type JsonObject } from "../../../base/json";
import type { Files } from "../../../system/files";
import type { EditedFolder } from "../../kustomize/recipe";

export function editedByArgo(disk: Files, folder: string, spec: JsonObject): EditedFolder {
  return { disk, folder, edit: (written = {}) => withOverrides(disk, written, objectAt(spec, "kustomize"), folder) };
}

function withOverrides(disk: Files, kustomization: JsonObject, overrides: JsonObject, folder: string): JsonObject {
  const edited = { ...kustomization };
  for (const key of ["namePrefix", "nameSuffix", "namespace"]) {
    const value = textAt(overrides, key);
    if (value !== undefined) edited[key] = value;
  }
  const pairs = objectAt(overrides, "commonLabels");
  const hasLabels = Object.keys(pairs).length > 0;
  const sparesSelectors = overrides.labelWithoutSelector === true;
  const merged = (key: string): JsonObject => ({ ...objectAt(edited, key), ...objectAt(overrides, key) });
  if (hasLabels && !sparesSelectors) edited.commonLabels = merged("commonLabels");
  if (overrides.commonAnnotations !== undefined) edited.commonAnnotations = merged("commonAnnotations");
  const components = stringsAt(overrides, "components").filter(
    (path) => overrides.ignoreMissingComponents !== true || disk.stat(resolve(folder, path)) !== undefined,
  );
  const counts = arrayAt(overrides, "replicas").map((entry) => ({
    ...objectAt(entry),
    count: Number(dig(entry, "count")),
  }));
  const labels =
    hasLabels && sparesSelectors ? [{ pairs, includeTemplates: overrides.labelIncludeTemplates === true }] : [];
  const lists = {
    images: stringsAt(overrides, "images").map(imageEntry).reduce(withNamed, arrayAt(edited, "images")),
    replicas: counts.reduce(withNamed, arrayAt(edited, "replicas")),
    labels: [...arrayAt(edited, "labels"), ...labels],
    components: [...new Set([...arrayAt(edited, "components"), ...components])],
    patches: [...arrayAt(edited, "patches"), ...arrayAt(overrides, "patches")],
  };
  for (const [key, list] of Object.entries(lists)) if (list.length > 0) edited[key] = list;
  return edited;
}

/** An entry replaces the one of its name. A `*` in it keeps that one's value. */
function withNamed(entries: Json[], entry: JsonObject): Json[] {
  const old = entries.find((other) => stringAt(other, "name") === entry.name);
  const values = Object.entries(entry).flatMap(([key, value]) => {
    const kept = value === "*" ? dig(old, key) : value;
    return kept === undefined ? [] : [[key, kept] as const];
  });
  return [...entries.filter((other) => other !== old), Object.fromEntries(values)];
}

/** Reads `[old=]name[:tag][@digest]`. */
function imageEntry(text: string): JsonObject {
  const [, old, name = "", newTag, digest] = /^(?:([^=]*)=)?(.*?)(?::([^:/@]+))?(?:@(.*))?$/.exec(text) ?? [];
  return {
    name: old ?? name,
    ...(old === undefined ? {} : { newName: name }),
    ...(newTag === undefined ? {} : { newTag }),
    ...(digest === undefined ? {} : { digest }),
  };
}
