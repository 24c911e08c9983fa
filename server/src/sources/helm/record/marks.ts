// Helm marks each object that it sends as the release's, and adopts an existing one only if it has these marks.
import { stringAt, type JsonObject } from "../../../base/json";
import { HIDDEN } from "../../../base/wording";
import { annotationOf } from "../../../fields/identity";
import { withMetadata } from "../../built-objects";
import type { Upgrade } from "../upgrade";

export type ReleaseName = Pick<Upgrade, "release" | "namespace">;

export const MANAGED_BY = "app.kubernetes.io/managed-by";
const RELEASE_NAME = "meta.helm.sh/release-name";
const RELEASE_NAMESPACE = "meta.helm.sh/release-namespace";

function marksOf({ release, namespace }: ReleaseName): (readonly ["labels" | "annotations", string, string])[] {
  return [
    ["labels", MANAGED_BY, "Helm"],
    ["annotations", RELEASE_NAME, release],
    ["annotations", RELEASE_NAMESPACE, namespace],
  ];
}

export function withHelmMarks(manifest: JsonObject, name: ReleaseName): JsonObject {
  return marksOf(name).reduce(
    (marked, [section, key, mark]) => withMetadata(marked, section, { [key]: mark }),
    manifest,
  );
}

/** A snapshot hides a Secret's annotations, so there it can only be told that they are set. */
export function hasHelmMarks(live: JsonObject, name: ReleaseName): boolean {
  return marksOf(name).every(([section, key, mark]) =>
    [mark, HIDDEN].includes(stringAt(live, "metadata", section, key) ?? ""),
  );
}

export function markedRelease(live: JsonObject): ReleaseName | undefined {
  const [release, namespace] = [RELEASE_NAME, RELEASE_NAMESPACE].map((key) => annotationOf(live, key));
  return release && namespace ? { release, namespace } : undefined;
}

export function isKept(object: JsonObject | undefined): boolean {
  return annotationOf(object, "helm.sh/resource-policy") === "keep";
}
