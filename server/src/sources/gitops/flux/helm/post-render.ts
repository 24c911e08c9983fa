// What helm-controller does to Helm's output, before Helm sends it.
import { join } from "node:path";
import { dig, stringifyJson, type JsonObject } from "../../../../base/json";
import { withoutField, withValue } from "../../../../base/json-edits";
import type { ManifestObject } from "../../../../manifest/document";
import { objectsOf, objectValuesOf, readManifest, type ManifestFile } from "../../../../manifest/manifest-file";
import type { Files } from "../../../../system/files";
import { manifestOf, mapObjects, withMetadata } from "../../../built-objects";
import { HELD } from "../../../helm/render/chart-runner";
import { buildInCopy } from "../../../kustomize/program";
import type { Tools } from "../../../program";
import { keyOf } from "../../definition";
import { HELM_GROUP, ownerLabels, withCommonMetadata } from "../marks";
import { decodeHelmRelease } from "../specs";

/** Each object keeps its text, by which it is traced to its template. */
export async function postRender(
  disk: Files,
  rendered: ManifestFile,
  owner: JsonObject,
  tools: Tools,
): Promise<ManifestFile> {
  let manifest = rendered;
  const { postRenderers, commonMetadata } = decodeHelmRelease(owner).spec;
  for (const { kustomize } of postRenderers)
    if (kustomize) manifest = await kustomized(disk, manifest, kustomize, tools);
  return mapObjects(manifest, (object) =>
    withMetadata(withCommonMetadata(object, commonMetadata), "labels", ownerLabels(HELM_GROUP, owner)),
  );
}

const INDEX = "fieldwise-post-render-index";
const INDEX_POINTER = ["metadata", "annotations", INDEX] as const;
const NAMESPACE = ["metadata", "namespace"] as const;

async function kustomized(disk: Files, manifest: ManifestFile, edits: JsonObject, tools: Tools): Promise<ManifestFile> {
  const objects = objectsOf(manifest);
  if (objects.length === 0) return manifest;
  // kustomize sorts its output, and a patch may rename an object.
  const numbered = objects.map((object, index) =>
    withMetadata(asWritten(object), "annotations", { [INDEX]: String(index) }),
  );
  const folder = join(HELD, "post-render");

  const contents = new Map([
    [join(folder, "kustomization.yaml"), stringifyJson({ resources: ["chart.yaml"], ...edits })],
    [join(folder, "chart.yaml"), manifestOf(numbered).text],
  ]);
  const output = readManifest(await buildInCopy(disk, { folder, contents, flags: [], remote: [] }, tools));
  const built = objectValuesOf(output);
  return mapObjects(manifest, (value, object) => {
    const index = String(objects.indexOf(object));
    const twin =
      built.find((other) => dig(other, ...INDEX_POINTER) === index) ??
      built.find((other) => keyOf(other) === keyOf(asWritten(object)));
    return (
      twin &&
      withValue(withoutField(twin, INDEX_POINTER), NAMESPACE, dig(twin, ...NAMESPACE) ?? dig(value, ...NAMESPACE))
    );
  });
}

/** A patch meets the object before Helm has filled in its namespace. */
function asWritten({ value, node }: ManifestObject): JsonObject {
  return withValue(value, NAMESPACE, dig(node.value, ...NAMESPACE));
}
