// What Argo CD changes in a source's kustomization with `kustomize edit`, before it builds.
import { arrayAt, dig, objectAt, stringAt, type Json, type JsonObject } from "../../../base/json";
import { mapValues, withoutUnset } from "../../../base/json-edits";
import { isZero } from "../../../base/zero-values";
import type { Files } from "../../../system/files";
import { withEdits, type EditedFolder } from "../../kustomize/recipe";
import type { ArgoSource } from "./specs";

export function editedByArgo(disk: Files, folder: string, spec: ArgoSource): EditedFolder {
  return { disk, folder, edit: (written = {}) => withOverrides(disk, written, spec.kustomize, folder) };
}

function withOverrides(
  disk: Files,
  kustomization: JsonObject,
  overrides: ArgoSource["kustomize"],
  folder: string,
): JsonObject {
  const { commonLabels: pairs, labelWithoutSelector, labelIncludeTemplates: includeTemplates } = overrides;
  const labels = labelWithoutSelector && !isZero(pairs) ? [{ pairs, includeTemplates }] : [];
  const counts = overrides.replicas.map(({ name, count }) => ({ name, count: Number(count) }));
  return withEdits(disk, folder, kustomization, overrides, {
    namespace: overrides.namespace,
    commonLabels: labelWithoutSelector ? undefined : { ...objectAt(kustomization, "commonLabels"), ...pairs },
    commonAnnotations: { ...objectAt(kustomization, "commonAnnotations"), ...overrides.commonAnnotations },
    labels: [...arrayAt(kustomization, "labels"), ...labels],
    images: overrides.images.map(imageEntry).reduce(withNamed, arrayAt(kustomization, "images")),
    replicas: counts.reduce(withNamed, arrayAt(kustomization, "replicas")),
  });
}

/** An entry replaces the one of its name. A `*` in it keeps that one's value. */
function withNamed(entries: Json[], entry: JsonObject): Json[] {
  const old = entries.find((other) => stringAt(other, "name") === entry.name);
  const kept = mapValues(entry, (value, key) => (value === "*" ? dig(old, key) : value));
  return [...entries.filter((other) => other !== old), kept];
}

/** Reads `[old=]name[:tag][@digest]`. */
function imageEntry(text: string): JsonObject {
  const [, old, name = "", newTag, digest] = /^(?:([^=]*)=)?(.*?)(?::([^:/@]+))?(?:@(.*))?$/.exec(text) ?? [];
  return withoutUnset({ name: old ?? name, newName: old === undefined ? undefined : name, newTag, digest });
}
