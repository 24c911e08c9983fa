import { dig, isObject, objectAt, textAt, type JsonObject } from "../base/json";
import { withValue } from "../base/json-edits";
import { nameOf } from "../fields/identity";
import type { ManifestObject } from "../manifest/document";
import { readManifest, type ManifestFile, type Placed } from "../manifest/manifest-file";
import { blockYaml } from "../manifest/write-value";

/** The same manifest with other values for its objects. An object for which `change` gives nothing is left out. */
export function mapObjects(
  manifest: ManifestFile,
  change: (value: JsonObject, object: ManifestObject) => JsonObject | undefined,
): ManifestFile {
  const entries = manifest.entries.flatMap(({ entry, offset }): Placed[] => {
    if (entry.type !== "object") return [{ entry, offset }];
    const value = change(entry.value, entry);
    return value ? [{ entry: { ...entry, value }, offset }] : [];
  });
  return { ...manifest, entries };
}

export function manifestOf(objects: readonly JsonObject[]): ManifestFile {
  return readManifest(objects.map((object) => blockYaml(object)).join("---\n"));
}

/** The object with more labels or annotations. A section of the wrong type stays as it is, to be reported. */
export function withMetadata(object: JsonObject, section: "labels" | "annotations", added: JsonObject): JsonObject {
  if (Object.keys(added).length === 0 || !isObject(dig(object, "metadata", section) ?? {})) return object;
  return withValue(object, ["metadata", section], { ...objectAt(object, "metadata", section), ...added });
}

export function withDefaultNamespace(object: JsonObject, namespace: string | undefined): JsonObject {
  return textAt(object, "metadata", "namespace") ? object : withValue(object, ["metadata", "namespace"], namespace);
}

const GENERATED = "xxxxx";

/** A hook that gets a new name at each run has a stand-in for it, under which no object exists. */
export function withGeneratedName(hook: JsonObject): JsonObject {
  const prefix = textAt(hook, "metadata", "generateName");
  return prefix === undefined || nameOf(hook) !== "" ? hook : withValue(hook, ["metadata", "name"], prefix + GENERATED);
}

export function hasGeneratedName(hook: JsonObject): boolean {
  return nameOf(hook) === (textAt(hook, "metadata", "generateName") ?? "/") + GENERATED;
}
