import type { JsonObject } from "../../../base/json";
import { mapValues } from "../../../base/json-edits";
import { nameOf } from "../../../fields/identity";
import { OPAQUE } from "../../../fields/opaque";
import { decodeApplication, type ArgoSource } from "./specs";

/** The source with Argo CD's variables filled in, wherever Argo CD does that. The commit is opaque. */
export function withVariables(spec: ArgoSource, application: JsonObject): ArgoSource {
  const { destination, project } = decodeApplication(application).spec;
  const known = new Map(
    Object.entries({
      ARGOCD_APP_NAME: nameOf(application),
      ARGOCD_APP_NAMESPACE: destination.namespace,
      ARGOCD_APP_PROJECT_NAME: project,
      ARGOCD_APP_SOURCE_PATH: spec.path,
      ARGOCD_APP_SOURCE_REPO_URL: spec.repoURL,
      ARGOCD_APP_SOURCE_TARGET_REVISION: spec.targetRevision,
    }),
  );
  const fill = (text: string): string =>
    text.replace(/\$(?:\$|(\w+)|\{(\w+)\})/g, (_, bare?: string, braced?: string) => {
      const name = bare ?? braced;
      if (name === undefined) return "$";
      return name.startsWith("ARGOCD_APP_REVISION") ? OPAQUE : (known.get(name) ?? "");
    });
  const inValues = (map: JsonObject): JsonObject =>
    mapValues(map, (value) => (typeof value === "string" ? fill(value) : value));
  // At its start, a path may name another source in the same way.
  const inPath = (path: string): string =>
    path.replace(
      /^(\$(?!ARGOCD_APP_)\w[^/]*\/)?(.*)$/s,
      (_, ref: string | undefined, rest: string) => (ref ?? "") + fill(rest),
    );
  const { helm, kustomize } = spec;
  return {
    ...spec,
    helm: {
      ...helm,
      valueFiles: helm.valueFiles.map(inPath),
      parameters: helm.parameters.map((one) => ({ ...one, value: fill(one.value) })),
      fileParameters: helm.fileParameters.map((one) => ({ ...one, path: inPath(one.path) })),
    },
    kustomize: {
      ...kustomize,
      images: kustomize.images.map(fill),
      commonLabels: inValues(kustomize.commonLabels),
      commonAnnotations: kustomize.commonAnnotationsEnvsubst
        ? inValues(kustomize.commonAnnotations)
        : kustomize.commonAnnotations,
    },
  };
}
