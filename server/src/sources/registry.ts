import type { Input } from "../check/check";
import { attempt, ClusterError } from "../cluster/failure";
import type { ClusterReader } from "../cluster/reader";
import { renderRelease } from "./helm/rendering";
import type { Capabilities } from "./helm/template";
import { renderOverlay } from "./kustomize/rendering";
import type { Source, Tools } from "./source";

export async function capabilitiesOf(reader: ClusterReader): Promise<Capabilities | undefined> {
  const known = await attempt(Promise.all([reader.version(), reader.resources()]));
  if (known instanceof ClusterError) return undefined;
  const [kubeVersion, resources] = known;
  return {
    kubeVersion,
    apiVersions: [...new Set(resources.flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`]))],
  };
}

export function folderOf(source: Source): string {
  return source.kind === "helm" ? source.chart : source.folder;
}

/** Renders an overlay, or a chart as it would be for this cluster. */
export async function renderInput(source: Source, reader: ClusterReader, tools: Tools): Promise<Input> {
  const rendering =
    source.kind === "helm"
      ? await renderRelease(source, await capabilitiesOf(reader), tools)
      : await renderOverlay(source, tools);
  return { path: folderOf(source), manifest: rendering.manifest, rendering };
}
